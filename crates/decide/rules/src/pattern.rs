//! The words of a command rule.

use std::borrow::Cow;
use std::fmt;

use camino::Utf8Path;

use crate::never_matches::{LITERAL_PREFIX, check_program};
use crate::token::{STAR, Token, Tokens, WordContext, quote};

// UTF-8 never uses these two bytes, so no word can be mistaken for them.
const END: u8 = 0xff;
const HOME: u8 = 0xfe;

/// The words of a command rule, such as `git push` or `curl *`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// Each word, followed by [`END`]. Rule files are read before every command, so a rule makes
    /// only this one allocation.
    packed: Vec<u8>,
    rest: bool,
}

impl Pattern {
    /// Exactly these words, in which a `*` or a `~` stands for itself.
    pub fn literal<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut pattern = Self::default();
        for word in words {
            pattern.push_word(word, false);
        }
        pattern
    }

    /// The same words, with `~` for the `home` in those that are paths below it.
    pub fn with_tilde(&self, home: &Utf8Path) -> Self {
        let mut pattern = Self { packed: Vec::new(), rest: self.rest };
        for word in self.words() {
            let below = word.shape.strip_prefix(home.as_str());
            let below = below.filter(|below| !word.home && below.starts_with('/'));
            pattern.push_word(below.unwrap_or(word.shape), word.home || below.is_some());
        }
        pattern
    }

    /// The same words, then a trailing `*`.
    pub fn with_rest(self) -> Self {
        Self { rest: true, ..self }
    }

    /// The words, without a trailing `*`.
    pub fn words(&self) -> impl Iterator<Item = WordPattern<'_>> + Clone {
        self.packed.split_inclusive(|&byte| byte == END).map(|word| {
            let word = &word[..word.len() - 1];
            let below_home = word.strip_prefix(&[HOME]);
            let shape = str::from_utf8(below_home.unwrap_or(word)).unwrap_or_default();
            WordPattern { home: below_home.is_some(), shape }
        })
    }

    /// Whether a trailing `*` takes any further words.
    pub fn takes_rest(&self) -> bool {
        self.rest
    }

    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { packed: Vec::with_capacity(bytes + 1), rest: false }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.packed.is_empty() && !self.rest
    }

    pub(crate) fn push(&mut self, token: &Token<'_>) {
        // A lone `*` takes the rest only while it is last.
        if std::mem::replace(&mut self.rest, token.source == "*") {
            self.packed.extend([WordPattern::STAR as u8, END]);
        }
        if !self.rest {
            let home = token.source == "~" || token.source.starts_with("~/");
            self.push_word(&token.shape[usize::from(home)..], home);
        }
    }

    fn push_word(&mut self, shape: &str, home: bool) {
        if home {
            self.packed.push(HOME);
        }
        self.packed.extend_from_slice(shape.as_bytes());
        self.packed.push(END);
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words: Vec<String> = self.words().map(|word| word.to_string()).collect();
        let is_odd = |program: &&mut String| match Tokens::new(program).next(WordContext::Words) {
            Ok(Some(word)) => check_program(&word, "").is_err(),
            _ => false,
        };
        if let Some(program) = words.first_mut().filter(is_odd) {
            program.insert_str(0, LITERAL_PREFIX);
        }
        match words.last_mut() {
            _ if self.rest => words.push("*".to_owned()),
            // Any one word, which a bare `*` in this place would not mean.
            Some(last) if last == "*" => last.push_str("''"),
            _ => {}
        }
        f.write_str(&words.join(" "))
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pattern({self})")
    }
}

/// One word of a [`Pattern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordPattern<'a> {
    home: bool,
    shape: &'a str,
}

impl<'a> WordPattern<'a> {
    /// Marks a wildcard in a [shape](Self::shape). No real argument can hold it.
    pub const STAR: char = STAR;

    /// The text, with `~` filled in and a [`Self::STAR`] for each unquoted `*`.
    pub fn shape(self, home: &Utf8Path) -> Cow<'a, str> {
        if self.home { format!("{home}{}", self.shape).into() } else { self.shape.into() }
    }
}

impl fmt::Display for WordPattern<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, shape) = match (self.home, self.shape.strip_prefix('/')) {
            (true, Some(below)) => ("~/", below),
            (true, None) => ("~", ""),
            (false, _) if self.shape.is_empty() => ("''", ""),
            (false, _) => ("", self.shape),
        };
        f.write_str(start)?;
        for (index, text) in shape.split(Self::STAR).enumerate() {
            if index > 0 {
                f.write_str("*")?;
            }
            if !text.is_empty() {
                f.write_str(&quote(text, WordContext::Words))?;
            }
        }
        Ok(())
    }
}
