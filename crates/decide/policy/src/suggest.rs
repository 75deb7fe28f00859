//! The narrowest useful rule for a part.

mod words;

use pari_grant::{Grant, Grants, HostPattern, PathPattern};
use pari_parts::Part;
use pari_rules::{Pattern, Rule};

use self::words::literal;
use crate::call::Form;
use crate::matching::{self, Fit};
use crate::scales::GrantResolver;
use crate::survey::{FactCache, ResolvedPath, path_of, with_path};
use crate::{Access, PartDecision, Verdict};

impl GrantResolver<'_> {
    /// A rule that gives `missing` to this part, if there is one.
    pub fn suggestion(&self, missing: &Grants) -> Option<Rule> {
        let Self { form, wants, .. } = self;
        let policy = self.survey.policy;
        let profile = &form.profile;
        let is_web_client = profile.uses_proxy && profile.known && profile.subcommand.is_empty();
        let hosts =
            wants.hosts.as_ref().filter(|_| is_web_client && wants.needs.contains(&Grant::Network));
        let hosts = hosts.and_then(|hosts| hosts.iter().map(host).collect::<Option<Vec<_>>>());

        let pattern = match profile.unusual {
            Some(unusual) => words::of_unusual(form, unusual)?,
            None if is_web_client => literal(&form.argv[..1])?.with_rest(),
            None => words::of_ordinary(form)?,
        };
        let pattern = pattern.with_tilde(&policy.home);
        let is_valid = pattern.to_string().parse::<Pattern>().is_ok();
        if !is_valid || matching::allows(&pattern, form, &policy.home, || false) != Fit::Yes {
            return None;
        }
        if !self.requested
            && hosts.is_none()
            && self.missing(&self.gives(&pattern, None)).is_empty()
        {
            return Some(Rule::AllowCommand { pattern, grants: None });
        }

        let is_unsayable = |need: &Grant| match need {
            Grant::Settings => true,
            // In a rule, a star in a file's name would be a wildcard.
            _ => path_of(need).is_some_and(|it| it.is_glob()) && !wants.requested.contains(need),
        };
        if missing.iter().any(is_unsayable) {
            return None;
        }
        let shown = |need| with_path(need, |path| policy.shown(path.as_path()).into());
        let mut grants: Grants = wants.needs.iter().map(shown).collect();
        if profile.install {
            grants.remove(&Grant::PackageNetwork);
        }
        if let Some(hosts) = hosts {
            grants.remove(&Grant::Network);
            grants.extend(hosts.into_iter().map(Grant::Net));
        }
        // A rule that no file could hold, such as one for every port of localhost, is no help.
        let rule = Rule::AllowCommand { pattern, grants: Some(grants) };
        rule.to_string().parse().ok()
    }

    /// A refusal names a way forward even where no narrow rule can be written.
    pub fn last_resort(&self, spot: &ResolvedPath) -> Option<Rule> {
        if !self.survey.opens(&self.wants.owned, spot) {
            return self.survey.opening(spot);
        }
        Some(Rule::AllowCommand {
            pattern: literal(&self.form.argv[..1])?.with_rest(),
            grants: None,
        })
    }
}

impl FactCache<'_> {
    /// Withdraws the suggestions that would hand a grant to a doubted part, which would then ask.
    pub(crate) fn withdraw_futile(&self, parts: &[Part], judged: &mut [PartDecision]) {
        // Past this many, the cost of a miss is one more question.
        const MOST_CHECKED: usize = 64;
        if judged.iter().all(|it| it.rule_to_save().is_none() || it.verdict != Verdict::Ask) {
            return;
        }
        let doubted = parts.iter().zip(&*judged).filter(|(part, judged)| {
            let program = part.argv[judged.command].shape();
            judged.known && judged.verdict == Verdict::Allow && self.doubt(part, program).is_some()
        });
        let forms = doubted.map(|(part, judged)| Form::new(&part.argv[judged.command..]));
        for form in forms.take(MOST_CHECKED).collect::<Vec<_>>() {
            let infers_some = !form.profile.needs.is_empty() || !form.profile.owns.is_empty();
            let reaches_it = |rule: &mut Rule| {
                let Rule::AllowCommand { pattern, grants } = rule else { return false };
                (grants.is_some() || infers_some)
                    && matching::allows(pattern, &form, &self.policy.home, || true) == Fit::Yes
            };
            for asking in judged.iter_mut().filter(|it| it.verdict == Verdict::Ask) {
                asking.suggestion.take_if(reaches_it);
            }
        }
    }

    /// The rule that opens a credential to every command.
    pub(crate) fn opening(&self, spot: &ResolvedPath) -> Option<Rule> {
        let path = PathPattern::from(self.policy.shown(&spot.written));
        let rule = if spot.access == Access::Read { Rule::AllowRead } else { Rule::AllowWrite };
        (!path.is_glob()).then(|| rule(path))
    }
}

/// A host as a rule names it: without the web's usual ports.
pub(crate) fn host(host: &HostPattern) -> Option<HostPattern> {
    match host.port().map(u16::from) {
        port if host.is_localhost() => port.map(|_| host.clone()),
        Some(80 | 443) => Some(host.with_port(None)),
        _ => Some(host.clone()),
    }
}
