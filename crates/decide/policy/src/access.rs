//! Access that belongs to no command: a redirect, a builtin's operand, a connection.

use pari_grant::{Grant, HostPattern};
use pari_parts::Redirect;
use pari_rules::Rule;

use crate::survey::FactCache;
use crate::wants::{Requirements, covers};
use crate::{Access, PartDecision, Policy, Reason, Verdict};

impl Policy {
    /// Judges a connection that waits at the proxy.
    pub fn decide_host(&self, host: &HostPattern) -> PartDecision {
        let need = Grant::Net(host.clone());
        let mut judged =
            PartDecision::new(vec!["connect".to_owned(), host.to_string()], "a command".to_owned());
        judged.needs.insert(need.clone());
        if let Some(rule) = self.host_denial(host) {
            return judged
                .refused(Reason::Limit { act: format!("reaches {host}"), rule: rule.clone() });
        }
        if covers(self.everywhere(), &need) {
            return judged;
        }
        let suggestion = crate::suggest::host(host).map(Rule::AllowNet);
        self.answer(PartDecision { suggestion, ..judged.asking([need].into(), None) })
    }
}

impl FactCache<'_> {
    /// A redirect's verdict, unless it is of no interest.
    pub(crate) fn redirect(&self, redirect: &Redirect) -> Option<PartDecision> {
        let (access, sign) =
            if redirect.writes { (Access::Write, ">") } else { (Access::Read, "<") };
        let spot = self.named(&redirect.target, redirect.folder.as_deref(), access)?;
        let mut wants = Requirements::default();
        wants.touch(spot, self);
        let argv = vec![sign.to_owned(), redirect.target.to_string()];
        let judged = self.settle(PartDecision::new(argv, "a redirect".to_owned()), wants);
        (judged.verdict != Verdict::Allow).then_some(judged)
    }

    /// Judges by what every command has, as no command rule can give anything here.
    pub(crate) fn settle(&self, mut judged: PartDecision, mut wants: Requirements) -> PartDecision {
        let everywhere = self.policy.everywhere();
        judged.needs = wants.needs.clone();
        if let Some(reason) = wants.refusal {
            return judged.refused(reason);
        }
        for spot in &wants.credentials {
            if !self.opens(everywhere, spot) {
                let reason = Reason::Credential(self.policy.shown(&spot.written));
                return PartDecision { suggestion: self.opening(spot), ..judged.refused(reason) };
            }
            wants.needs.remove(&spot.need());
        }
        if wants.needs.is_empty() { judged } else { judged.asking(wants.needs, wants.settings) }
    }
}
