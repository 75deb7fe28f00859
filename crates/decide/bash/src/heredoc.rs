//! Heredocs, whose bodies follow the line that names them.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::parser::{Parsed, Parser, is_metacharacter};
use crate::token::{Quoting, TokenBuilder};
use crate::tree::{Heredoc, Target};

/// A heredoc whose body is still to come.
pub(crate) struct PendingHeredoc {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Heredoc>>,
}

impl PendingHeredoc {
    fn indent(&self, line: &str) -> usize {
        if self.strips_tabs { line.len() - line.trim_start_matches('\t').len() } else { 0 }
    }
}

impl Parser<'_> {
    /// Reads a delimiter, which loses its quotes but is not expanded.
    pub fn heredoc(&mut self, strips_tabs: bool) -> Parsed<Target> {
        let start = self.offset();
        let mut delimiter = TokenBuilder::new(start);
        let mut is_quoted = false;
        while let Some(c) = self.peek().filter(|&c| !is_metacharacter(c)) {
            let at = self.offset();
            if self.next_is("$(") || self.next_is("${") || self.next_is("$[") || c == '`' {
                return Err(self.unexpected("a plain delimiter, such as `EOF`,"));
            } else if self.eat("$'") {
                self.ansi_quoted(&mut delimiter, at)?;
            } else if self.eat("$\"") || self.eat("\"") {
                self.escaped_until('"', "$`\\\"", &mut delimiter, at, "\"")?;
            } else if c == '\'' {
                self.single_quoted(&mut delimiter)?;
            } else if self.lex("\\\n").is_some() {
                continue;
            } else if c == '\\' {
                self.escaped(&mut delimiter);
            } else {
                self.skip(c.len_utf8());
                delimiter.char(c, at, Quoting::Bare);
                continue;
            }
            is_quoted = true;
        }
        if self.offset() == start {
            return Err(self.unexpected("a delimiter"));
        }
        let delimiter = delimiter.shape().to_owned();
        let body = Rc::default();
        self.pending.push(PendingHeredoc {
            delimiter,
            is_quoted,
            strips_tabs,
            body: Rc::clone(&body),
        });
        Ok(Target::Heredoc(body))
    }

    /// Reads the bodies that start here, after a newline.
    pub fn heredoc_bodies(&mut self) -> Parsed {
        for pending in std::mem::take(&mut self.pending) {
            let span = self.body_span(&pending);
            let mut text = TokenBuilder::new(span.start);
            let substitutions = self.within(span.clone(), |parser| {
                parser.collect(|parser| parser.body_text(&pending, &mut text))
            })?;
            let text = text.finish(self.source, span.end);
            pending.body.get_or_init(|| Heredoc { text, substitutions });
        }
        Ok(())
    }

    /// Moves past a body and its delimiter. As in bash, the end of the input ends it too.
    fn body_span(&mut self, pending: &PendingHeredoc) -> Range<usize> {
        let start = self.offset();
        while self.peek().is_some() {
            let before = self.input;
            let end = self.offset();
            let mut line = self.take_line();
            if !pending.is_quoted {
                while line.bytes().rev().take_while(|&b| b == b'\\').count() % 2 == 1
                    && self.lex('\n').is_some()
                {
                    line = self.take_line();
                }
            }
            let written = &self.source[end..self.offset()];
            let joined;
            let line = if written.len() > line.len() {
                joined = written.replace("\\\n", "");
                &joined
            } else {
                written
            };
            let indent = pending.indent(line);
            self.lex('\n');
            match line[indent..].strip_prefix(&pending.delimiter) {
                _ if line == pending.delimiter => return start..end,
                Some("") => return start..end,
                // The last line may hold the `)` of a substitution too.
                Some(rest)
                    if self.closer == Some(")")
                        && line.len() == written.len()
                        && rest.contains(')') =>
                {
                    self.input = before;
                    self.skip(indent + pending.delimiter.len());
                    return start..end;
                }
                _ => {}
            }
        }
        start..self.offset()
    }

    fn body_text(&mut self, pending: &PendingHeredoc, text: &mut TokenBuilder) -> Parsed {
        while self.peek().is_some() {
            self.skip(pending.indent(self.rest()));
            if pending.is_quoted {
                let at = self.offset();
                text.text(self.take_line(), at, Quoting::Strong);
            } else {
                self.expanding_until('\n', text)?;
            }
            if self.lex('\n').is_some() {
                text.char('\n', self.offset() - 1, Quoting::Weak);
            }
        }
        Ok(())
    }
}
