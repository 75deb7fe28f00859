//! A command's words, together with what the tables know about them.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use pari_bash::Word;
use pari_grant::shortened;
use pari_needs::{Dialect, Profile, profile};

/// One way to write a command.
pub(crate) struct Form<'a> {
    /// The words, of which there is at least one.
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

    /// The offset in word `at` at which the value of a known option starts.
    pub fn value_start(&self, at: usize) -> Option<usize> {
        self.value_starts.get_or_init(|| pari_needs::value_starts(&self.argv))[at]
    }

    /// The same work as a command of its own, for `deny` and `ask` rules.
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

    /// What messages call the command, such as `git push`.
    pub fn label(&self) -> String {
        const LONGEST: usize = 60;
        let mut label = self.argv[0].to_string();
        for word in self.subcommand() {
            label = format!("{label} {word}");
        }
        shortened(label, LONGEST)
    }
}

pub(crate) fn base_name(program: &str) -> &str {
    program.bytes().rposition(|byte| byte == b'/').map_or(program, |slash| &program[slash + 1..])
}

pub(crate) fn is_flag(text: &str) -> bool {
    text.len() > 1 && text.starts_with('-')
}
