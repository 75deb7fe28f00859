//! Expansions: variables, arithmetic, and the substitutions that run commands.

use crate::error::{Cause, Error};
use crate::parser::{Parsed, Parser, is_name, unclosed};
use crate::token::{Quoting, Token, TokenBuilder};
use crate::tree::{Node, Scope};

impl Parser<'_> {
    /// Whatever a `$` or a backtick starts. If it `splits`, its value may become several words.
    pub fn expansion(
        &mut self,
        builder: &mut TokenBuilder,
        quoting: Quoting,
        splits: bool,
    ) -> Parsed {
        let at = self.offset();
        if !self.eat("$") {
            return self.backticks(builder, quoting, splits, quoting == Quoting::Weak);
        }
        match self.peek() {
            Some('\'') if quoting == Quoting::Bare => {
                self.skip(1);
                self.ansi_quoted(builder, at)?;
            }
            Some('"') if quoting == Quoting::Bare => self.double_quoted(builder)?,
            Some('(') if self.arithmetic()? => builder.hole(at, quoting, false),
            Some('(') => {
                self.eat("(");
                self.substitution(at, "$(", ")")?;
                match self.nodes.last().and_then(printed_heredoc).filter(|_| !splits) {
                    Some(text) => {
                        builder.append(text, text.word.shape().trim_end_matches('\n').len())
                    }
                    None => builder.hole(at, quoting, splits),
                }
            }
            Some('[') => {
                self.enclosed("[", "]", Quoting::Weak)?;
                builder.hole(at, quoting, false);
            }
            // Since bash 5.3, a substitution with no subshell.
            Some('{') if ["{ ", "{\t", "{\n", "{|"].iter().any(|opener| self.eat(opener)) => {
                self.substitution(at, "${", "}")?;
                builder.hole(at, quoting, splits);
            }
            Some('{') => {
                let start = self.offset();
                self.enclosed("${", "}", quoting)?;
                self.check_variable(start)?;
                self.variable(
                    &self.source[start + 1..self.offset() - 1],
                    builder,
                    at,
                    quoting,
                    splits,
                );
            }
            Some(c) if c.is_ascii_digit() || "@*#?-$!".contains(c) => {
                self.skip(1);
                self.variable(c.encode_utf8(&mut [0; 4]), builder, at, quoting, splits);
            }
            Some(c) if is_name(c) => {
                let start = self.offset();
                while !self.take_while(is_name).is_empty() {
                    self.continuations();
                }
                self.variable(&self.source[start..self.offset()], builder, at, quoting, splits);
            }
            _ => builder.char('$', at, quoting),
        }
        Ok(())
    }

    fn variable(
        &self,
        name: &str,
        builder: &mut TokenBuilder,
        at: usize,
        quoting: Quoting,
        splits: bool,
    ) {
        let stays_whole = |home: &&str| !splits || !home.contains([' ', '\t', '\n', '*', '?', '[']);
        match (name, self.home.filter(stays_whole)) {
            ("HOME", Some(home)) => builder.text(home, at, quoting),
            ("#" | "?" | "$", _) => builder.hole(at, quoting, false),
            _ => builder.hole(at, quoting, splits || name.contains('@') || name.starts_with('!')),
        }
    }

    /// `<( )` or `>( )`.
    pub fn process(&mut self, builder: &mut TokenBuilder) -> Parsed {
        let at = self.offset();
        let opener = if self.next_is("<") { "<(" } else { ">(" };
        self.eat(opener);
        builder.text("/dev/fd/", at, Quoting::Bare);
        builder.hole(at, Quoting::Bare, false);
        self.substitution(at, opener, ")")
    }

    /// The rest of a substitution that began at `start`.
    fn substitution(&mut self, start: usize, opener: &'static str, closer: &'static str) -> Parsed {
        let outer = std::mem::take(&mut self.pending);
        let outer_closer = self.closer.replace(closer);
        let read = self.nested(|parser| parser.group(Scope::Subshell, Self::list));
        self.closer = outer_closer;
        let unfinished = std::mem::replace(&mut self.pending, outer);
        self.pending.extend(unfinished);
        read?;
        self.close(start, opener, closer)
    }

    /// bash removes one level of escapes from the text in backticks, and only then reads it.
    pub fn backticks(
        &mut self,
        builder: &mut TokenBuilder,
        quoting: Quoting,
        splits: bool,
        in_double_quotes: bool,
    ) -> Parsed {
        let start = self.offset();
        self.skip(1);
        let mut text = TokenBuilder::new(self.offset());
        let escapable = if in_double_quotes { "$`\\\"" } else { "$`\\" };
        self.escaped_until('`', escapable, &mut text, start, "`")?;
        let text = text.finish(self.source, self.offset() - 1);

        builder.hole(start, quoting, splits);
        self.reread(text, |inner| inner.script())
    }

    /// Finds the commands in the value of `text`.
    fn reread(&mut self, text: Token, read: fn(&mut Parser<'_>) -> Parsed<Vec<Node>>) -> Parsed {
        self.count_word()?;
        let mut inner = Parser::new(text.word.shape(), self.home, self.depth + 1);
        (inner.rereads, inner.words) = (self.rereads, self.words);
        let body = read(&mut inner);
        (self.rereads, self.words) = (inner.rereads, inner.words);
        let body = match body {
            Err(Error { span, cause, .. }) if cause.is_limit() => {
                return Err(Error::new(text.origin(span.start).0..text.origin(span.end).0, cause));
            }
            // bash carries on after a syntax error here, and may have run what came before it.
            body => body.unwrap_or(inner.nodes),
        };
        self.nodes.push(Node::Reread(text, body));
        Ok(())
    }

    /// Takes `(( ))`, unless its parentheses close apart and so are those of subshells.
    pub fn arithmetic(&mut self) -> Parsed<bool> {
        let start = self.offset();
        if !self.next_is("((") || self.not_arithmetic.contains(&start) {
            return Ok(false);
        }
        let (before, nodes, pending) = (self.input, self.nodes.len(), self.pending.len());
        self.eat("(");
        self.enclosed("(", ")", Quoting::Weak)?;
        if self.eat(")") {
            return Ok(true);
        }
        let rereads = self.rereads.checked_sub(self.offset() - start);
        self.rereads = rereads.ok_or_else(|| Error::new(start..start + 2, Cause::TooInvolved))?;
        self.not_arithmetic.insert(start);
        self.input = before;
        self.nodes.truncate(nodes);
        self.pending.truncate(pending);
        Ok(false)
    }

    /// From the last character of an `opener` to its `closer`, keeping only the commands between.
    pub fn enclosed(
        &mut self,
        opener: &'static str,
        closer: &'static str,
        quoting: Quoting,
    ) -> Parsed {
        self.skip(1);
        let start = self.offset() - opener.len();
        let is_index = closer == "]" || closer == "}" && self.at_indexed_name();
        let quotes_hold = quoting == Quoting::Bare && !is_index;
        self.nested(|parser| {
            let mut ignored = TokenBuilder::default();
            let mut open = 1_usize;
            while open > 0 {
                let at = parser.offset();
                match parser.peek().ok_or_else(|| unclosed(start, opener, closer))? {
                    '\\' => parser.escaped(&mut ignored),
                    _ if !quotes_hold && (parser.next_is("'") || parser.next_is("$'")) => {
                        parser.quotes_in_expansion()?
                    }
                    '\'' => parser.single_quoted(&mut ignored)?,
                    '"' => parser.double_quoted(&mut ignored)?,
                    '$' if quotes_hold => parser.expansion(&mut ignored, Quoting::Bare, true)?,
                    '$' => parser.expansion(&mut ignored, Quoting::Weak, true)?,
                    '`' => parser.backticks(&mut ignored, quoting, true, false)?,
                    _ if quoting == Quoting::Bare && parser.at_process_substitution() => {
                        parser.process(&mut ignored)?;
                    }
                    c => {
                        parser.skip(c.len_utf8());
                        // The first `}` ends a `${`, whatever braces came before.
                        open += usize::from(opener.starts_with(c));
                        open -= usize::from(closer.starts_with(c));
                    }
                }
                parser.check_nested(at, closer)?;
            }
            Ok(())
        })
    }

    /// In arithmetic and in `"${x:-'…'}"`, quotes hide a closer but not a substitution.
    fn quotes_in_expansion(&mut self) -> Parsed {
        let start = self.offset();
        let mut text = TokenBuilder::new(start);
        if self.eat("$'") {
            self.ansi_quoted(&mut text, start)?
        } else {
            self.single_quoted(&mut text)?
        }
        self.reread(text.finish(self.source, self.offset()), |inner| {
            inner.collect(|inner| {
                while inner.peek().is_some() {
                    inner.expanding_until('\n', &mut TokenBuilder::default())?;
                    inner.next_char();
                }
                Ok(())
            })
        })
    }

    /// Whether the inside of a `${` has a subscript or an offset, which are arithmetic.
    fn at_indexed_name(&self) -> bool {
        let after = self.rest().trim_start_matches(|c| is_name(c) || "#!@*\\\n".contains(c));
        let offset = after.strip_prefix(':');
        after.starts_with('[') || offset.is_some_and(|rest| !rest.starts_with(['-', '=', '?', '+']))
    }
}

/// The literal text that `$(cat <<EOF … EOF)` prints.
fn printed_heredoc(substitution: &Node) -> Option<&Token> {
    let Node::Group(_, body) = substitution else { return None };
    let [Node::Simple(simple)] = body.as_slice() else { return None };
    let ([program], [redirect]) = (simple.words.as_slice(), simple.redirects.as_slice()) else {
        return None;
    };
    let is_cat = program.word.literal() == Some("cat") && simple.assignments.is_empty();
    let is_heredoc = matches!(redirect.target, crate::Target::Heredoc(_));
    simple.input().filter(|text| is_cat && is_heredoc && text.word.literal().is_some())
}
