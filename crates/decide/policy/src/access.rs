//! Access that belongs to no command: a redirect, a builtin's operand, a connection.

use pari_grant::{Approval, EnvName, Grant, HostPattern};
use pari_parts::Redirect;
use pari_rules::Rule;

use crate::decision::{Outcome, PartDecision, Question};
use crate::fact_cache::FactCache;
use crate::plan::RunPlan;
use crate::policy::Policy;
use crate::reason::Reason;
use crate::requirements::{Requirements, covers};
use crate::resolved_path::Access;
use crate::suggest::host_for_rule;

impl Policy {
    /// Judges a connection that waits at the proxy.
    pub fn decide_host(&self, host: &HostPattern) -> PartDecision {
        let need = Grant::Net(host.clone());
        let mut decision =
            PartDecision::new(vec!["connect".to_owned(), host.to_string()], "a command".to_owned());
        decision.needs.insert(need.clone());
        if let Some(rule) = self.host_denial(host) {
            let reason = Reason::Limit { act: format!("reaches {host}"), rule: rule.clone() };
            decision = decision.refused(reason);
        } else if !covers(self.everywhere(), &need) {
            let suggestion = host_for_rule(host).map(Rule::AllowNet);
            let question = Question { missing: [need].into(), suggestion, ..Question::default() };
            decision = decision.asking(question, RunPlan::default(), None);
        }
        decision.answered_by(self.approval)
    }

    /// Like [`Self::decide_host`], for a host that `secret` is known to be for. The question is about
    /// both, unless `auto` would answer it: that opens no secret.
    pub fn decide_host_with_secret(&self, host: &HostPattern, secret: EnvName) -> PartDecision {
        let decision = self.decide_host(host);
        let Some(named) = host_for_rule(host) else { return decision };
        if self.approval == Approval::Auto || decision.question().is_none() {
            return decision;
        }
        let need = Grant::Secret(secret.clone(), named.clone());
        let suggestion = Some(Rule::AllowSecret(secret, named));
        let question =
            Question { missing: [need.clone()].into(), suggestion, ..Question::default() };
        let plan = RunPlan { grants: [need].into(), ..RunPlan::default() };
        decision.asking(question, plan, None).answered_by(self.approval)
    }
}

impl FactCache<'_> {
    /// The decision on a redirect. `None` if it is simply allowed.
    pub(crate) fn judge_redirect(&self, redirect: &Redirect) -> Option<PartDecision> {
        let (access, sign) =
            if redirect.writes { (Access::Write, ">") } else { (Access::Read, "<") };
        let path = self.resolve_word(&redirect.target, redirect.folder.as_deref(), access)?;
        let mut required = Requirements::default();
        required.add_named(path, self);
        let argv = vec![sign.to_owned(), redirect.target.to_string()];
        let decision = PartDecision::new(argv, "a redirect".to_owned());
        let decision = self.resolve_without_rules(decision, RunPlan::default(), required);
        match &decision.outcome {
            Outcome::Allow(plan) if plan.grants.is_empty() => None,
            _ => Some(decision),
        }
    }

    /// Judges by what every command has. The shell itself opens these paths, so no command rule
    /// can give anything.
    pub(crate) fn resolve_without_rules(
        &self,
        mut decision: PartDecision,
        mut plan: RunPlan,
        required: Requirements,
    ) -> PartDecision {
        decision.needs = required.needs.clone();
        if let Some(reason) = required.refusal {
            return decision.refused(reason);
        }
        let mut missing = required.needs.clone();
        for edit in required.edits().filter(|edit| covers(self.policy.everywhere(), edit)) {
            plan.grants.extend(missing.take(edit));
        }
        for path in &required.credentials {
            if !self.opens(self.policy.everywhere(), path) {
                let reason = Reason::Credential(self.policy.shown(&path.written));
                return decision.refused_with(reason, self.rule_that_opens(path));
            }
            missing.remove(&path.need());
        }
        if missing.is_empty() {
            return decision.allowed(Reason::BuiltIn, plan);
        }
        let question = Question {
            needs_person: !required.unseen.is_empty(),
            is_for_whole_line: true,
            suggestion: self
                .rule_for_unseen(&missing, &required.unseen)
                .or_else(|| self.rule_for_edit(&missing)),
            missing,
            ..Question::default()
        };
        decision.asking(question, plan, required.settings)
    }
}
