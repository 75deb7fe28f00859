//! The approval policy, which is applied after the rules and defaults have decided.

use pari_grant::Approval;

use crate::decision::{Outcome, Overruled, PartDecision};

impl PartDecision {
    /// Lets `auto` or `never` answer the part's question.
    pub(crate) fn answered_by(self, approval: Approval) -> Self {
        let (outcome, overruled) = match (self.outcome, approval) {
            (Outcome::Ask { question, if_approved }, Approval::Auto) if !question.needs_person => {
                (Outcome::Allow(if_approved), Some(Overruled::Auto(question)))
            }
            (Outcome::Ask { question, .. }, Approval::Never) => {
                let suggestion = question.suggestion.clone();
                (Outcome::Deny { suggestion }, Some(Overruled::Never(question)))
            }
            (outcome, _) => (outcome, None),
        };
        Self { outcome, overruled, ..self }
    }

    /// Like [`Self::answered_by`], and lets `always` ask. That holds for a new call only, and not
    /// for a gate or a connection of a line that was already approved.
    pub(crate) fn under(mut self, approval: Approval) -> Self {
        if approval != Approval::Always {
            return self.answered_by(approval);
        }
        if self.make_question().is_some() {
            self.overruled = Some(Overruled::Always);
        }
        self
    }
}
