//! What a decision says.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use pari_grant::{Approval, Grants, Port, Verdict};
use pari_needs::Unusual;
use pari_rules::{Rule, SourcedRule};

use crate::{GitTarget, Secret};

/// What is done to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It is read, listed or searched.
    Read,
    /// It is made, changed or removed.
    Write,
}

/// The decision on a whole line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Decision {
    /// The strictest verdict of any part.
    pub verdict: Verdict,
    /// One for each of the line's parts, then one for each redirect that matters.
    pub parts: Vec<PartDecision>,
    /// What the shell itself must have, once its redirects are approved.
    pub line_grants: Grants,
}

impl Decision {
    /// Whether it is allowed only because the policy `auto` answered a question.
    pub fn was_answered_by_auto(&self) -> bool {
        self.verdict == Verdict::Allow
            && self.parts.iter().any(|part| part.overruled == Some(Approval::Auto))
    }

    /// The rules that "this repo" saves. `None` unless they end all of this line's asking.
    pub fn rules_to_save(&self) -> Option<Vec<Rule>> {
        let asking = self.parts.iter().filter(|part| part.verdict == Verdict::Ask);
        let mut rules =
            asking.map(|part| part.rule_to_save().cloned()).collect::<Option<Vec<_>>>()?;
        let mut seen = HashSet::new();
        rules.retain(|rule| seen.insert(rule.clone()));
        (self.verdict == Verdict::Ask && !rules.is_empty()).then_some(rules)
    }
}

/// The decision on one part, redirect, connection or file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct PartDecision {
    /// Its words, for display. A redirect is `<` or `>` and its target.
    pub argv: Vec<String>,
    /// What messages call it: `git push`.
    pub subject: String,
    /// After the approval policy is applied.
    pub verdict: Verdict,
    /// What the rules and defaults made of it.
    pub reason: Reason,
    /// The approval policy, if that changed the verdict or asks whatever the rules say.
    pub overruled: Option<Approval>,
    /// All that it is known to need.
    pub needs: Grants,
    /// The needs that nothing gives it, and so are asked for.
    pub missing: Grants,
    /// What it gets if it runs, beyond what every command has. Paths are absolute.
    pub grants: Grants,
    /// Whether it holds a grant, or must be judged again with its real words.
    pub gated: bool,
    /// An install that `package-network` rules limit: it has no network but what `grants` names,
    /// whatever every other command has.
    pub confined: bool,
    /// Where the real command starts in `argv`, past `pari need ... --`.
    pub command: usize,
    /// A known program is found on the caller's `PATH`, and has the caller's environment with the
    /// part's variables. Any other, and an install, keeps the line's environment.
    pub known: bool,
    /// Set if it names only localhost. It runs in place if the session serves these ports or
    /// `grants` is empty, and otherwise with `grants`.
    pub local_ports: Option<Vec<Port>>,
    /// Where git works, and what it does there.
    pub git: Option<GitTarget>,
    /// The narrowest useful rule that would allow it.
    pub suggestion: Option<Rule>,
    /// Whether its question is one that `auto` does not answer.
    pub needs_person: bool,
    /// Every `ask` rule that matches.
    pub asked_by: Vec<SourcedRule>,
    /// Why a rule for its subcommand would not cover it.
    pub unusual: Option<Unusual>,
    /// Why it cannot be given a grant unasked.
    pub doubt: Option<UntrustedReason>,
}

impl PartDecision {
    /// An allow by default, to build on.
    pub(crate) fn new(argv: Vec<String>, subject: String) -> Self {
        Self { argv, subject, verdict: Verdict::Allow, ..Self::default() }
    }

    /// Asks for `missing`, and gives it once that is approved.
    pub(crate) fn asking(mut self, missing: Grants, settings: Option<Utf8PathBuf>) -> Self {
        self.needs.extend(missing.iter().cloned());
        self.needs_person |= settings.is_some();
        self.grants.extend(missing.iter().cloned());
        let reason = settings.map_or(Reason::Needs, Reason::Settings);
        Self { verdict: Verdict::Ask, reason, missing, ..self }
    }

    pub(crate) fn refused(self, reason: Reason) -> Self {
        Self { verdict: Verdict::Deny, reason, grants: Grants::new(), gated: false, ..self }
    }

    /// The rule that decided. `None` is a built-in default.
    pub fn rule(&self) -> Option<&SourcedRule> {
        match &self.reason {
            Reason::Rule(stated) | Reason::Limit { rule: stated, .. } => Some(stated),
            _ => None,
        }
    }

    /// The text of the rule that decided, or `built-in`.
    pub fn rule_text(&self) -> String {
        self.rule().map_or_else(|| "built-in".to_owned(), |stated| stated.rule.to_string())
    }

    /// The suggestion, if saving it would end the asking.
    pub fn rule_to_save(&self) -> Option<&Rule> {
        self.suggestion.as_ref().filter(|_| self.overruled != Some(Approval::Always))
    }
}

/// The rule or the default that decided, before the approval policy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    /// Allowed by default.
    #[default]
    BuiltIn,
    /// Allowed for now, and judged again when its words are known.
    Later,
    /// Allowed at its gate, as the answer to the line's question covers it.
    Approved,
    /// An `allow`, `ask` or `deny` rule matches.
    Rule(SourcedRule),
    /// Asks for what is [missing](Judged::missing).
    Needs,
    /// Asks, since it changes this settings file.
    Settings(Utf8PathBuf),
    /// Refused, since a rule closes a path, host or variable that it names.
    Limit {
        /// What it would do: `reads secrets/key`.
        act: String,
        /// The rule.
        rule: SourcedRule,
    },
    /// Refused, since this path is in the deny set.
    Credential(Utf8PathBuf),
    /// Refused, since this path is pari's own state.
    State(Utf8PathBuf),
    /// Refused, since this file holds a secret.
    Hidden(Utf8PathBuf, Secret),
    /// Refused, since file tools keep to the project, and read in the read-only roots.
    Outside(Utf8PathBuf),
    /// Refused, since a `pari need` is misspelt.
    BadRequest(String),
}

/// Why a known program may not be what it seems.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UntrustedReason {
    /// A sandboxed command could have written the program.
    Program(String),
    /// The line sets this variable, which could steer it.
    Variable(String),
}
