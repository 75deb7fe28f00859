//! A word, with a map from each offset in its value to the offset in the source.

use std::ops::Range;

use crate::word::Word;

/// A word, and where each of its characters was written.
#[derive(Clone, Debug)]
pub struct Token {
    /// Its value.
    pub word: Word,
    /// Its source.
    pub span: Range<usize>,
    marks: Vec<Mark>,
}

/// What a space and a backslash mean at some place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// Both must be escaped.
    Bare,
    /// A backslash must be escaped: double quotes, `$' '`, backticks, an unquoted heredoc.
    Weak,
    /// Both are text: single quotes, a quoted heredoc.
    Strong,
}

/// A point of the offset map. Up to the next mark, value and source advance byte for byte.
#[derive(Clone, Copy, Debug)]
struct Mark {
    value: usize,
    source: usize,
    quoting: Quoting,
}

impl Token {
    /// Where the character at `offset` of the word's shape was written, and in which quotes.
    pub fn origin(&self, offset: usize) -> (usize, Quoting) {
        origin(&self.marks, self.span.start, offset)
    }

    /// A word with no quotes, escapes or expansions.
    pub(crate) fn bare(text: &str, start: usize) -> Self {
        Self { word: text.into(), span: start..start + text.len(), marks: Vec::new() }
    }
}

fn origin(marks: &[Mark], start: usize, offset: usize) -> (usize, Quoting) {
    match marks[..marks.partition_point(|mark| mark.value <= offset)].last() {
        Some(mark) => (mark.source + offset - mark.value, mark.quoting),
        None => (start + offset, Quoting::Bare),
    }
}

/// Builds a token while its word is being read.
#[derive(Default)]
pub(crate) struct TokenBuilder {
    start: usize,
    shape: String,
    marks: Vec<Mark>,
    is_open: bool,
    splits: bool,
}

impl TokenBuilder {
    pub fn new(start: usize) -> Self {
        Self { start, ..Self::default() }
    }

    pub fn shape(&self) -> &str {
        &self.shape
    }

    /// Adds text that was written at `source`.
    pub fn text(&mut self, text: &str, source: usize, quoting: Quoting) {
        // A hole from an outer shell is read as syntax here, so it may end the quotes around it.
        if text.contains(Word::HOLE) {
            (self.is_open, self.splits) = (true, true);
        }
        self.mark(source, quoting);
        self.shape.push_str(text);
    }

    /// Adds a character that was written at `source`, perhaps as an escape.
    pub fn char(&mut self, c: char, source: usize, quoting: Quoting) {
        self.text(c.encode_utf8(&mut [0; 4]), source, quoting);
    }

    pub fn hole(&mut self, source: usize, quoting: Quoting, splits: bool) {
        self.mark(source, quoting);
        self.shape.push(Word::HOLE);
        self.is_open = true;
        self.splits |= splits;
    }

    /// Turns all from `offset` on into one hole, as the end of `[a-z]` or `{a,b}` does.
    pub fn collapse(&mut self, offset: usize) {
        self.marks.truncate(self.marks.partition_point(|mark| mark.value <= offset));
        self.shape.truncate(offset);
        self.shape.push(Word::HOLE);
        (self.is_open, self.splits) = (true, true);
    }

    /// Adds the first `length` bytes of another token of the same source.
    pub fn append(&mut self, token: &Token, length: usize) {
        let base = self.shape.len();
        let marks = token.marks.iter().take_while(|mark| mark.value < length);
        self.marks.extend(marks.map(|mark| Mark { value: base + mark.value, ..*mark }));
        self.shape.push_str(&token.word.shape()[..length]);
    }

    pub fn finish(self, source: &str, end: usize) -> Token {
        let span = self.start..end;
        let word = if self.is_open {
            Word::open(self.shape, &source[span.clone()], self.splits)
        } else {
            self.shape.into()
        };
        Token { word, span, marks: self.marks }
    }

    fn mark(&mut self, source: usize, quoting: Quoting) {
        let value = self.shape.len();
        let last = &self.marks[self.marks.len().saturating_sub(1)..];
        if origin(last, self.start, value) != (source, quoting) {
            self.marks.push(Mark { value, source, quoting });
        }
    }
}
