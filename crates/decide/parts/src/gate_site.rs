//! Maps an offset in a nested script, through each level of quoting, to an offset in the line.

use std::borrow::{Borrow, Cow};

use pari_bash::{Error, Quoting, Token, Word};

/// A place in the line where a gate can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GateSite {
    pub offset: usize,
    /// How many backslashes a space needs here, so that the innermost shell sees it unquoted.
    pub backslashes: usize,
}

/// One of a command's words, with the token and script that it comes from.
#[derive(Clone)]
pub(crate) struct Arg<'a> {
    pub word: Cow<'a, Word>,
    token: &'a Token,
    /// How much of the token's value comes before `word`, as `-S` does in `-Sgit`.
    skipped: usize,
    script: Option<&'a Script<'a>>,
}

/// Text that the line hands to a shell.
pub(crate) struct Script<'a> {
    pub text: String,
    /// The words that it is made of, each with its offset in `text`.
    pieces: Vec<(usize, Arg<'a>)>,
    /// Whether words are joined with spaces, so that splitting one of them changes nothing.
    joins: bool,
}

impl<'a> Arg<'a> {
    /// A token of `script`, or of the line itself.
    pub fn new(token: &'a Token, script: Option<&'a Script<'a>>) -> Self {
        Self { word: Cow::Borrowed(&token.word), token, skipped: 0, script }
    }

    pub fn shape(&self) -> &str {
        self.word.shape()
    }

    pub fn is(&self, text: &str) -> bool {
        self.word.literal() == Some(text)
    }

    /// This word without its first `length` bytes.
    pub fn after(&self, length: usize) -> Self {
        let word =
            if length == 0 { self.word.clone() } else { Cow::Owned(self.word.slice(length..)) };
        Self { word, skipped: self.skipped + length, ..*self }
    }

    /// This word with holes for each `placeholder`, one a byte so that its offsets still hold.
    pub fn replacing(&self, placeholder: &str, splits: bool) -> Self {
        if placeholder.is_empty() || !self.shape().contains(placeholder) {
            return self.clone();
        }
        let holes = String::from(Word::HOLE).repeat(placeholder.len());
        let shape = self.shape().replace(placeholder, &holes);
        let word = Word::open(shape, &self.word.to_string(), splits || self.word.splits());
        Self { word: Cow::Owned(word), ..*self }
    }

    /// Whether an outer shell fills in some of this word, which may then be any syntax at all.
    pub fn has_outer_hole(&self) -> bool {
        self.script.is_some_and(|script| script.text[self.token.span.clone()].contains(Word::HOLE))
    }

    /// The place in front of this word.
    pub fn site(&self) -> GateSite {
        trace(self.script, self.token.span.start)
    }

    /// An error that points at this word.
    pub fn error(&self, cause: pari_bash::Cause) -> Error {
        let start = self.site().offset;
        Error::new(start..start, cause)
    }
}

impl Borrow<Word> for Arg<'_> {
    fn borrow(&self) -> &Word {
        &self.word
    }
}

impl<'a> Script<'a> {
    /// One word, after some text that is not in the line.
    pub fn prefixed(prefix: &str, arg: &Arg<'a>) -> Self {
        let text = [prefix, arg.shape()].concat();
        Self { text, pieces: vec![(prefix.len(), arg.clone())], joins: false }
    }

    pub fn new(arg: &Arg<'a>) -> Self {
        Self::prefixed("", arg)
    }

    /// Words with spaces between, as `eval` reads them.
    pub fn joined(args: &[Arg<'a>]) -> Self {
        let mut script = Self { text: String::new(), pieces: Vec::new(), joins: true };
        for arg in args {
            script.pieces.push((script.text.len(), arg.clone()));
            script.text.extend([arg.shape(), " "]);
        }
        script.text.pop();
        script
    }

    /// An error in this script, as an error in the line.
    pub fn relocate(&self, error: Error) -> Error {
        let [start, end] =
            [error.span.start, error.span.end].map(|at| trace(Some(self), at).offset);
        Error::new(start..end, error.cause)
    }
}

fn trace(mut script: Option<&Script<'_>>, offset: usize) -> GateSite {
    let mut site = GateSite { offset, backslashes: 0 };
    while let Some(Script { pieces, joins, .. }) = script {
        let piece = pieces.partition_point(|(start, _)| *start <= site.offset);
        let Some((start, arg)) = pieces[..piece].last() else { break };
        let (offset, quoting) = arg.token.origin(arg.skipped + site.offset - start);
        let backslashes = match quoting {
            Quoting::Strong => site.backslashes,
            Quoting::Bare if !joins => site.backslashes.saturating_mul(2).saturating_add(1),
            Quoting::Bare | Quoting::Weak => site.backslashes.saturating_mul(2),
        };
        site = GateSite { offset, backslashes };
        script = arg.script;
    }
    site
}
