//! Reads settings that nest in brackets: JSON, TOML and Terraform's variable files.
//!
//! All three are strings, bare words and brackets, in which a name is whatever a `:` or `=` follows.

use std::ops::Range;

use super::syntax::{NotUnderstood, Syntax, closing_quote, line_end, read_comment};
use crate::names::is_one_of;
use crate::scan::{is_word, run};
use crate::span::Spans;
use crate::value::Name;

/// Adds the secrets of the text, from `start` on, to `spans`.
pub(super) fn read(
    spans: &mut Spans<'_>,
    start: usize,
    syntax: Syntax,
) -> Result<(), NotUnderstood> {
    let text = spans.text;
    let mut reader =
        Reader { spans, text, syntax, section: Name::default(), open: Vec::new(), name: None };
    let mut position = start;
    while position < text.len() {
        position = reader.token(position).ok_or_else(|| NotUnderstood::at(text, position))?;
    }
    if reader.open.is_empty() { Ok(()) } else { Err(NotUnderstood::at(text, text.len())) }
}

struct Reader<'s, 'a> {
    spans: &'s mut Spans<'a>,
    text: &'a [u8],
    syntax: Syntax,
    /// TOML's latest `[table]`.
    section: Name<'a>,
    /// The names of the open brackets, outermost first.
    open: Vec<Name<'a>>,
    /// The name that the next value stands under, if it has one of its own.
    name: Option<Name<'a>>,
}

impl<'a> Reader<'_, 'a> {
    /// Reads the token at `start`, and returns its end.
    fn token(&mut self, start: usize) -> Option<usize> {
        let text = self.text;
        let is_top_level = self.open.is_empty() && self.name.is_none();
        match &text[start..] {
            [b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' | b'=', ..] => Some(start + 1),
            [b'#', ..] | [b'/', b'/', ..] => {
                let end = line_end(text, start);
                read_comment(self.spans, start..end);
                Some(end)
            }
            [b'/', b'*', rest @ ..] => {
                let end = start + 2 + memchr::memmem::find(rest, b"*/")?;
                self.spans.prose(start + 2..end);
                Some(end + 2)
            }
            [b'[', ..] if is_top_level && self.syntax == Syntax::Toml => {
                let end = line_end(text, start);
                let header = &text[start..start + run(&text[start..end], |byte| byte != b']')];
                self.section = Name::in_file(header, Name::default());
                self.spans.prose(start..end);
                Some(end)
            }
            [b'{' | b'[', ..] => {
                let name = self.take_name();
                self.open.push(name);
                Some(start + 1)
            }
            [b'}' | b']', ..] => {
                self.name = None;
                self.open.pop().map(|_| start + 1)
            }
            rest @ [quote @ (b'"' | b'\''), ..] => {
                let length = if rest.starts_with(&[*quote; 3]) { 3 } else { 1 };
                let close = closing_quote(text, start + length, &rest[..length])?;
                self.word(start + length..close, close + length, Some(*quote))
            }
            rest => {
                let end = start + run(rest, |byte| is_word(byte) || byte == b'+');
                if end == start { None } else { self.word(start..end, end, None) }
            }
        }
    }

    /// Reads a name or a value whose text is at `content` and whose token ends at `end`.
    fn word(&mut self, content: Range<usize>, end: usize, quote: Option<u8>) -> Option<usize> {
        let text = &self.text[content.clone()];
        let next = self.text[end..].trim_ascii_start().first();
        let is_dotted_name = quote.is_none() && text.ends_with(b".") || next == Some(&b'.');
        if matches!(next, Some(b':' | b'=')) || is_dotted_name {
            self.spans.name(content);
            self.name = Some(Name::in_file(text, self.table()));
            return Some(end);
        }
        let name = self.take_name();
        if quote.is_some() || text.iter().all(u8::is_ascii_digit) {
            self.spans.setting(name, content, quote);
        } else if !is_bare_value(text) {
            return None;
        }
        // In a list of arguments, an option names the value after it: `["--token", "x"]`.
        if text.starts_with(b"-") && !text.contains(&b'=') && !self.open.is_empty() {
            self.name = Some(Name::in_file(text, self.table()));
        }
        Some(end)
    }

    fn table(&self) -> Name<'a> {
        self.open.last().copied().unwrap_or(self.section)
    }

    fn take_name(&mut self) -> Name<'a> {
        self.name.take().unwrap_or(self.table())
    }
}

/// Whether an unquoted word is a keyword, a number or part of a date.
fn is_bare_value(text: &[u8]) -> bool {
    is_one_of(text, &["true", "false", "null", "inf", "nan"])
        || text.iter().all(|byte| byte.is_ascii_digit() || b"+-._eETZ".contains(byte))
}
