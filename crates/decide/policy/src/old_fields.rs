//! The flat fields that the engine still reads.
#![allow(missing_docs, reason = "copies of documented fields")]

use pari_grant::{Grants, Port, Verdict};
use pari_rules::Rule;

use crate::decision::PartDecision;
use crate::plan::GitTarget;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OldFields {
    pub subject: String,
    pub verdict: Verdict,
    pub grants: Grants,
    pub gated: bool,
    pub confined: bool,
    pub command: usize,
    pub known: bool,
    pub local_ports: Option<Vec<Port>>,
    pub git: Option<GitTarget>,
    pub suggestion: Option<Rule>,
}

impl std::ops::Deref for PartDecision {
    type Target = OldFields;

    fn deref(&self) -> &OldFields {
        &self.old
    }
}

impl PartDecision {
    pub(crate) fn with_old_fields(mut self) -> Self {
        let plan = self.plan().cloned().unwrap_or_default();
        self.old = OldFields {
            subject: self.label.clone(),
            verdict: self.verdict(),
            grants: plan.grants,
            gated: plan.gated,
            confined: plan.confined,
            command: plan.command_start,
            known: plan.known,
            local_ports: plan.local_ports,
            git: plan.git,
            suggestion: self.suggestion().cloned(),
        };
        self
    }
}
