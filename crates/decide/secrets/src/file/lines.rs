//! Reads settings that stand one to a line: dotenv, shell, INI and YAML.

use std::ops::Range;

use super::syntax::{NotUnderstood, Syntax, closing_quote, line_end, read_comment, trim};
use crate::harmless::has_random_run;
use crate::scan::{is_space, is_word, run};
use crate::span::Spans;
use crate::value::Name;

/// What may stand before an assignment in a dotenv file or a script.
const KEYWORDS: &[&str] = &["export", "readonly", "local", "set"];

/// Adds the secrets of the text, from `start` on, to `spans`.
pub(super) fn read(
    spans: &mut Spans<'_>,
    start: usize,
    syntax: Syntax,
) -> Result<(), NotUnderstood> {
    let text = spans.text;
    let mut reader = Reader { spans, text, syntax, section: Name::default(), parents: Vec::new() };
    let mut position = start;
    while position < text.len() {
        let line = trim(text, position..line_end(text, position));
        let end = if line.is_empty() {
            line.end
        } else {
            reader
                .line(line.clone(), line.start - position)
                .ok_or_else(|| NotUnderstood::at(text, position))?
        };
        position = line_end(text, end) + 1;
    }
    Ok(())
}

struct Reader<'s, 'a> {
    spans: &'s mut Spans<'a>,
    text: &'a [u8],
    syntax: Syntax,
    /// The latest `[section]`.
    section: Name<'a>,
    /// The settings that the current line is indented below, outermost first.
    parents: Vec<Parent<'a>>,
}

struct Parent<'a> {
    name: Name<'a>,
    indent: usize,
    /// Whether the lines below it continue its value, and hold no settings of their own.
    holds_text: bool,
}

impl<'a> Reader<'_, 'a> {
    /// Reads what starts on a line that is not blank, and returns a position in its last line.
    fn line(&mut self, line: Range<usize>, indent: usize) -> Option<usize> {
        let text = &self.text[line.clone()];
        let is_list_item = self.syntax == Syntax::Yaml && text.starts_with(b"- ");
        // A YAML list may stand at its parent's own indentation.
        let indent = indent + usize::from(is_list_item);
        while self.parents.pop_if(|parent| parent.indent >= indent).is_some() {}
        if let Some(parent) = self.parents.last().filter(|parent| parent.holds_text) {
            self.spans.value(parent.name, line.clone(), None);
            return Some(line.end);
        }
        match (self.syntax, text) {
            (_, [b'#', ..])
            | (Syntax::Ini | Syntax::Dotenv, [b';', ..])
            | (Syntax::Dotenv, [b'/', b'/', ..]) => {
                read_comment(self.spans, line.clone());
            }
            (Syntax::Ini | Syntax::Dotenv, [b'[', name @ .., b']']) => {
                self.section = Name::in_file(name, Name::default());
                self.spans.prose(line.clone());
            }
            (Syntax::Yaml, b"---" | b"...") => {}
            _ if is_list_item => {
                return self.setting(trim(self.text, line.start + 1..line.end), indent);
            }
            _ => return self.setting(line, indent),
        }
        Some(line.end)
    }

    fn setting(&mut self, line: Range<usize>, indent: usize) -> Option<usize> {
        let table = self.parents.last().map_or(self.section, |parent| parent.name);
        let Some((key, value_start)) = self.split(line.clone()) else {
            return self.without_name(table, line);
        };
        self.spans.name(key.clone());
        // npm puts a registry or a scope before the name: `//host/:_authToken`.
        let mut name = Name::in_file(self.text[key].rsplit(|&byte| byte == b':').next()?, table);
        name.is_variable |= matches!(self.syntax, Syntax::Dotenv | Syntax::Shell);
        let value = trim(self.text, value_start..line.end);
        let is_block = self.syntax == Syntax::Yaml
            && matches!(self.text[value.clone()], [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']);
        match self.syntax {
            Syntax::Yaml => self.parents.push(Parent { name, indent, holds_text: is_block }),
            Syntax::Ini if value.is_empty() => {
                self.parents.push(Parent { name, indent, holds_text: true });
            }
            _ => {}
        }
        if is_block { Some(line.end) } else { self.value(name, value) }
    }

    /// The name that a line sets, and where its value starts.
    fn split(&self, line: Range<usize>) -> Option<(Range<usize>, usize)> {
        let text = &self.text[line.clone()];
        let sign = match self.syntax {
            Syntax::Ini => memchr::memchr(b'=', text).or_else(|| colon(text))?,
            Syntax::Yaml => colon(text)?,
            _ => {
                let word = &text[..run(text, is_word)];
                let after_blanks = word.len() + run(&text[word.len()..], is_space);
                if KEYWORDS.iter().any(|it| it.as_bytes() == word) && after_blanks > word.len() {
                    return self.split_plain(line.start + after_blanks..line.end);
                }
                return self.split_plain(line);
            }
        };
        Some((trim(self.text, line.start..line.start + sign), line.start + sign + 1))
    }

    /// [`Self::split`] for a name of one word.
    fn split_plain(&self, line: Range<usize>) -> Option<(Range<usize>, usize)> {
        let text = &self.text[line.clone()];
        let length = run(text, is_word);
        let sign = length + run(&text[length..], is_space);
        let is_sign = text.get(sign) == Some(&b'=') || colon(text) == Some(sign);
        (length > 0 && is_sign).then_some((line.start..line.start + length, line.start + sign + 1))
    }

    /// Reads a line that sets nothing.
    fn without_name(&mut self, table: Name<'a>, line: Range<usize>) -> Option<usize> {
        let text = &self.text[line.clone()];
        match self.syntax {
            Syntax::Shell => self.spans.prose(line.clone()),
            Syntax::Yaml => return self.value(table, line),
            Syntax::Ini => self.spans.value(table, line.clone(), None),
            _ => {
                // Docker takes a bare name's value from the environment.
                let name = text.strip_prefix(b"export ").unwrap_or(text);
                let is_name = |byte: &u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_');
                if !name.iter().all(is_name) || has_random_run(name, 1) {
                    return None;
                }
            }
        }
        Some(line.end)
    }

    /// Reads a value from the rest of its first line, and returns a position in its last line.
    fn value(&mut self, name: Name<'a>, rest: Range<usize>) -> Option<usize> {
        let text = self.text;
        let mut end = rest.end;
        match &text[rest.clone()] {
            [quote @ (b'"' | b'\'' | b'`'), ..] => {
                let close = closing_quote(text, rest.start + 1, &[*quote])?;
                let after = trim(text, close + 1..line_end(text, close));
                if matches!(text[after.clone()], [] | [b'#', ..] | [b';']) {
                    self.spans.setting(name, rest.start + 1..close, Some(*quote));
                    read_comment(self.spans, after);
                    return Some(close);
                }
                // More follows the quote, as in `'it'\''s'`, so all of it is one bare value.
                end = after.end;
            }
            value if value.starts_with(b"-----BEGIN") => {
                let last_line = memchr::memmem::find(&text[rest.start..], b"-----END")?;
                end = line_end(text, rest.start + last_line);
            }
            value => {
                let comment =
                    (1..value.len()).find(|&at| value[at] == b'#' && is_space(value[at - 1]));
                let is_all_comment = value.starts_with(b"# ") && is_space(text[rest.start - 1]);
                if let Some(length) = if is_all_comment { Some(0) } else { comment } {
                    read_comment(self.spans, rest.start + length..rest.end);
                    end = rest.start + length;
                }
            }
        }
        while end > rest.start && text[end - 1] == b'\\' && end < text.len() {
            let newline = if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
            end = line_end(text, end + newline);
        }
        self.spans.setting(name, trim(text, rest.start..end), None);
        Some(end)
    }
}

/// The position of the colon in `name: value`, which a blank or the line's end follows.
fn colon(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b':', text).find(|&at| text.get(at + 1).is_none_or(|&next| is_space(next)))
}
