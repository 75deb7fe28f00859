//! The narrowest useful rule for a part.

mod words;

use pari_grant::{Grant, Grants, HostPattern, PathPattern, Verdict};
use pari_parts::Part;
use pari_rules::{Pattern, Rule};

use self::words::literal;
use crate::decision::{Outcome, PartDecision};
use crate::fact_cache::{FactCache, path_of, with_path};
use crate::form::Form;
use crate::matching::{self, Fit};
use crate::plan::RunPlan;
use crate::policy::Policy;
use crate::resolved_path::{Access, ResolvedPath};
use crate::resolver::GrantResolver;

impl GrantResolver<'_> {
    /// A rule that gives `missing` to this part, if there is one.
    pub fn suggestion(&self, missing: &Grants) -> Option<Rule> {
        let Self { form, required, .. } = self;
        let policy = self.cache.policy;
        let profile = &form.profile;
        if let Some(rule @ Rule::AllowRead(_)) =
            self.cache.rule_for_unseen(missing, &required.unseen)
        {
            return Some(rule);
        }
        if let Some(rule) = self.cache.rule_for_edit(missing) {
            return Some(rule);
        }
        // A rule for `touch .git/x` would fit no other command, and one for `rm` far too many.
        let edits_git_by_hand =
            required.git.is_none() && !required.requested.contains(&Grant::GitWrite);
        if edits_git_by_hand && missing.contains(&Grant::GitWrite) {
            return None;
        }
        let is_web_client = profile.uses_proxy && profile.known && profile.subcommand.is_empty();
        let hosts = required
            .hosts
            .as_ref()
            .filter(|_| is_web_client && required.needs.contains(&Grant::Network));
        let hosts =
            hosts.and_then(|hosts| hosts.iter().map(host_for_rule).collect::<Option<Vec<_>>>());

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
        // Without a list, a program that runs the project's code would get the whole network.
        let infers_too_much = !profile.known && !required.needs.contains(&Grant::Network);
        if !self.is_request
            && !infers_too_much
            && hosts.is_none()
            && self.missing(&self.gives(&pattern, None)).is_empty()
        {
            return Some(Rule::AllowCommand { pattern, grants: None });
        }

        let fits_no_rule = |need: &Grant| match need {
            Grant::Settings | Grant::Edit(_) | Grant::Remove(_) => true,
            // In a rule, a star in a file's name would be a wildcard.
            _ => path_of(need).is_some_and(|it| it.is_glob()) && !required.requested.contains(need),
        };
        if missing.iter().any(fits_no_rule) {
            return None;
        }
        let shown = |need| with_path(need, |path| policy.shown(path.as_path()).into());
        let mut grants: Grants = required.needs.iter().map(shown).collect();
        if profile.install {
            grants.remove(&Grant::PackageNetwork);
        }
        if let Some(hosts) = hosts {
            grants.remove(&Grant::Network);
            grants.extend(hosts.into_iter().map(Grant::Net));
        }
        // A rule that no file could hold, such as one for every port of localhost, is no help.
        let rule = Rule::AllowCommand { pattern, grants: Some(grants.into()) };
        rule.to_string().parse().ok()
    }

    /// A rule that opens the credential at `resolved`, for where no narrow one can be written.
    pub fn wide_suggestion(&self, resolved: &ResolvedPath) -> Option<Rule> {
        if !self.cache.opens(&self.required.owned, resolved) {
            return self.cache.rule_that_opens(resolved);
        }
        Some(Rule::AllowCommand {
            pattern: literal(&self.form.argv[..1])?.with_rest(),
            grants: None,
        })
    }
}

impl FactCache<'_> {
    /// Withdraws each suggestion that would also give a grant to an untrusted part of the line,
    /// because that part would then start to ask.
    pub(crate) fn withdraw_futile_suggestions(
        &self,
        parts: &[Part],
        decisions: &mut [PartDecision],
    ) {
        // Past this many, the cost of a miss is one more question.
        const MOST_CHECKED: usize = 64;
        if decisions.iter().all(|it| it.rule_to_save().is_none() || it.verdict() != Verdict::Ask) {
            return;
        }
        let untrusted = parts.iter().zip(&*decisions).filter_map(|(part, decision)| {
            let Outcome::Allow(plan @ RunPlan { known: true, .. }) = &decision.outcome else {
                return None;
            };
            let argv = &part.argv[plan.command_start..];
            self.untrusted_reason(part, argv[0].shape(), &[])?;
            Some(Form::new(argv))
        });
        for form in untrusted.take(MOST_CHECKED).collect::<Vec<_>>() {
            let infers_some = !form.profile.needs.is_empty() || !form.profile.owns.is_empty();
            for decision in decisions.iter_mut() {
                if let Outcome::Ask { question, .. } = &mut decision.outcome
                    && let Some(Rule::AllowCommand { pattern, grants }) = &question.suggestion
                    && (grants.is_some() || infers_some)
                    && matching::allows(pattern, &form, &self.policy.home, || true) == Fit::Yes
                {
                    question.suggestion = None;
                }
            }
        }
    }

    /// The rule for a change to a redacted file, if that is all that is `missing`.
    pub(crate) fn rule_for_edit(&self, missing: &Grants) -> Option<Rule> {
        match missing.first().filter(|_| missing.len() == 1)? {
            Grant::Edit(file) if self.facts.is_hidden_whole(file.as_path()) => None,
            Grant::Edit(file) | Grant::Remove(file) => self.policy.rule_to_write(file),
            _ => None,
        }
    }

    /// The rule that opens a credential to every command.
    pub(crate) fn rule_that_opens(&self, resolved: &ResolvedPath) -> Option<Rule> {
        let path = PathPattern::from(self.policy.shown(&resolved.written));
        let rule = if resolved.access == Access::Read { Rule::AllowRead } else { Rule::AllowWrite };
        if path.is_glob() { None } else { Some(rule(path)) }
    }
}

impl Policy {
    /// The rule that lets lines change or remove this redacted file of the project.
    pub(crate) fn rule_to_write(&self, file: &PathPattern) -> Option<Rule> {
        // In a rule, a star in a file's name would be a wildcard.
        if file.is_glob() || !file.as_path().starts_with(&self.project) {
            return None;
        }
        Some(Rule::AllowWrite(self.shown(file.as_path()).into()))
    }
}

/// A host as a rule names it: without the web's usual ports.
pub(crate) fn host_for_rule(host: &HostPattern) -> Option<HostPattern> {
    match host.port().map(u16::from) {
        port if host.is_localhost() => port.map(|_| host.clone()),
        Some(80 | 443) => Some(host.with_port(None)),
        _ => Some(host.clone()),
    }
}
