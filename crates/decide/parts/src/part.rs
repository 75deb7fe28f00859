//! One command of a line.

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;

use crate::gate_site::GateSite;

/// A simple command, wherever it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Never empty. `~` and `$HOME` are filled in. What `xargs` or `find` puts in is a hole.
    pub argv: Vec<Word>,
    /// What its first word names.
    pub kind: Kind,
    /// What the line puts in its environment: assignments in front of it, `env A=b`, `export`.
    pub variables: Vec<Variable>,
    /// Where it runs, if each `cd` succeeds. `None` if that is known only at run time.
    pub folder: Option<Utf8PathBuf>,
    /// Whether it may run more than once: in a loop, function or trap, or under `xargs`.
    pub repeats: bool,
    /// The `pari need` part in whose command it stands. It is then never gated itself.
    pub within: Option<usize>,
    /// Whether it only may be a command: it stands behind a wrapper with an option that pari does
    /// not know. Deny rules see it, but no gate goes there.
    pub is_guess: bool,
    /// Whether it starts a command whose name is known only at run time, and in front of which no
    /// gate can stand: `bash -c "$text"`.
    pub hides_command: bool,
    pub(crate) site: Option<GateSite>,
    /// Whether a function of its name would run in its place.
    pub(crate) is_looked_up: bool,
}

/// What a part's first word names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A program.
    Program,
    /// A builtin, or a function that the line defines. It cannot be gated.
    Shell,
    /// Something that runs a command, which is a part of its own.
    Wrapper,
    /// The word has a hole.
    Unknown,
}

/// A variable in a part's environment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// It has a hole in `env $(cat .env) make`.
    pub name: Word,
    /// Its value.
    pub value: Word,
}

/// A file that the shell opens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    /// Its path.
    pub target: Word,
    /// Whether it is opened for writing.
    pub writes: bool,
    /// What a relative path starts from. `None` if that is known only at run time.
    pub folder: Option<Utf8PathBuf>,
}

impl Part {
    /// Whether a gate can stand in front of it. None can for a builtin or function, inside
    /// `pari need`, or for a guess.
    pub fn can_be_gated(&self) -> bool {
        self.site.is_some()
    }

    /// Whether its real words have to be judged as a line of their own.
    pub fn is_unknown(&self) -> bool {
        self.kind == Kind::Unknown || self.hides_command
    }

    /// Puts in the real value of each variable whose value has holes, where it fits the known text.
    pub fn fill_variables<'a>(&mut self, real: impl Fn(&str) -> Option<&'a str>) {
        for Variable { name, value } in &mut self.variables {
            if let Some(text) = name.literal().and_then(&real).filter(|text| value.admits(text)) {
                *value = text.into();
            }
        }
    }

    /// This part as its gate reports it. `None` if `argv` does not fit the part's known text.
    pub fn as_run(&self, argv: &[String], folder: &Utf8Path) -> Option<Self> {
        let is_possible = !argv.is_empty() && !argv.iter().any(|word| word.contains(Word::HOLE));
        // A part that hides a command may have had gates put into its script, so any words fit it.
        if !is_possible || !(self.hides_command || fits(&self.argv, argv)) {
            return None;
        }
        Some(Self {
            argv: argv.iter().map(|word| word.as_str().into()).collect(),
            kind: if self.kind == Kind::Unknown { Kind::Program } else { self.kind },
            variables: self.variables.clone(),
            folder: Some(folder.to_owned()),
            ..*self
        })
    }
}

/// Whether `written` can expand to `actual`.
fn fits(written: &[Word], actual: &[String]) -> bool {
    // Each count of actual words that the written words so far can account for, in rising order.
    let mut counts = vec![0];
    for word in written {
        if word.splits() {
            // It may vanish. If not, its first word keeps its start, and any others may follow.
            let starts = |&count: &usize| {
                actual.get(count).is_some_and(|next| next.starts_with(word.known_start()))
            };
            if let Some(first) = counts.iter().position(starts) {
                let least = counts[first];
                counts.truncate(first);
                counts.extend(least..=actual.len());
            }
        } else {
            counts.retain(|&count| actual.get(count).is_some_and(|next| word.admits(next)));
            for count in &mut counts {
                *count += 1;
            }
        }
    }
    counts.last() == Some(&actual.len())
}

impl Variable {
    /// What `NAME=value` or `NAME+=value` sets. Without a `=` that is known, all of it is the name.
    pub(crate) fn assigned(word: &Word) -> Self {
        match word.shape().split_once('=') {
            None => Self { name: word.clone(), value: unknown(false) },
            Some((name, _)) => match name.strip_suffix('+') {
                Some(name) => Self { name: word.slice(..name.len()), value: unknown(false) },
                None => {
                    Self { name: word.slice(..name.len()), value: word.slice(name.len() + 1..) }
                }
            },
        }
    }
}

/// A word of which nothing is known.
pub(crate) fn unknown(splits: bool) -> Word {
    Word::open(Word::HOLE.into(), "…", splits)
}
