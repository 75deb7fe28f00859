//! Rules that do less, or more, than they seem to. A command rule is judged by its own words.

use std::collections::HashMap;
use std::fmt;

use pari_grant::{Grant, Grants, PathPattern};
use pari_parts::{Kind, Line, Start};
use pari_rules::{Pattern, Rule, Stated, WordPattern};

use crate::{Facts, Policy, Reason};

/// What is wrong with one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It says the same as this one.
    Duplicate(Stated),
    /// This narrower one always wins.
    Overruled(Stated),
    /// It names a builtin or a wrapper, and neither is ever given a grant.
    NoProgram,
    /// It hands the whole network to code that pari knows nothing of.
    WholeNetwork,
    /// Its `*` takes in subcommands or flags that a rule for a subcommand would leave out.
    EveryUse,
    /// It opens a socket, and so whatever is behind it.
    Socket,
    /// It makes the home's start-up files writable.
    WholeHome,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Duplicate(first) => return write!(f, "repeats the rule at {}", first.origin),
            Self::Overruled(winner) => return write!(f, "never applies: {winner} wins"),
            Self::NoProgram => "never applies: a builtin or a wrapper gets no grant; name the program that it runs",
            Self::WholeNetwork => "gives the whole network to whatever this runs; add `-> net HOST`, or remove it, as a command needs no rule to run",
            Self::EveryUse => "also covers forced and deleting pushes, writing API calls and options that run a program; end it at a subcommand, without `*`",
            Self::Socket => "opens a socket, whose server acts outside the sandbox",
            Self::WholeHome => "lets commands change files that your shell runs; name a folder below the home",
        })
    }
}

impl Policy {
    /// Each rule that has a flaw, in the order of the rules.
    pub fn lint<'a>(&'a self, facts: &dyn Facts) -> Vec<(&'a Stated, Flaw)> {
        let mut seen = HashMap::new();
        let flaw = |stated: &'a Stated| {
            let first: &Stated = seen.entry(&stated.rule).or_insert(stated);
            let duplicate = (!std::ptr::eq(first, stated)).then(|| Flaw::Duplicate(first.clone()));
            let overruled = || self.overruling(&stated.rule).cloned().map(Flaw::Overruled);
            Some((
                stated,
                duplicate.or_else(overruled).or_else(|| self.flaw_of(&stated.rule, facts))?,
            ))
        };
        self.rules.iter().filter_map(flaw).collect()
    }

    fn overruling(&self, rule: &Rule) -> Option<&Stated> {
        let within = |inner: &PathPattern, outer: &PathPattern| {
            self.anchored(outer).covers(self.anchored(inner).as_path())
        };
        let wins = |other: &&Stated| match (rule, &other.rule) {
            (Rule::AllowNet(host), Rule::DenyNet(denied)) => denied.covers(host),
            (Rule::AllowEnv(name), Rule::DenyEnv(denied)) => name == denied,
            (Rule::AllowRead(path) | Rule::AllowWrite(path), Rule::DenyRead(denied))
            | (Rule::AllowWrite(path), Rule::DenyWrite(denied)) => within(path, denied),
            (Rule::AllowWrite(path), Rule::ReadOnly) => {
                self.anchored(path).as_path().starts_with(&self.project)
            }
            (Rule::AllowPackageNetwork(_), Rule::DenyPackageNetwork) => true,
            _ => false,
        };
        self.limiting.iter().map(|&index| &self.rules[index]).find(wins)
    }

    fn flaw_of(&self, rule: &Rule, facts: &dyn Facts) -> Option<Flaw> {
        match rule {
            Rule::AllowCommand { pattern, grants } => self
                .flaw_of_command(pattern, true, grants.is_none(), facts)
                .or_else(|| self.flaw_of_grants(grants.as_ref()?)),
            Rule::AskCommand(pattern) => self.flaw_of_command(pattern, false, false, facts),
            Rule::AllowWrite(path) => self.flaw_of_grants(&[Grant::Write(path.clone())].into()),
            _ => None,
        }
    }

    fn flaw_of_command(
        &self,
        pattern: &Pattern,
        allows: bool,
        infers: bool,
        facts: &dyn Facts,
    ) -> Option<Flaw> {
        let words: Vec<_> = pattern
            .words()
            .map(|word| word.shape(&self.home).replace(WordPattern::STAR, "x"))
            .collect();
        let line = Line::parse(
            &pari_bash::join(&words),
            Start { home: &self.home, folder: &self.project },
        )
        .ok()?;
        let Some(part) = line.parts.first() else { return allows.then_some(Flaw::WholeNetwork) };
        let judged = self.decide(&line, facts).parts.into_iter().next()?;
        let is_broad = matches!(words[0].as_str(), "git" | "gh")
            && pattern.takes_rest()
            && matches!(words.get(1).map(String::as_str), None | Some("push" | "api"))
            && words.len() <= 2;
        match judged.reason {
            // Whatever follows, a `deny` for these words still matches. So does an `ask`.
            Reason::Rule(winner) if matches!(winner.rule, Rule::DenyCommand(_)) => {
                Some(Flaw::Overruled(winner))
            }
            _ if !allows => None,
            Reason::Rule(winner) if infers && !winner.rule.widens() && judged.known => {
                Some(Flaw::Overruled(winner))
            }
            _ if part.kind != Kind::Program => Some(Flaw::NoProgram),
            _ if is_broad => Some(Flaw::EveryUse),
            _ if judged.grants.iter().any(|grant| matches!(grant, Grant::Socket(_))) => {
                Some(Flaw::Socket)
            }
            _ if infers && !judged.known && judged.needs.is_empty() => Some(Flaw::WholeNetwork),
            _ => None,
        }
    }

    fn flaw_of_grants(&self, grants: &Grants) -> Option<Flaw> {
        grants.iter().find_map(|grant| match grant {
            Grant::Write(path) if self.anchored(path).covers(&self.home.join(".bashrc")) => {
                Some(Flaw::WholeHome)
            }
            _ => None,
        })
    }
}
