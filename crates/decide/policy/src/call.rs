//! The command that a part stands for: past `pari need`, and with git's aliases expanded.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::{Grants, shortened};
use pari_needs::{Dialect, Profile, profile};

use crate::git;
use crate::matching::base_name;
use crate::survey::FactCache;

/// git refuses aliases that loop, so a longer chain is not worth following.
const MOST_ALIASES: usize = 8;

/// One way to write a command.
pub(crate) struct Form<'a> {
    /// Never empty.
    pub argv: Cow<'a, [Word]>,
    pub profile: Profile,
    value_starts: OnceCell<Vec<Option<usize>>>,
}

impl<'a> Form<'a> {
    pub fn new(argv: impl Into<Cow<'a, [Word]>>) -> Self {
        let argv = argv.into();
        Self { profile: profile(&argv), argv, value_starts: OnceCell::new() }
    }

    pub fn program(&self) -> &str {
        self.argv[0].shape()
    }

    pub fn dialect(&self) -> Dialect<'_> {
        Dialect::new(base_name(self.program()), self.subcommand().next().map_or("", Word::shape))
    }

    /// Where in the word at this place the value of a known option starts.
    pub fn value_start(&self, at: usize) -> Option<usize> {
        self.value_starts.get_or_init(|| pari_needs::value_starts(&self.argv))[at]
    }

    /// The same work as a command of its own, for the rules that narrow.
    pub fn restated(&self) -> Option<Self> {
        pari_needs::restated(&self.argv, &self.profile).map(Self::new)
    }

    /// The subcommand's words, without the options between them.
    pub fn subcommand(&self) -> impl Iterator<Item = &Word> + Clone {
        let Range { start, end } = self.profile.subcommand;
        // Python's `-m NAME` is a subcommand, though it is spelt as an option.
        let is_module = move |at| at == start + 1 && self.argv[start].shape() == "-m";
        let is_operand = |at| self.profile.operands.binary_search(&at).is_ok();
        let places = (start..end).filter(move |&at| at == start || is_module(at) || is_operand(at));
        places.map(|at| &self.argv[at])
    }

    /// Whether a rule may step over the options that come before the subcommand.
    pub fn has_ordinary_options(&self) -> bool {
        self.profile.unusual.is_none()
            || profile(&self.argv[..self.profile.subcommand.end]).unusual.is_none()
    }

    pub fn has_holes(&self) -> bool {
        self.argv.iter().any(|word| word.literal().is_none())
    }

    /// `git push`, to stand in a sentence.
    pub fn subject(&self) -> String {
        const LONGEST: usize = 60;
        let mut subject = self.argv[0].to_string();
        for word in self.subcommand() {
            subject = format!("{subject} {word}");
        }
        shortened(subject, LONGEST)
    }

    fn expanded(&self, folder: Option<&Utf8Path>, survey: &FactCache<'_>) -> Option<Self> {
        let call = self.profile.git.as_ref()?;
        let name = call.alias.as_deref()?;
        let folder = git::folder(call, folder, survey);
        let text =
            survey.facts.git_alias(folder.as_deref().unwrap_or(&survey.policy.project), name)?;
        if text.trim_start().starts_with('!') {
            return None;
        }
        let words = pari_bash::split(&text)
            .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
        let is_name = |&at: &usize| self.argv[at].literal() == Some(name);
        let at = (self.profile.subcommand.start.max(1)..self.argv.len()).find(is_name)?;
        let mut argv = self.argv.to_vec();
        argv.splice(at..=at, words.into_iter().map(Word::from));
        Some(Self::new(argv))
    }
}

/// A command, in every form that a rule may name it by.
pub(crate) struct Call<'a> {
    /// What really runs.
    pub meant: Form<'a>,
    aliases: Vec<Form<'a>>,
}

impl<'a> Call<'a> {
    pub fn new(argv: &'a [Word], folder: Option<&Utf8Path>, survey: &FactCache<'_>) -> Self {
        let mut call = Self { meant: Form::new(argv), aliases: Vec::new() };
        while call.aliases.len() < MOST_ALIASES
            && let Some(meant) = call.meant.expanded(folder, survey)
        {
            call.aliases.push(std::mem::replace(&mut call.meant, meant));
        }
        // An alias hides no forced push from a rule that names the alias.
        for alias in &mut call.aliases {
            alias.profile.unusual = call.meant.profile.unusual;
        }
        call
    }

    pub fn forms(&self) -> impl Iterator<Item = &Form<'a>> {
        self.aliases.iter().chain([&self.meant])
    }
}

/// `pari need GRANT... -- COMMAND...`
pub(crate) enum Request {
    /// The grants, and where the command starts.
    Known(Grants, usize),
    /// A hole hides a grant or the program.
    Later,
    Misspelt(String),
}

impl Request {
    pub fn of(argv: &[Word]) -> Option<Self> {
        const USAGE: &str = "write `pari need GRANT... -- COMMAND`";
        let [program, need, rest @ ..] = argv else { return None };
        let wants_help = matches!(rest, [word] if matches!(word.literal(), Some("-h" | "--help")));
        if need.literal() != Some("need") || base_name(program.shape()) != "pari" || wants_help {
            return None;
        }
        let end = rest.iter().position(|word| word.literal() == Some("--"));
        let needed = &rest[..end.map_or(rest.len(), |end| rest.len().min(end + 2))];
        let Some(words) = needed.iter().map(Word::literal).collect::<Option<Vec<_>>>() else {
            return Some(Self::Later);
        };
        Some(match end.filter(|end| end + 1 < rest.len()) {
            None => Self::Misspelt(format!("no command is named; {USAGE}")),
            Some(end) => match pari_rules::grants_from_words(words[..end].iter().copied()) {
                Ok(grants) => Self::Known(grants, end + 3),
                Err(error) => Self::Misspelt(error.summary().to_owned()),
            },
        })
    }
}
