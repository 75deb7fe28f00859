//! Weighs what a program wants against what its allow rules give.

use pari_grant::{Grant, Grants, HostPattern, Port, normalize};
use pari_parts::Part;
use pari_rules::{Pattern, SourcedRule, WordPattern};

use crate::call::Form;
use crate::survey::{FactCache, ResolvedPath, path_of};
use crate::wants::{Requirements, covers};
use crate::{PartDecision, Reason};

/// An allow rule that surely matches.
pub(crate) struct Allow<'a> {
    pub stated: &'a SourcedRule,
    pub pattern: &'a Pattern,
    pub grants: Option<&'a Grants>,
}

/// A part that can hold a grant.
pub(crate) struct GrantResolver<'a> {
    pub part: &'a Part,
    pub form: &'a Form<'a>,
    pub wants: Requirements,
    pub allows: &'a [Allow<'a>],
    /// Whether it is a `pari need`.
    pub requested: bool,
    pub survey: &'a FactCache<'a>,
}

impl GrantResolver<'_> {
    pub fn weigh(self, mut judged: PartDecision) -> PartDecision {
        let Self { wants, survey, .. } = &self;
        judged.needs = wants.needs.clone();
        if let Some(reason) = &wants.refusal {
            return judged.refused(reason.clone());
        }
        let mut given: Grants =
            self.allows.iter().flat_map(|allow| self.gives(allow.pattern, allow.grants)).collect();
        given.extend(self.form.profile.install.then_some(Grant::PackageNetwork));
        let mut missing = self.missing(&given);
        if let Some(spot) = self.closed_credential(&missing) {
            let reason = Reason::Credential(survey.policy.shown(&spot.written));
            let suggestion = self.suggestion(&missing).or_else(|| self.last_resort(spot));
            return PartDecision { suggestion, ..judged.refused(reason) };
        }

        judged.local_ports = self.local_ports();
        // A token that is merely welcome is no reason to ask, but comes with an approval.
        let token_optional = judged.git.as_ref().is_some_and(|git| git.token_optional);
        if token_optional
            && !self.requested
            && missing.remove(&Grant::Github)
            && !missing.is_empty()
        {
            given.insert(Grant::Github);
        }
        let is_deferred = missing.iter().eq([&Grant::Network]) && self.may_be_covered(&given);
        if is_deferred || judged.local_ports.is_some() {
            missing.clear();
        }
        judged.grants = self.within_limits(&given | &missing);
        missing.retain(|need| judged.grants.contains(need));

        let doubt = || survey.doubt(self.part, self.form.program());
        let doubt = (judged.known && !judged.grants.is_empty()).then(doubt).flatten();
        match doubt {
            Some(_) if judged.local_ports.is_some() => judged.grants.clear(),
            Some(_) => (missing, judged.doubt) = (judged.grants.clone(), doubt),
            None => {}
        }
        judged.confined = self.is_confined();
        judged.gated |= is_deferred || judged.confined || !judged.grants.is_empty();
        if missing.is_empty() {
            let rule = self.allows.first().map(|allow| Reason::Rule(allow.stated.clone()));
            return PartDecision { reason: rule.unwrap_or_default(), ..judged };
        }
        let is_doubted = judged.doubt.is_some();
        judged.needs_person = missing.iter().any(|need| self.is_for_a_person(need, is_doubted));
        judged.suggestion = (!is_doubted).then(|| self.suggestion(&missing)).flatten();
        judged.asking(missing, self.wants.settings)
    }

    /// The needs that neither `given` nor what every command has will cover.
    pub fn missing(&self, given: &Grants) -> Grants {
        let wants = &self.wants;
        let sources = [given, self.survey.policy.everywhere()];
        let is_met = |need: &Grant| match wants.credentials.iter().find(|it| it.need() == *need) {
            Some(spot) => sources.iter().any(|grants| self.survey.opens(grants, spot)),
            None if *need == Grant::Network && wants.hosts_are_within(&sources) => true,
            None => sources.iter().any(|grants| covers(grants, need)),
        };
        wants.needs.iter().filter(|need| !is_met(need)).cloned().collect()
    }

    /// A credential is asked for only where a rule names its owner and leaves it off the list.
    fn closed_credential(&self, missing: &Grants) -> Option<&ResolvedPath> {
        let is_named = || self.allows.iter().any(|allow| self.names_program(allow.pattern));
        let is_owned = |spot| is_named() && self.survey.opens(&self.wants.owned, spot);
        self.wants.credentials.iter().find(|spot| missing.contains(&spot.need()) && !is_owned(spot))
    }

    fn local_ports(&self) -> Option<Vec<Port>> {
        let hosts = self.wants.hosts.as_ref()?;
        let is_local = !self.requested
            && hosts.iter().all(HostPattern::is_loopback)
            && self.wants.needs.iter().eq([&Grant::Network]);
        is_local.then(|| hosts.iter().filter_map(HostPattern::port).collect())
    }

    /// Whether a hole hides a host that some `net` grant may turn out to cover.
    fn may_be_covered(&self, given: &Grants) -> bool {
        let mut grants = given.iter().chain(self.survey.policy.everywhere());
        let is_hidden = self.wants.hosts.is_none() && self.wants.undecided && self.form.has_holes();
        is_hidden && !self.requested && grants.any(|grant| matches!(grant, Grant::Net(_)))
    }

    fn is_confined(&self) -> bool {
        self.form.profile.install && self.survey.policy.limits().install_hosts.is_some()
    }

    /// Without what the narrowing rules take away, and what every command has anyway.
    fn within_limits(&self, mut grants: Grants) -> Grants {
        let (limits, everywhere) = (self.survey.policy.limits(), self.survey.policy.everywhere());
        grants.retain(|grant| match grant {
            Grant::PackageNetwork if limits.install_hosts.as_ref().is_some_and(Vec::is_empty) => {
                false
            }
            Grant::PackageNetwork if self.is_confined() => true,
            Grant::Network | Grant::Net(_) if self.is_confined() => false,
            // What is left under `read-only` is a write to some other repository.
            Grant::GitWrite => !limits.read_only || self.wants.needs.contains(grant),
            // A folder that every command has does not open the credentials in it.
            Grant::Read(_) | Grant::Write(_) => !everywhere.contains(grant),
            _ => !covers(everywhere, grant),
        });
        grants
    }

    /// What a matching allow gives, with or without a list after `->`.
    pub fn gives(&self, pattern: &Pattern, listed: Option<&Grants>) -> Grants {
        let Self { wants, survey, .. } = self;
        let mut grants = match listed {
            Some(listed) => {
                let anchored = listed.iter().map(|it| survey.anchored(it, &survey.policy.project));
                anchored.filter(|grant| survey.is_sound(grant)).collect()
            }
            None => self.inferred(pattern),
        };
        let own_needs = wants.needs.difference(&wants.requested);
        grants.extend(own_needs.filter(|need| self.spells(pattern, need)).cloned());
        grants
    }

    fn inferred(&self, pattern: &Pattern) -> Grants {
        let mut grants = self.wants.inferred.clone();
        grants.extend((!self.form.profile.known).then_some(Grant::Network));
        if self.names_program(pattern) {
            grants.extend(self.wants.owned.iter().cloned());
        }
        grants
    }

    fn names_program(&self, pattern: &Pattern) -> bool {
        let first = pattern.words().next().map(|word| word.shape(&self.survey.policy.home));
        first.is_some_and(|program| !program.contains(WordPattern::STAR))
    }

    /// Whether a word of the rule spells out the path of `need`, with no help from a link or a `cd`.
    fn spells(&self, pattern: &Pattern, need: &Grant) -> bool {
        let Some(needed) = path_of(need).map(|path| path.as_path()) else { return false };
        let policy = self.survey.policy;
        pattern.words().skip(1).any(|word| {
            let shape = word.shape(&policy.home);
            let value = shape.rsplit(['=', '@']).next().unwrap_or_default();
            match value.split_once(WordPattern::STAR) {
                None => normalize(&policy.project.join(value)) == needed,
                Some((start, _)) => start.rsplit_once('/').is_some_and(|(above, _)| {
                    let above = normalize(&policy.project.join(above));
                    needed.starts_with(&above) && self.survey.spells_credential(&above)
                }),
            }
        })
    }

    /// Whether `auto` leaves this need to a person.
    fn is_for_a_person(&self, need: &Grant, is_doubted: bool) -> bool {
        match need {
            // All of the machine is readable but its secrets, so a read is asked for to see one.
            Grant::Settings | Grant::Socket(_) | Grant::Read(_) => true,
            Grant::Write(path) => {
                path.as_path().file_name().is_some_and(|name| name.starts_with(".env"))
                    || self.wants.owned.contains(need)
                    || self.wants.credentials.iter().any(|spot| path.covers(&spot.written))
            }
            Grant::SshKey => is_doubted,
            _ => false,
        }
    }
}
