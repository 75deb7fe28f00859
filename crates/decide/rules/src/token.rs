//! Words as a shell quotes them, read and written.

use std::borrow::Cow;
use std::ops::Range;

use winnow::combinator::{alt, dispatch, empty, fail};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::stream::Stream;
use winnow::token::{any, take_till};

use crate::error::LineError;
use crate::unreadable::{self, is_operator};

/// Marks an unquoted `*` in a word's shape. No real argument can hold it.
pub(crate) const STAR: char = '\0';

type Parsed<T> = Result<T, EmptyError>;

/// Where a word stands. A comma ends it only among grants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WordContext {
    Words,
    Grants,
}

impl WordContext {
    fn separates(self, byte: u8) -> bool {
        byte == b' ' || byte == b'\t' || (byte == b',' && self == Self::Grants)
    }
}

/// The bytes that stand for themselves wherever they are in a word.
const PLAIN: [bool; 256] = {
    let mut plain = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        plain[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'-'..=b':' | b'_' | b'~');
        byte += 1;
    }
    plain
};

/// One word of a line.
pub(crate) struct Token<'a> {
    /// As it is written.
    pub source: &'a str,
    /// After quote removal, with a [`STAR`] for each unquoted `*`.
    pub shape: Cow<'a, str>,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.source.len()
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.source.eq_ignore_ascii_case(keyword)
    }

    /// Whether it has only [`PLAIN`] bytes, or is a lone `*`.
    pub fn is_plain(&self) -> bool {
        matches!(self.shape, Cow::Borrowed(_))
    }

    /// As it is written, with one `'` for each stretch that is quoted or escaped.
    pub fn unquoted(&self) -> String {
        let mut rest = self.source;
        let mut shape = String::new();
        let next = || {
            let first = rest.chars().next()?;
            let length = rest.len();
            piece(&mut rest, &mut shape).ok()?;
            Some(if length - rest.len() == first.len_utf8() { first } else { '\'' })
        };
        std::iter::from_fn(next).collect()
    }

    /// After quote removal alone. Hosts and paths read their own wildcards, quoted or not.
    pub fn text(&self) -> Cow<'_, str> {
        if self.shape.contains(STAR) {
            self.shape.replace(STAR, "*").into()
        } else {
            Cow::Borrowed(&self.shape)
        }
    }
}

/// The words of one line, up to its comment.
pub(crate) struct Tokens<'a> {
    pub line: &'a str,
    pub rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { line, rest: line }
    }

    pub fn offset(&self) -> usize {
        self.line.len() - self.rest.len()
    }

    #[inline(always)]
    pub fn next(&mut self, context: WordContext) -> Result<Option<Token<'a>>, LineError> {
        self.take_while(|byte| context.separates(byte));
        let start = self.offset();
        let shape = match self.rest.as_bytes() {
            [] => return Ok(None),
            [b'#', ..] => return self.comment().map(|()| None),
            [b'-', b'>', ..] => self.skip(2, "->"),
            [b'*'] | [b'*', b' ', ..] => self.skip(1, "\0"),
            // Nearly every word is plain, and is borrowed after one look at each byte.
            _ => match self.take_while(|byte| PLAIN[usize::from(byte)]) {
                plain if self.is_at_end_of_word(context) => Cow::Borrowed(plain),
                plain => self.unquote(plain, context)?.into(),
            },
        };
        Ok(Some(Token { source: &self.line[start..self.offset()], shape, start }))
    }

    fn is_at_end_of_word(&self, context: WordContext) -> bool {
        self.rest.bytes().next().is_none_or(|byte| context.separates(byte))
    }

    /// Skips a comment, and refuses a lone carriage return in it.
    /// An editor may show what follows a lone carriage return as a rule of its own.
    fn comment(&mut self) -> Result<(), LineError> {
        self.take_while(|byte| byte != b'\r' && byte != b'\n');
        match self.rest.trim_end() {
            "" => Ok(()),
            _ => Err(unreadable::error(self.line, self.offset())),
        }
    }

    #[cold]
    fn unquote(&mut self, plain: &str, context: WordContext) -> Result<String, LineError> {
        let mut shape = plain.to_owned();
        while !self.is_at_end_of_word(context) {
            let start = self.offset();
            piece(&mut self.rest, &mut shape).map_err(|_| unreadable::error(self.line, start))?;
        }
        Ok(shape)
    }

    /// Takes the leading bytes that are `wanted`.
    /// `wanted` must treat all bytes beyond ASCII alike, so that no character is cut in two.
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let end = self.rest.bytes().position(|byte| !wanted(byte)).unwrap_or(self.rest.len());
        self.rest.next_slice(end)
    }

    fn skip(&mut self, bytes: usize, shape: &'a str) -> Cow<'a, str> {
        self.rest = &self.rest[bytes..];
        Cow::Borrowed(shape)
    }
}

fn piece(input: &mut &str, shape: &mut String) -> Parsed<()> {
    match input.as_bytes() {
        [b'\'', ..] => quoted(input, "'", '\'', shape, |input| any.parse_next(input)),
        [b'"', ..] => quoted(input, "\"", '"', shape, in_double_quotes),
        [b'$', b'\'', ..] => quoted(input, "$'", '\'', shape, in_dollar_quotes),
        _ => unquoted(input).map(|c| shape.push(c)),
    }
}

fn quoted(
    input: &mut &str,
    mut open: &'static str,
    close: char,
    shape: &mut String,
    mut character: impl FnMut(&mut &str) -> Parsed<char>,
) -> Parsed<()> {
    open.parse_next(input).map_err(|error: EmptyError| error)?;
    while !input.starts_with(close) {
        if input.starts_with(['\0', '\n', '\r']) {
            return Err(EmptyError);
        }
        shape.push(character(input)?);
    }
    any.void().parse_next(input)
}

fn unquoted(input: &mut &str) -> Parsed<char> {
    dispatch! { any;
        '*' => empty.value(STAR),
        '\\' => any.verify(|&c: &char| !c.is_control()),
        '$' => plain_dollar,
        c if is_bare(c) => empty.value(c),
        _ => fail,
    }
    .parse_next(input)
}

fn in_double_quotes(input: &mut &str) -> Parsed<char> {
    dispatch! { any;
        '\\' => alt(('"', '\\', '$', '`', empty.value('\\'))),
        '$' => plain_dollar,
        '`' => fail,
        c => empty.value(c),
    }
    .parse_next(input)
}

fn in_dollar_quotes(input: &mut &str) -> Parsed<char> {
    let code = |digits: usize| {
        take_till(1..=digits, |c: char| !c.is_ascii_hexdigit())
            .verify_map(|hex| u32::from_str_radix(hex, 16).ok().and_then(char::from_u32))
            .verify(|&c: &char| c != '\0')
    };
    let mut escape = dispatch! { any;
        'n' => empty.value('\n'),
        'r' => empty.value('\r'),
        't' => empty.value('\t'),
        'x' => code(2).verify(char::is_ascii),
        'u' => code(4),
        c @ ('\\' | '\'' | '"') => empty.value(c),
        _ => fail,
    };
    any.parse_next(input).and_then(|c| if c == '\\' { escape.parse_next(input) } else { Ok(c) })
}

/// A `$` that a shell would leave alone.
fn plain_dollar(input: &mut &str) -> Parsed<char> {
    let expands = input.starts_with(|c: char| c.is_ascii_alphanumeric() || "_{(@".contains(c));
    if expands { Err(EmptyError) } else { Ok('$') }
}

fn is_bare(c: char) -> bool {
    let syntax = matches!(c, ' ' | '\'' | '"' | '\\' | '$' | '*' | '“' | '”' | '‘' | '’');
    !(syntax || is_operator(c) || is_invisible(c))
}

/// What a word processor makes of `-` and `--`.
pub(crate) fn is_dash(c: char) -> bool {
    matches!(c, '\u{2010}'..='\u{2015}' | '\u{2212}')
}

/// Whether a reader could overlook this character, or a terminal obey it.
fn is_invisible(c: char) -> bool {
    let formats = matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    c.is_control() || formats || (c.is_whitespace() && c != ' ')
}

/// `text` as one word on one line. Among grants, `*` and `~` keep their meaning.
pub(crate) fn quote(text: &str, context: WordContext) -> Cow<'_, str> {
    let bare = match context {
        WordContext::Words => {
            !text.starts_with('~') && text.chars().all(|c| is_bare(c) && !is_dash(c))
        }
        WordContext::Grants => {
            text.chars().all(|c| c == '*' || (is_bare(c) && !"?[{!".contains(c)))
        }
    };
    if bare && !text.is_empty() && !text.starts_with('#') && !text.contains(',') {
        return text.into();
    }
    if !text.contains(|c| c == '\'' || is_invisible(c)) {
        return format!("'{text}'").into();
    }
    let escape = |c: char| match c {
        '\n' | '\r' | '\t' | '\\' | '\'' => c.escape_default().to_string(),
        _ if is_invisible(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("$'{}'", text.chars().map(escape).collect::<String>()).into()
}
