//! The command rules that apply to one command.

use std::cell::LazyCell;

use camino::Utf8Path;
use pari_grant::Grant;
use pari_rules::{Pattern, Rule, SourcedRule};

use crate::command::Command;
use crate::fact_cache::FactCache;
use crate::form::Form;
use crate::matching::{self, Fit};
use crate::nested::Nested;
use crate::reach::reaches;

/// `python -m uv pip install` is restated twice.
const MOST_RESTATED: usize = 2;

/// An allow rule that surely matches.
pub(crate) struct Allow<'a> {
    pub rule: &'a SourcedRule,
    pub pattern: &'a Pattern,
    /// The list after `->`.
    pub grants: Option<&'a [Grant]>,
}

/// The rules that match a command.
#[derive(Default)]
pub(crate) struct Matches<'a> {
    pub deny: Option<&'a SourcedRule>,
    pub asks: Vec<&'a SourcedRule>,
    pub allows: Vec<Allow<'a>>,
    /// Whether the command's real words may match a deny or an ask.
    pub may_narrow: bool,
    /// Whether the command's real words may match an allow.
    pub may_allow: bool,
}

impl<'a> Matches<'a> {
    /// Allow rules see only `command` itself. Deny and ask rules also see what is `nested` in it.
    pub fn of(
        command: &Command<'_>,
        nested: &Nested,
        folder: Option<&Utf8Path>,
        cache: &FactCache<'a>,
    ) -> Self {
        let mut matches = Self::default();
        let policy = cache.policy;
        let expanded = &command.expanded;
        let name_suffices = LazyCell::new(|| {
            expanded.profile.install || cache.is_trusted(expanded.program(), folder)
        });
        for form in command.forms() {
            for rule in policy.rules_for(form) {
                let Rule::AllowCommand { pattern, grants } = &rule.rule else { continue };
                match matching::allows(pattern, form, &policy.home, || *name_suffices) {
                    Fit::Yes => {
                        matches.allows.push(Allow { rule, pattern, grants: grants.as_deref() })
                    }
                    Fit::Maybe => matches.may_allow = true,
                    Fit::No => {}
                }
            }
        }
        if policy.narrows_commands() {
            matches.add_narrowing_in_any_form(command, cache);
            for part in &nested.parts {
                let inner = Command::new(&part.argv, part.folder.as_deref(), cache);
                matches.add_narrowing_in_any_form(&inner, cache);
            }
        }
        matches
    }

    fn add_narrowing_in_any_form(&mut self, command: &Command<'_>, cache: &FactCache<'a>) {
        for form in command.forms() {
            self.add_narrowing(form, cache);
        }
        let restated = std::iter::successors(command.expanded.restated(), Form::restated);
        for form in restated.take(MOST_RESTATED) {
            self.add_narrowing(&form, cache);
        }
    }

    /// Adds the `deny` and `ask` rules that reach `form`.
    pub fn add_narrowing(&mut self, form: &Form<'_>, cache: &FactCache<'a>) {
        for rule in cache.policy.rules_for(form) {
            let (Rule::DenyCommand(pattern) | Rule::AskCommand(pattern)) = &rule.rule else {
                continue;
            };
            match (reaches(pattern, form, &cache.policy.home), &rule.rule) {
                (Fit::Yes, Rule::DenyCommand(_)) => self.deny = self.deny.or(Some(rule)),
                (Fit::Yes, _) => self.asks.push(rule),
                (Fit::Maybe, _) => self.may_narrow = true,
                (Fit::No, _) => {}
            }
        }
    }
}
