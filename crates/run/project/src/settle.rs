//! Acting on a verdict and its answer, both before a line starts and at its gates.

use pari_grant::Grants;
use pari_policy::{Decision, PartDecision, Verdict};

use crate::context::Context;
use crate::error::Error;
use crate::question::Answer;
use crate::refusal::Refusal;

/// A refusal is for acting on, so it offers only this many rules.
const MAX_OFFERED_RULES: usize = 8;

impl Context {
    /// Saves the rules that "this repo" chose, or returns the refusal.
    pub fn settle(&self, decision: &Decision, answer: Option<Answer>) -> Result<(), Error> {
        log_decision(decision, answer);
        match (decision.verdict, answer) {
            (Verdict::Allow, _) | (Verdict::Ask, Some(Answer::Once)) => Ok(()),
            (Verdict::Ask, Some(Answer::ThisRepo))
                if let Some(rules) = decision.rules_to_save() =>
            {
                self.project.store().save_answer(&rules)?;
                Ok(())
            }
            _ => Err(Error::Refused(Box::new(self.refusal(decision, answer)))),
        }
    }

    /// The refusal of a decision, with the rules that would allow it.
    pub fn refusal(&self, decision: &Decision, answer: Option<Answer>) -> Refusal {
        let stopped = decision.parts.iter().filter(|part| part.verdict() != Verdict::Allow);
        let mut rules = Vec::new();
        for rule in stopped.filter_map(|part| part.rule_to_save()) {
            if !rules.contains(rule) && rules.len() < MAX_OFFERED_RULES {
                rules.push(rule.clone());
            }
        }
        let mut parts = decision.parts.iter().filter(|part| part.verdict() != Verdict::Allow);
        let needs_answer = parts.any(|it| it.question().is_some() && it.rule_to_save().is_none());
        Refusal {
            needs_answer,
            message: decision.message(),
            answer,
            rules,
            has_pending: self.has_pending(),
            pari: self.project.pari(),
        }
    }
}

fn log_decision(decision: &Decision, answer: Option<Answer>) {
    for part in &decision.parts {
        log::debug!("{}: {}, by {}", part.verdict(), pari_bash::join(&part.argv), part.rule_text());
    }
    if let Some(answer) = answer {
        log::debug!("the answer is {answer:?}");
    }
}

/// The verdict on one part, connection or file, as a decision of its own.
pub fn single_decision(part: PartDecision) -> Decision {
    Decision { verdict: part.verdict(), parts: vec![part], line_grants: Grants::new() }
}

/// The rules that would spare a decision's question, as the log keeps them.
pub fn suggested_rules(decision: &Decision) -> Vec<String> {
    let rules = decision.rules_to_allow().into_iter().flatten();
    rules.map(|rule| pari_secrets::mask(&rule.to_string()).into_owned()).collect()
}
