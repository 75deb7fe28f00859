//! The parser's state, and the smallest pieces of syntax: blanks, operators and keywords.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use winnow::Parser as _;
use winnow::combinator::opt;
use winnow::error::EmptyError;
use winnow::stream::{LocatingSlice, Location, Stream};
use winnow::token::{any, take_till, take_while};

use crate::error::{Cause, Error};
use crate::heredoc::PendingHeredoc;
use crate::limits::{MAX_DEPTH, MAX_LENGTH, MAX_WORDS};
use crate::tree::Node;
use crate::word::Word;

pub(crate) type Input<'a> = LocatingSlice<&'a str>;
pub(crate) type Parsed<T = ()> = Result<T, Error>;

/// A line continuation. bash removes it before it looks for tokens, so it may be inside `&&`.
const CONTINUATION: &str = "\\\n";

/// Reads a line. With a `home`, `~` and `$HOME` are filled in; without, they are holes.
pub fn parse(source: &str, home: Option<&str>) -> Result<Vec<Node>, Error> {
    if source.len() > MAX_LENGTH {
        return Err(Error::new(0..0, Cause::TooLong).located(source));
    }
    if let Some(at) = source.find(Word::HOLE) {
        return Err(Error::new(at..at + 1, Cause::Nul).located(source));
    }
    parse_inner(source, home, 0).map_err(|error| error.located(source))
}

/// Reads the [shape](Word::shape) of a script that stands `depth` deep in a line, as `eval`'s does.
///
/// The caller knows where the script came from, and so [locates](Error::located) an error.
pub fn parse_inner(shape: &str, home: Option<&str>, depth: usize) -> Result<Vec<Node>, Error> {
    Parser::new(shape, home, depth).script()
}

/// The state of a recursive descent over one text.
pub(crate) struct Parser<'a> {
    pub source: &'a str,
    pub input: Input<'a>,
    pub home: Option<&'a str>,
    pub depth: usize,
    /// The commands found so far in the innermost group.
    pub nodes: Vec<Node>,
    /// Heredocs whose bodies start after the next newline.
    pub pending: Vec<PendingHeredoc>,
    /// What will end the innermost substitution.
    pub closer: Option<&'static str>,
    /// Where `((` turned out to open two subshells.
    pub not_arithmetic: BTreeSet<usize>,
    /// Whether bash might take an extended pattern for a syntax error, and go on at the next line.
    pub may_resume: OnceCell<bool>,
    /// How many more bytes may be read again.
    pub rereads: usize,
    /// How much of [`MAX_WORDS`] is used up.
    pub words: usize,
}

/// Whether this ends a word that is not quoted.
pub(crate) fn is_metacharacter(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

pub(crate) fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name)
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, home: Option<&'a str>, depth: usize) -> Self {
        Self {
            source,
            input: Input::new(source),
            home,
            depth,
            nodes: Vec::new(),
            pending: Vec::new(),
            closer: None,
            not_arithmetic: BTreeSet::new(),
            may_resume: OnceCell::new(),
            rereads: source.len() * MAX_DEPTH,
            words: 0,
        }
    }

    pub fn offset(&self) -> usize {
        self.input.current_token_start()
    }

    pub fn rest(&self) -> &'a str {
        *self.input
    }

    pub fn peek(&self) -> Option<char> {
        self.input.peek_token()
    }

    pub fn skip(&mut self, bytes: usize) {
        self.input.next_slice(bytes);
    }

    /// Runs a parser that takes nothing unless it matches.
    pub fn lex<T>(&mut self, parser: impl winnow::Parser<Input<'a>, T, EmptyError>) -> Option<T> {
        opt(parser).parse_next(&mut self.input).ok().flatten()
    }

    pub fn next_char(&mut self) -> Option<char> {
        self.lex(any)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.lex(take_while(0.., wanted)).unwrap_or_default()
    }

    pub fn take_line(&mut self) -> &'a str {
        self.lex(take_till(0.., '\n')).unwrap_or_default()
    }

    pub fn continuations(&mut self) {
        while self.lex(CONTINUATION).is_some() {}
    }

    /// Skips blanks and a comment.
    pub fn blanks(&mut self) {
        loop {
            self.take_while(|c| c == ' ' || c == '\t');
            if self.lex(CONTINUATION).is_none() {
                break;
            }
        }
        if self.peek() == Some('#') {
            self.take_line();
        }
    }

    /// Skips blanks, comments and newlines, and reads the heredocs that those start.
    pub fn newlines(&mut self) -> Parsed {
        self.blanks();
        while self.lex('\n').is_some() {
            self.heredoc_bodies()?;
            self.blanks();
        }
        Ok(())
    }

    /// What follows `symbol`, if that comes next.
    fn after(&self, symbol: &str) -> Option<&'a [u8]> {
        symbol.bytes().try_fold(self.rest().as_bytes(), |rest, byte| {
            let mut rest = rest.strip_prefix(&[byte])?;
            while let Some(joined) = rest.strip_prefix(CONTINUATION.as_bytes()) {
                rest = joined;
            }
            Some(rest)
        })
    }

    pub fn next_is(&self, symbol: &str) -> bool {
        self.after(symbol).is_some()
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        self.after(symbol).map(|rest| self.skip(self.rest().len() - rest.len())).is_some()
    }

    pub fn at_keyword(&self, keyword: &str) -> bool {
        self.after(keyword)
            .is_some_and(|rest| rest.first().is_none_or(|&b| is_metacharacter(b.into())))
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword) && self.eat(keyword)
    }

    pub fn at_word(&self) -> bool {
        self.peek().is_some_and(|c| !is_metacharacter(c)) || self.at_process_substitution()
    }

    pub fn at_process_substitution(&self) -> bool {
        self.next_is("<(") || self.next_is(">(")
    }

    /// Takes the `closer` of the construct that `opener` began at `start`.
    pub fn close(&mut self, start: usize, opener: &'static str, closer: &'static str) -> Parsed {
        let is_keyword = closer != ")" && opener != "${";
        if (!is_keyword || self.at_keyword(closer)) && self.eat(closer) {
            return Ok(());
        }
        Err(self.missing(start, opener, closer))
    }

    /// The error for a construct that does not go on with `closer`.
    pub fn missing(&self, start: usize, opener: &'static str, closer: &'static str) -> Error {
        match self.peek() {
            None => unclosed(start, opener, closer),
            Some(_) => self.unexpected(match closer {
                ")" => "`)`",
                "}" => "`}`",
                "]]" => "`]]`",
                "then" => "`then`",
                "fi" => "`fi`",
                "do" => "`do`",
                "done" => "`done`",
                "in" => "`in`",
                _ => "`esac`",
            }),
        }
    }

    /// The error for whatever comes next.
    pub fn unexpected(&self, expected: &'static str) -> Error {
        let first = self.peek();
        let belongs = |&c: &char| {
            if first.is_some_and(is_metacharacter) {
                Some(c) == first
            } else {
                !is_metacharacter(c)
            }
        };
        let found: String = self.rest().chars().take_while(belongs).take(40).collect();
        Error::new(
            self.offset()..self.offset() + found.len(),
            Cause::Unexpected { found, expected },
        )
    }

    pub fn count_word(&mut self) -> Parsed {
        self.words += 1;
        if self.words > MAX_WORDS {
            return Err(Error::new(self.offset()..self.offset(), Cause::TooManyWords));
        }
        Ok(())
    }

    /// Reads something that stands one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::new(self.offset()..self.offset(), Cause::TooDeep));
        }
        self.count_word()?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// The commands that `read` finds, set apart from those found so far.
    pub fn collect(&mut self, read: impl FnOnce(&mut Self) -> Parsed) -> Parsed<Vec<Node>> {
        let first = self.nodes.len();
        read(self)?;
        Ok(self.nodes.split_off(first))
    }

    /// Reads a stretch of the source as if nothing came after it.
    pub fn within<T>(&mut self, span: Range<usize>, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.input, Input::new(&self.source[..span.end]));
        let pending = std::mem::take(&mut self.pending);
        self.skip(span.start);
        let result = read(self);
        (self.input, self.pending) = (outer, pending);
        result
    }
}

pub(crate) fn unclosed(start: usize, opener: &'static str, closer: &'static str) -> Error {
    Error::new(start..start + opener.len(), Cause::Unclosed { opener, closer })
}
