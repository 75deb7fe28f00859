//! What the readers of settings files share.

use std::ops::Range;

use crate::scan::{is_word, run};
use crate::span::Spans;
use crate::value::Name;

/// The syntax of a settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `NAME=value` lines, with `export`, quotes and values of several lines.
    Dotenv,
    /// The same, among other lines of shell.
    Shell,
    /// `name = value` lines under `[sections]`, as in `.npmrc`.
    Ini,
    /// `name: value` lines, nested by indentation.
    Yaml,
    /// JSON, with comments.
    Json,
    /// TOML, and Terraform's variable files.
    Toml,
    /// Code in any language, and other text whose strings are quoted. It is only searched.
    Code,
    /// Any text whose values need no quotes. It is only searched too.
    Text,
}

/// A place in a settings file that its syntax does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not a setting")]
pub struct NotUnderstood {
    /// Counted from 1.
    pub line: usize,
}

impl NotUnderstood {
    pub(super) fn at(text: &[u8], position: usize) -> Self {
        Self { line: memchr::memchr_iter(b'\n', &text[..position]).count() + 1 }
    }
}

/// The end of the line that `position` is in, before its LF or CR.
pub(super) fn line_end(text: &[u8], position: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[position..]).map_or(text.len(), |length| position + length)
}

/// Where the `quotes` are that close a string whose content begins at `start`.
pub(super) fn closing_quote(text: &[u8], start: usize, quotes: &[u8]) -> Option<usize> {
    let mut position = start;
    while position < text.len() {
        if text[position..].starts_with(quotes) {
            return Some(position);
        }
        position += if text[position] == b'\\' && quotes[0] == b'"' { 2 } else { 1 };
    }
    None
}

/// `range` without the blanks at its ends.
pub(super) fn trim(text: &[u8], range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_ascii_start().len();
    start..start + text[range].trim_ascii().len()
}

/// Reads a comment, which is often a setting that was commented out.
pub(super) fn read_comment(spans: &mut Spans<'_>, comment: Range<usize>) {
    let text = &spans.text[..comment.end];
    let mut start =
        comment.start + run(&text[comment.start..], |byte| b"#;/* \t\"".contains(&byte));
    if text[start..].starts_with(b"export ") {
        start += "export ".len();
    }
    let name_end = start + run(&text[start..], is_word);
    let name = Name::in_file(&text[start..name_end], Name::default());
    let sign = name_end + run(&text[name_end..], |byte| b" \t\"".contains(&byte));
    if !name.is_secret || text.get(sign) != Some(&b'=') {
        spans.prose(start..comment.end);
        return;
    }
    spans.name(start..name_end);
    let value = trim(text, sign + 1..comment.end);
    match text[value.clone()] {
        [open @ (b'"' | b'\''), .., close] if open == close => {
            spans.value(name, value.start + 1..value.end - 1, Some(open));
        }
        _ => spans.value(name, value, None),
    }
}
