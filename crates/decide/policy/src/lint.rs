//! Rules that do less, or more, than they seem to. A command rule is decision by its own words.

mod index;

use std::collections::HashMap;
use std::fmt;

use pari_bash::Word;
use pari_grant::{Grant, PathPattern};
use pari_parts::{Kind, Line, Start};
use pari_rules::{Origin, Pattern, Rule, SourcedRule, WordPattern};

use self::index::Index;
use crate::decision::PartDecision;
use crate::fact_cache::FactCache;
use crate::facts::Facts;
use crate::form::{Form, is_flag};
use crate::matching::Fit;
use crate::policy::Policy;
use crate::reach::reaches;
use crate::reason::Reason;

/// What the host's shell, git and desktop run from the home.
const HOST_RUNS: [&str; 12] = [
    ".bashrc",
    ".profile",
    ".bash_profile",
    ".zshrc",
    ".gitconfig",
    "bin",
    ".local/bin",
    ".cargo/bin",
    ".config/git",
    ".config/fish",
    ".config/autostart",
    ".config/systemd",
];

/// Stands for whatever a wildcard takes, in the command that a rule is tried on.
const ANYTHING: &str = "…";

/// What is wrong with one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It says the same as this one.
    Duplicate(SourcedRule),
    /// This wider one, in the same file, says all that it does.
    Covered(SourcedRule),
    /// This narrower one always wins.
    Overruled(SourcedRule),
    /// It names a builtin or a wrapper, and neither is ever given a grant.
    NoProgram,
    /// It ends in `:*`, which takes any arguments only in Claude Code's rules.
    ColonStar,
    /// It names a path that no rule opens.
    Sealed,
    /// It hands the whole network to code that pari knows nothing of.
    WholeNetwork,
    /// Its `*` takes in subcommands or flags that a rule for a subcommand would leave out.
    EveryUse,
    /// It opens a socket, and so whatever is behind it.
    Socket,
    /// It makes this writable, which the host's own tools run.
    HostRuns(&'static str),
    /// It opens a credential to every command.
    CredentialForAll,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Duplicate(first) => return write!(f, "repeats the rule at {}", first.origin),
            Self::Covered(wider) => return write!(f, "adds nothing to {wider}"),
            Self::Sealed => "never applies: no rule opens pari's own state, settings to write, or what a link in the project leads to",
            Self::Overruled(winner) => return write!(f, "never applies: {winner} wins"),
            Self::NoProgram => "never applies: a builtin or a wrapper gets no grant; name the program that it runs",
            Self::ColonStar => "never applies: `:*` matches only a word with a colon in it; for any arguments, write ` *`",
            Self::WholeNetwork => "gives the whole network to whatever this runs; add `-> net HOST`, or remove it, as a command needs no rule to run",
            Self::EveryUse => "also covers forced and deleting pushes, writing API calls and options that run a program; end it at a subcommand, without `*`",
            Self::Socket => "opens a socket, whose server acts outside the sandbox",
            Self::HostRuns(place) => return write!(f, "lets commands change ~/{place}, which is run outside the sandbox; name a folder that holds only data"),
            Self::CredentialForAll => "opens a credential to every command; give it to one: `allow bash COMMAND -> read PATH`",
        })
    }
}

impl Policy {
    /// Each rule that has a flaw, in the order of the rules.
    pub fn lint<'a>(&'a self, facts: &dyn Facts) -> Vec<(&'a SourcedRule, Flaw)> {
        let cache = FactCache::new(self, facts);
        let index = Index::of(self);
        let mut seen = HashMap::new();
        let mut flaws = Vec::new();
        for sourced in &self.rules {
            let first: &SourcedRule = seen.entry(&sourced.rule).or_insert(sourced);
            let flaw = if !std::ptr::eq(first, sourced) {
                Flaw::Duplicate(first.clone())
            } else if let Some(winner) = self.overruling(&sourced.rule, &index) {
                Flaw::Overruled(winner.clone())
            } else if let Some(flaw) = self.flaw_of(&sourced.rule, &cache) {
                flaw
            } else if let Some(wider) = self.covering(sourced, &index) {
                Flaw::Covered(wider.clone())
            } else {
                continue;
            };
            flaws.push((sourced, flaw));
        }
        flaws
    }

    fn overruling<'a>(&self, rule: &Rule, index: &Index<'a>) -> Option<&'a SourcedRule> {
        let wins = |other: &&SourcedRule| match (rule, &other.rule) {
            (Rule::AllowNet(host) | Rule::AllowSecret(_, host), Rule::DenyNet(denied)) => {
                denied.covers(host)
            }
            (Rule::AllowEnv(name), Rule::DenyEnv(denied)) => name == denied,
            (Rule::AllowRead(path) | Rule::AllowWrite(path), Rule::DenyRead(denied))
            | (Rule::AllowWrite(path), Rule::DenyWrite(denied)) => self.is_within(path, denied),
            (Rule::AllowWrite(path), Rule::ReadOnly) => {
                self.anchored(path).as_path().starts_with(&self.project)
            }
            (Rule::AllowPackageNetwork(_), Rule::DenyPackageNetwork) => true,
            _ => false,
        };
        index.around(rule).find(wins)
    }

    fn is_within(&self, inner: &PathPattern, outer: &PathPattern) -> bool {
        self.anchored(outer).covers(self.anchored(inner).as_path())
    }

    /// Files are shared with different people, so a rule in another one makes none needless. Of two
    /// that cover each other, the first stays.
    fn covering<'a>(&'a self, sourced: &SourcedRule, index: &Index<'a>) -> Option<&'a SourcedRule> {
        let Origin::File { file, line } = &sourced.origin else { return None };
        let covers = |wider: &Rule, rule: &Rule| self.says_all_of(wider, rule);
        let is_wider = |other: &&SourcedRule| {
            matches!(&other.origin, Origin::File { file: its_file, line: its_line }
                if its_file == file
                    && covers(&other.rule, &sourced.rule)
                    && (its_line < line || !covers(&sourced.rule, &other.rule)))
        };
        match &sourced.rule {
            Rule::AllowCommand { .. } => None,
            Rule::DenyCommand(pattern) | Rule::AskCommand(pattern) => {
                let sample = Some(self.sample(pattern)).filter(|words| !words.is_empty())?;
                self.rules_for(&Form::new(sample)).find(is_wider)
            }
            rule => index.around(rule).find(is_wider),
        }
    }

    fn says_all_of(&self, wider: &Rule, rule: &Rule) -> bool {
        match (wider, rule) {
            (Rule::AllowNet(wider), Rule::AllowNet(host))
            | (Rule::DenyNet(wider), Rule::DenyNet(host)) => wider.covers(host),
            (Rule::DenyRead(wider), Rule::DenyRead(path) | Rule::DenyWrite(path))
            | (Rule::DenyWrite(wider), Rule::DenyWrite(path)) => {
                !wider.is_glob() && self.is_within(path, wider)
            }
            (Rule::DenyCommand(wider), Rule::DenyCommand(pattern))
            | (Rule::AskCommand(wider), Rule::AskCommand(pattern)) => {
                let sample = self.sample(pattern);
                if sample.is_empty() {
                    return wider == pattern;
                }
                reaches(wider, &Form::new(sample), &self.home) == Fit::Yes
            }
            _ => false,
        }
    }

    /// The words of the shortest command that a pattern matches.
    fn sample(&self, pattern: &Pattern) -> Vec<Word> {
        let shapes = pattern.words().map(|word| word.shape(&self.home));
        shapes.map(|shape| shape.replace(WordPattern::STAR, ANYTHING).as_str().into()).collect()
    }

    fn flaw_of(&self, rule: &Rule, cache: &FactCache<'_>) -> Option<Flaw> {
        let for_all = |grant, path: &PathPattern| {
            let is_credential = || cache.spells_credential(self.anchored(path).root());
            self.flaw_of_grant(&grant, cache)
                .or_else(|| is_credential().then_some(Flaw::CredentialForAll))
        };
        match rule {
            Rule::AllowCommand { pattern, .. }
            | Rule::AskCommand(pattern)
            | Rule::DenyCommand(pattern)
                if self.ends_in_colon_star(pattern) =>
            {
                Some(Flaw::ColonStar)
            }
            Rule::AllowCommand { pattern, grants } => self
                .flaw_of_command(pattern, true, grants.is_none(), cache.facts)
                .or_else(|| grants.as_deref()?.iter().find_map(|it| self.flaw_of_grant(it, cache))),
            Rule::AskCommand(pattern) => self.flaw_of_command(pattern, false, false, cache.facts),
            Rule::AllowRead(path) => for_all(Grant::Read(path.clone()), path),
            Rule::AllowWrite(path) => for_all(Grant::Write(path.clone()), path),
            _ => None,
        }
    }

    /// Whether the rule ends in `:*` after a flag or a known subcommand. `npm run test:*` does not.
    fn ends_in_colon_star(&self, pattern: &Pattern) -> bool {
        let mut sample = self.sample(pattern);
        let Some(last) = sample.pop() else { return false };
        let Some(stem) = last.shape().strip_suffix(&format!(":{ANYTHING}")) else { return false };
        sample.push(stem.into());
        let profile = pari_needs::profile(&sample);
        profile.known && (is_flag(stem) || profile.subcommand.end == sample.len())
    }

    fn flaw_of_command(
        &self,
        pattern: &Pattern,
        allows: bool,
        infers: bool,
        facts: &dyn Facts,
    ) -> Option<Flaw> {
        let sample = self.sample(pattern);
        let words: Vec<_> = sample.iter().map(Word::shape).collect();
        let start = Start { home: &self.home, folder: &self.project };
        let parse = |words: &[&str]| Line::parse(&pari_bash::join(words), start).ok();
        let line = parse(&words)?;
        let Some(part) = line.parts.first() else { return allows.then_some(Flaw::WholeNetwork) };
        let decision = self.decide(&line, facts).parts.into_iter().next()?;
        let is_broad = matches!(words[0], "git" | "gh")
            && pattern.takes_rest()
            && matches!(words.get(1).copied(), None | Some("push" | "api" | "config"))
            && words.len() <= 2;
        let longer =
            if pattern.takes_rest() { parse(&[&words[..], &[ANYTHING]].concat()) } else { None };
        let is_program = longer.as_ref().map_or(part.kind, |it| it.parts[0].kind) == Kind::Program;
        // `npm` alone is known, but not all that `npm *` takes in.
        let longer = longer.and_then(|it| self.decide(&it, facts).parts.into_iter().next());
        let is_unknown =
            [&decision].into_iter().chain(&longer).any(|it| !is_known(it) && it.needs.is_empty());
        match &decision.reason {
            // Whatever follows, a `deny` for these words still matches. So does an `ask`.
            Reason::Rule(winner) if matches!(winner.rule, Rule::DenyCommand(_)) => {
                Some(Flaw::Overruled(winner.clone()))
            }
            _ if !allows => None,
            Reason::Rule(winner) if infers && !winner.rule.widens() && is_known(&decision) => {
                Some(Flaw::Overruled(winner.clone()))
            }
            _ if !is_program => Some(Flaw::NoProgram),
            _ if is_broad => Some(Flaw::EveryUse),
            _ if decision.grants().any(|grant| matches!(grant, Grant::Socket(_))) => {
                Some(Flaw::Socket)
            }
            _ if infers && is_unknown => Some(Flaw::WholeNetwork),
            _ => None,
        }
    }

    fn flaw_of_grant(&self, grant: &Grant, cache: &FactCache<'_>) -> Option<Flaw> {
        match cache.anchored(grant, &self.project) {
            grant if !cache.may_honour(&grant) => Some(Flaw::Sealed),
            Grant::Write(path) => {
                let overlaps = |place: &&str| {
                    let place = self.home.join(place);
                    path.covers(&place) || path.root().starts_with(&place)
                };
                HOST_RUNS.into_iter().find(overlaps).map(Flaw::HostRuns)
            }
            _ => None,
        }
    }
}

fn is_known(decision: &PartDecision) -> bool {
    decision.plan().is_some_and(|plan| plan.known)
}
