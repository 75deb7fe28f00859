//! The decision on a line, and on each of its parts.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use pari_grant::{Grant, Grants, Verdict};
use pari_needs::Unusual;
use pari_rules::{Rule, SourcedRule};

use crate::plan::RunPlan;
use crate::reason::{Reason, UntrustedReason};

/// The decision on a whole line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Decision {
    /// The strictest verdict of any part.
    pub verdict: Verdict,
    /// One for each of the line's parts, then one for each redirect that is not simply allowed.
    pub parts: Vec<PartDecision>,
    /// What the shell itself must have, once its redirects are approved.
    pub line_grants: Grants,
}

impl Decision {
    /// Whether the line is allowed only because the policy `auto` answered a question.
    pub fn was_answered_by_auto(&self) -> bool {
        self.verdict == Verdict::Allow
            && self.parts.iter().any(|part| matches!(part.overruled, Some(Overruled::Auto(_))))
    }

    /// The rules that "this repo" saves. `None` unless they end all of this line's asking.
    pub fn rules_to_save(&self) -> Option<Vec<Rule>> {
        self.rules_to_allow().filter(|_| self.verdict == Verdict::Ask)
    }

    /// The rules that would let this line run unasked, also where the policy `never` has refused its
    /// questions. `None` if anything else stops it.
    pub fn rules_to_allow(&self) -> Option<Vec<Rule>> {
        let stopped = self.parts.iter().filter(|part| part.verdict() != Verdict::Allow);
        let rules = stopped.map(|part| part.question().and(part.rule_to_save()).cloned());
        let mut rules = rules.collect::<Option<Vec<_>>>()?;
        let mut seen = HashSet::new();
        rules.retain(|rule| seen.insert(rule.clone()));
        (!rules.is_empty()).then_some(rules)
    }
}

/// The decision on one part, redirect, connection or file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct PartDecision {
    /// Its words, for display. A redirect is `<` or `>` and its target.
    pub argv: Vec<String>,
    /// What messages call it, such as `git push`. This is for display only.
    pub label: String,
    /// All that it is known to need.
    pub needs: Grants,
    /// Why a rule for its subcommand would not cover it.
    pub unusual: Option<Unusual>,
    /// The rule or default that decided, before the approval policy.
    pub reason: Reason,
    /// What happens to it, after the approval policy.
    pub outcome: Outcome,
    /// How the approval policy changed the outcome, if it did.
    pub overruled: Option<Overruled>,
}

/// What happens to a part. Only one that may run has a plan, and so any grants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It runs.
    Allow(RunPlan),
    /// It runs if a person agrees.
    Ask {
        /// What the person is asked.
        question: Question,
        /// How it runs after a yes.
        if_approved: RunPlan,
    },
    /// It does not run.
    Deny {
        /// The rule that would allow it, where one can.
        suggestion: Option<Rule>,
    },
}

/// What a person is asked about one part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Question {
    /// The needs that no rule or default gives.
    pub missing: Grants,
    /// Every `ask` rule that matches.
    pub asked_by: Vec<SourcedRule>,
    /// Why the program is given no grant unasked, whatever the rules allow.
    pub untrusted: Option<UntrustedReason>,
    /// Whether the policy `auto` leaves this question to a person.
    pub needs_person: bool,
    /// Whether a yes gives `missing` to the whole line, as it must for a redirect.
    pub is_for_whole_line: bool,
    /// The narrowest useful rule that would end the asking.
    pub suggestion: Option<Rule>,
}

/// What the approval policy did to a part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Overruled {
    /// `auto` answered this question with a yes.
    Auto(Question),
    /// `never` turned this question into a refusal.
    Never(Question),
    /// `always` asks, whatever the rules allow.
    Always,
}

impl PartDecision {
    /// A part that is allowed by default and given nothing.
    pub(crate) fn new(argv: Vec<String>, label: String) -> Self {
        Self {
            argv,
            label,
            needs: Grants::new(),
            unusual: None,
            reason: Reason::BuiltIn,
            outcome: Outcome::Allow(RunPlan::default()),
            overruled: None,
        }
    }

    pub(crate) fn allowed(self, reason: Reason, plan: RunPlan) -> Self {
        Self { reason, outcome: Outcome::Allow(plan), ..self }
    }

    /// Asks for what is missing, and adds it to `plan`. `settings` is a settings file that the
    /// part changes, which only a person can approve.
    pub(crate) fn asking(
        mut self,
        mut question: Question,
        mut plan: RunPlan,
        settings: Option<Utf8PathBuf>,
    ) -> Self {
        self.needs.extend(question.missing.iter().cloned());
        plan.grants.extend(question.missing.iter().cloned());
        question.needs_person |= settings.is_some();
        let reason = settings.map_or(Reason::Needs, Reason::Settings);
        Self { reason, outcome: Outcome::Ask { question, if_approved: plan }, ..self }
    }

    pub(crate) fn refused(self, reason: Reason) -> Self {
        self.refused_with(reason, None)
    }

    pub(crate) fn refused_with(self, reason: Reason, suggestion: Option<Rule>) -> Self {
        Self { reason, outcome: Outcome::Deny { suggestion }, ..self }
    }

    /// Turns an allow into a question, and returns the part's question. A refusal has none.
    pub(crate) fn make_question(&mut self) -> Option<&mut Question> {
        if let Outcome::Allow(plan) = &mut self.outcome {
            let if_approved = std::mem::take(plan);
            self.outcome = Outcome::Ask { question: Question::default(), if_approved };
        }
        match &mut self.outcome {
            Outcome::Ask { question, .. } => Some(question),
            Outcome::Allow(_) | Outcome::Deny { .. } => None,
        }
    }

    /// The outcome, without what it carries.
    pub fn verdict(&self) -> Verdict {
        match self.outcome {
            Outcome::Allow(_) => Verdict::Allow,
            Outcome::Ask { .. } => Verdict::Ask,
            Outcome::Deny { .. } => Verdict::Deny,
        }
    }

    /// How the part runs if it is allowed or approved. `None` if it is refused.
    pub fn plan(&self) -> Option<&RunPlan> {
        match &self.outcome {
            Outcome::Allow(plan) | Outcome::Ask { if_approved: plan, .. } => Some(plan),
            Outcome::Deny { .. } => None,
        }
    }

    /// The grants of the [plan](Self::plan).
    pub fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.plan().into_iter().flat_map(|plan| &plan.grants)
    }

    /// The part's question, also where the approval policy has answered it.
    pub fn question(&self) -> Option<&Question> {
        match (&self.outcome, &self.overruled) {
            (Outcome::Ask { question, .. }, _)
            | (_, Some(Overruled::Auto(question) | Overruled::Never(question))) => Some(question),
            _ => None,
        }
    }

    /// The narrowest useful rule that would allow the part.
    pub fn suggestion(&self) -> Option<&Rule> {
        match &self.outcome {
            Outcome::Deny { suggestion } => suggestion.as_ref(),
            _ => self.question()?.suggestion.as_ref(),
        }
    }

    /// The suggestion, if saving it would end the asking.
    pub fn rule_to_save(&self) -> Option<&Rule> {
        self.suggestion().filter(|_| self.overruled != Some(Overruled::Always))
    }

    /// The rule that decided. `None` is a built-in default.
    pub fn rule(&self) -> Option<&SourcedRule> {
        match &self.reason {
            Reason::Rule(rule) | Reason::Limit { rule, .. } => Some(rule),
            _ => None,
        }
    }

    /// The text of the rule that decided, or `built-in`.
    pub fn rule_text(&self) -> String {
        self.rule().map_or_else(|| "built-in".to_owned(), |sourced| sourced.rule.to_string())
    }
}
