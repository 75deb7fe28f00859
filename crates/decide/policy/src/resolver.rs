//! Compares what a program needs with what its allow rules give.

use camino::Utf8Path;
use pari_grant::{Approval, Grant, Grants, HostPattern, Place, Port, normalize};
use pari_parts::Part;
use pari_rules::{Pattern, WordPattern};

use crate::decision::{PartDecision, Question};
use crate::fact_cache::{FactCache, path_of};
use crate::form::Form;
use crate::matches::Allow;
use crate::plan::RunPlan;
use crate::reason::Reason;
use crate::requirements::{Requirements, covers, spells_out};
use crate::resolved_path::ResolvedPath;

/// Works out the grants of one part that can hold any.
pub(crate) struct GrantResolver<'a> {
    pub part: &'a Part,
    pub form: &'a Form<'a>,
    pub required: Requirements,
    pub allows: &'a [Allow<'a>],
    /// Whether it is a `pari need`.
    pub is_request: bool,
    /// The variables that the line sets, and whose effect is among the needs.
    pub judged_variables: Vec<String>,
    /// For a shell alias, the decisions that allow each of its commands.
    pub alias_parts: Vec<PartDecision>,
    pub cache: &'a FactCache<'a>,
}

impl GrantResolver<'_> {
    /// Completes `decision`, and `plan` unless the part is refused.
    pub fn resolve(self, mut decision: PartDecision, mut plan: RunPlan) -> PartDecision {
        decision.needs = self.required.needs.clone();
        if let Some(reason) = self.required.refusal {
            return decision.refused(reason);
        }
        let mut given: Grants =
            self.allows.iter().flat_map(|allow| self.gives(allow.pattern, allow.grants)).collect();
        given.extend(self.alias_parts.iter().flat_map(PartDecision::grants).cloned());
        if self.form.profile.install {
            given.insert(Grant::PackageNetwork);
        }
        let mut missing = self.missing(&given);
        if let Some(resolved) = self.closed_credential(&missing) {
            let reason = Reason::Credential(self.cache.policy.shown(&resolved.written));
            let suggestion = self.suggestion(&missing).or_else(|| self.wide_suggestion(resolved));
            return decision.refused_with(reason, suggestion);
        }

        // A login that is optional is no reason to ask, but comes with any approval.
        let optional: Grants =
            missing.extract_if(.., |need| self.is_optional(need, &plan)).collect();
        if !missing.is_empty() {
            given.extend(optional);
        }
        plan.local_ports = self.local_ports();
        let is_deferred = missing.iter().eq([&Grant::Network]) && self.may_be_covered(&given);
        if is_deferred || plan.local_ports.is_some() {
            missing.clear();
        }
        let grants = given.union(&missing).cloned().flat_map(Grant::with_implied);
        plan.grants = self.within_limits(grants.collect());
        plan.grants.extend(self.required.edits().cloned());
        missing.retain(|need| plan.grants.contains(need));

        let mut untrusted = None;
        if plan.known
            && !plan.grants.is_empty()
            && let Some(reason) =
                self.cache.untrusted_reason(self.part, self.form.program(), &self.judged_variables)
        {
            if plan.local_ports.is_some() {
                plan.grants.clear();
            } else {
                missing = plan.grants.clone();
                untrusted = Some(reason);
            }
        }
        plan.confined = self.is_confined();
        plan.gated |= is_deferred || plan.confined || !plan.grants.is_empty();
        if missing.is_empty() {
            let own_rule = self.allows.first().map(|allow| allow.rule);
            let rule =
                own_rule.or_else(|| self.alias_parts.iter().find_map(PartDecision::rule)).cloned();
            return decision.allowed(rule.map_or(Reason::BuiltIn, Reason::Rule), plan);
        }
        let is_untrusted = untrusted.is_some();
        let question = Question {
            needs_person: missing.iter().any(|need| self.is_for_a_person(need, is_untrusted)),
            suggestion: if is_untrusted { None } else { self.suggestion(&missing) },
            missing,
            untrusted,
            ..Question::default()
        };
        decision.asking(question, plan, self.required.settings)
    }

    fn is_existing_outside(&self, path: &Utf8Path) -> bool {
        let resolved = self.cache.resolve_exactly(path);
        resolved.place == Place::Outside && self.cache.facts.holds_users_files(&resolved.real)
    }

    /// Whether git goes ahead without this login. A public repository can be read without one.
    fn is_optional(&self, need: &Grant, plan: &RunPlan) -> bool {
        match (need, &plan.git) {
            _ if self.is_request => false,
            (Grant::Github, Some(git)) => git.token_optional,
            (Grant::Login(_), Some(git)) => !git.call.pushes,
            _ => false,
        }
    }

    /// The needs that neither `given` nor what every command has will cover.
    pub fn missing(&self, given: &Grants) -> Grants {
        let required = &self.required;
        let sources = [given, self.cache.policy.everywhere()];
        let is_met = |need: &Grant| match required.credentials.iter().find(|it| it.need() == *need)
        {
            Some(resolved) => sources.iter().any(|grants| self.cache.opens(grants, resolved)),
            None if *need == Grant::Network && required.hosts_are_within(&sources) => true,
            None if let Grant::Read(file) = need
                && self.cache.facts.is_redacted(file.as_path()) =>
            {
                given.iter().any(|it| matches!(it, Grant::Read(shown) if spells_out(shown, file)))
            }
            None => sources.iter().any(|grants| covers(grants, need)),
        };
        required.needs.iter().filter(|need| !is_met(need)).cloned().collect()
    }

    /// A missing credential, for which the part is refused. One is asked for in its place only if
    /// a rule names the program that owns it, and leaves it off its list of grants.
    fn closed_credential(&self, missing: &Grants) -> Option<&ResolvedPath> {
        let is_named = || self.allows.iter().any(|allow| self.names_program(allow.pattern));
        let is_owned = |resolved| is_named() && self.cache.opens(&self.required.owned, resolved);
        self.required
            .credentials
            .iter()
            .find(|resolved| missing.contains(&resolved.need()) && !is_owned(resolved))
    }

    /// The ports of a part that needs nothing but to reach localhost.
    fn local_ports(&self) -> Option<Vec<Port>> {
        let hosts = self.required.hosts.as_ref()?;
        let is_local = !self.is_request
            && hosts.iter().all(HostPattern::is_loopback)
            && self.required.needs.iter().eq([&Grant::Network]);
        if is_local { Some(hosts.iter().filter_map(HostPattern::port).collect()) } else { None }
    }

    /// Whether a hole hides a host that may turn out to be localhost, or one that a `net` grant
    /// covers. Under `never` that is always worth finding out, as no question could come too late.
    fn may_be_covered(&self, given: &Grants) -> bool {
        let mut grants = given.iter().chain(self.cache.policy.everywhere());
        let is_hidden =
            self.required.hosts.is_none() && self.required.undecided && self.form.has_holes();
        is_hidden
            && !self.is_request
            && (self.cache.mentions_loopback
                || self.cache.policy.approval == Approval::Never
                || grants.any(|grant| matches!(grant, Grant::Net(_))))
    }

    fn is_confined(&self) -> bool {
        self.form.profile.install && self.cache.policy.limits().install_hosts.is_some()
    }

    /// `grants`, less what the narrowing rules take away and what every command has anyway.
    fn within_limits(&self, mut grants: Grants) -> Grants {
        let (limits, everywhere) = (self.cache.policy.limits(), self.cache.policy.everywhere());
        grants.retain(|grant| match grant {
            Grant::PackageNetwork if limits.install_hosts.as_ref().is_some_and(Vec::is_empty) => {
                false
            }
            Grant::PackageNetwork if self.is_confined() => true,
            Grant::Network | Grant::Net(_) if self.is_confined() => false,
            // What is left under `read-only` is a write to some other repository.
            Grant::GitWrite => !limits.read_only || self.required.needs.contains(grant),
            // A folder that every command has does not open the credentials in it.
            Grant::Read(_) | Grant::Write(_) => !everywhere.contains(grant),
            _ => !covers(everywhere, grant),
        });
        grants
    }

    /// What a matching allow gives, with or without a list after `->`.
    pub fn gives(&self, pattern: &Pattern, listed: Option<&[Grant]>) -> Grants {
        let Self { required, cache, .. } = self;
        let mut grants = match listed {
            Some(listed) => {
                let anchored = listed.iter().map(|it| cache.anchored(it, &cache.policy.project));
                anchored.filter(|grant| cache.may_honour(grant)).collect()
            }
            None => self.inferred(pattern),
        };
        let own_needs = required.needs.difference(&required.requested);
        grants.extend(own_needs.filter(|need| self.spells(pattern, need)).cloned());
        grants
    }

    fn inferred(&self, pattern: &Pattern) -> Grants {
        let mut grants = self.required.inferred.clone();
        if !self.form.profile.known {
            grants.insert(Grant::Network);
        }
        if self.names_program(pattern) {
            grants.extend(self.required.owned.iter().cloned());
        }
        grants
    }

    fn names_program(&self, pattern: &Pattern) -> bool {
        let first = pattern.words().next().map(|word| word.shape(&self.cache.policy.home));
        first.is_some_and(|program| !program.contains(WordPattern::STAR))
    }

    /// Whether a word of the rule spells out the path of `need`, with no help from a symlink or a `cd`.
    fn spells(&self, pattern: &Pattern, need: &Grant) -> bool {
        let Some(needed) = path_of(need).map(|path| path.as_path()) else { return false };
        let policy = self.cache.policy;
        pattern.words().skip(1).any(|word| {
            let shape = word.shape(&policy.home);
            let value = shape.rsplit(['=', '@']).next().unwrap_or_default();
            match value.split_once(WordPattern::STAR) {
                None => normalize(&policy.project.join(value)) == needed,
                Some((start, _)) => start.rsplit_once('/').is_some_and(|(above, _)| {
                    let above = normalize(&policy.project.join(above));
                    needed.starts_with(&above) && self.cache.spells_credential(&above)
                }),
            }
        })
    }

    fn is_editor_of_line(&self, name: &str) -> bool {
        pari_needs::names_editor(name) && self.judged_variables.iter().any(|it| it == name)
    }

    /// Whether `auto` leaves this need to a person.
    fn is_for_a_person(&self, need: &Grant, is_untrusted: bool) -> bool {
        match need {
            // A read is asked for only to see a secret, or the user's own files.
            Grant::Settings | Grant::Socket(_) | Grant::Read(_) => true,
            // An editor that the line names itself is no secret.
            Grant::Env(name) => !self.is_editor_of_line(name.as_str()),
            Grant::Secret(..) => true,
            Grant::Login(_) => self.required.requested.contains(need),
            Grant::Write(path) => {
                // A wildcard could name a redacted file too.
                path.is_glob()
                    || self.is_existing_outside(path.as_path())
                    || path.as_path().file_name().is_some_and(|name| name.starts_with(".env"))
                    || self.cache.facts.is_redacted(path.as_path())
                    || self.required.owned.contains(need)
                    || self
                        .required
                        .credentials
                        .iter()
                        .any(|resolved| path.covers(&resolved.written))
            }
            Grant::SshKey => is_untrusted || !self.judged_variables.is_empty(),
            _ => false,
        }
    }
}
