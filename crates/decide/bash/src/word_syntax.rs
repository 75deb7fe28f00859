//! Words: quotes, escapes, tildes, wildcards and braces.

use crate::parser::{Parsed, Parser, is_identifier, is_metacharacter, is_name, unclosed};
use crate::token::{Quoting, Token, TokenBuilder};

/// Where a word stands, which decides what its characters mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    /// Before the command's name, where it may be an assignment.
    Command,
    /// After `export` and its like, where it may be one too.
    Declaration,
    Argument,
    /// In an array's parentheses.
    Element,
    /// After `<<<`, where it is neither split nor matched against files.
    HereString,
    /// After `=~`, where `(` and `|` belong to it.
    Regex,
}

/// The `[` and `{` so far in a word, which are text unless something closes them.
#[derive(Default)]
struct Patterns {
    bracket: Option<usize>,
    brace: Option<usize>,
    brace_depth: usize,
    /// The greatest depth at which a `,` or `..` followed a brace.
    separator_depth: Option<usize>,
}

impl Patterns {
    /// Takes note of a character that is about to be added. If it ends a pattern, says where in
    /// the shape that began.
    fn note(&mut self, c: char, shape: &str) -> Option<usize> {
        let start = match c {
            '[' => {
                self.bracket.get_or_insert(shape.len());
                return None;
            }
            '{' => {
                self.brace.get_or_insert(shape.len());
                self.brace_depth += 1;
                return None;
            }
            ',' | '.' if self.brace.is_some() && (c == ',' || shape.ends_with('.')) => {
                self.separator_depth = self.separator_depth.max(Some(self.brace_depth));
                return None;
            }
            ']' => self.bracket?,
            '}' => {
                let expands = Some(self.brace_depth) <= self.separator_depth;
                self.brace_depth = self.brace_depth.saturating_sub(1);
                self.brace.filter(|_| expands)?
            }
            _ => return None,
        };
        for open in [&mut self.bracket, &mut self.brace].into_iter().flatten() {
            *open = start.min(*open);
        }
        Some(start)
    }
}

/// Whether this stands for itself at any place in any word.
fn is_ordinary(c: char) -> bool {
    is_name(c) || matches!(c, '-' | '/' | '.' | '%' | '^' | '#' | '\r') || !c.is_ascii()
}

impl Parser<'_> {
    pub fn word(&mut self, position: Position) -> Parsed<Token> {
        self.word_or_assignment(position).map(|(token, _)| token)
    }

    pub fn required_word(&mut self, position: Position, expected: &'static str) -> Parsed<Token> {
        self.blanks();
        if self.at_word() { self.word(position) } else { Err(self.unexpected(expected)) }
    }

    /// Reads a word, and tells whether it has the form of an assignment.
    pub fn word_or_assignment(&mut self, position: Position) -> Parsed<(Token, bool)> {
        self.count_word()?;
        let start = self.offset();
        let before = self.input;
        let text = self.take_while(is_ordinary);
        if matches!(self.peek(), None | Some(' ' | '\n' | ';')) {
            return Ok((Token::bare(text, start), false));
        }
        self.input = before;

        let mut builder = TokenBuilder::new(start);
        let assigns = self.assignment_start(&mut builder, position)?;
        let is_value = assigns && matches!(position, Position::Command | Position::Declaration);
        if is_value && self.next_is("(") {
            self.array(&mut builder)?;
        }
        if assigns || builder.shape().is_empty() {
            self.tilde(&mut builder, is_value);
        }
        let splits = !is_value && position != Position::HereString;
        let mut patterns = Patterns::default();
        while let Some(c) = self.peek() {
            let at = self.offset();
            match c {
                '\\' => self.escaped(&mut builder),
                '\'' => self.single_quoted(&mut builder)?,
                '"' => self.double_quoted(&mut builder)?,
                '$' | '`' => self.expansion(&mut builder, Quoting::Bare, splits)?,
                '<' | '>' if self.at_process_substitution() => self.process(&mut builder)?,
                '(' if position == Position::Regex => self.pattern_group(&mut builder)?,
                '?' | '*' | '+' | '@' | '!' if self.at_extended_pattern() => {
                    self.skip(1);
                    self.pattern_group(&mut builder)?;
                    if position == Position::Element {
                        self.check_pattern_in_array(at)?;
                    }
                }
                _ if is_metacharacter(c) && (c, position) != ('|', Position::Regex) => break,
                _ if is_ordinary(c) && patterns.brace.is_none() => {
                    builder.text(self.take_while(is_ordinary), at, Quoting::Bare);
                }
                _ => {
                    self.skip(c.len_utf8());
                    match patterns.note(c, builder.shape()) {
                        Some(start) if splits => builder.collapse(start),
                        // Braces are expanded before `export` next_is an assignment.
                        Some(start) if c == '}' && position == Position::Declaration => {
                            builder.collapse(start);
                        }
                        _ if splits && matches!(c, '*' | '?') => {
                            builder.hole(at, Quoting::Bare, true)
                        }
                        _ => builder.char(c, at, Quoting::Bare),
                    }
                    if assigns && c == ':' {
                        self.tilde(&mut builder, is_value);
                    }
                }
            }
        }
        Ok((builder.finish(self.source, self.offset()), assigns))
    }

    /// Takes the name that a word starts with, and tells whether `=` or `+=` followed it.
    fn assignment_start(&mut self, builder: &mut TokenBuilder, position: Position) -> Parsed<bool> {
        while self.peek().is_some_and(is_name) {
            let at = self.offset();
            builder.text(self.take_while(is_name), at, Quoting::Bare);
            self.continuations();
        }
        if !is_identifier(builder.shape()) || position == Position::HereString {
            return Ok(false);
        }
        if position == Position::Command && self.next_is("[") {
            let start = self.offset();
            let before = self.input;
            builder.hole(start, Quoting::Bare, true);
            self.enclosed("[", "]", Quoting::Weak)?;
            // `if[ a ]` is one word only at a command's start, so nothing could be put before it.
            if !self.next_is("=")
                && !self.next_is("+=")
                && self.source[start..self.offset()].contains(is_metacharacter)
            {
                self.input = before;
                return Err(self.unexpected("a space"));
            }
        }
        let at = self.offset();
        let operator = ["=", "+="].into_iter().find(|operator| self.eat(operator));
        Ok(operator.map(|operator| builder.text(operator, at, Quoting::Bare)).is_some())
    }

    fn array(&mut self, builder: &mut TokenBuilder) -> Parsed {
        let start = self.offset();
        builder.hole(start, Quoting::Bare, false);
        self.eat("(");
        self.nested(|parser| {
            loop {
                parser.newlines()?;
                if !parser.at_word() {
                    return parser.close(start, "(", ")");
                }
                if parser.next_is("[") {
                    let start = parser.offset();
                    parser.enclosed("[", "]", Quoting::Bare)?;
                    parser.check_element_subscript(start)?;
                }
                parser.word(Position::Element)?;
            }
        })
    }

    fn tilde(&mut self, builder: &mut TokenBuilder, is_value: bool) {
        let at = self.offset();
        let before = self.input;
        if !self.eat("~") {
            return;
        }
        let user = self.take_while(|c| is_name(c) || matches!(c, '.' | '+' | '-'));
        self.continuations();
        let next = self.peek();
        let is_whole = next.is_none_or(|c| is_metacharacter(c) || c == '/' || c == ':' && is_value);
        match self.home {
            Some(home) if is_whole && user.is_empty() => builder.text(home, at, Quoting::Bare),
            _ if matches!(next, Some('\'' | '"' | '\\')) => self.input = before,
            // After `~:`, bash may leave the rest of the word unexpanded.
            _ => builder.hole(at, Quoting::Bare, next == Some(':') && !is_value),
        }
    }

    /// `@(a|b)` and its like. bash takes them once `extglob` is set, which a line can do itself.
    fn at_extended_pattern(&self) -> bool {
        self.rest().get(1..).is_some_and(|rest| rest.starts_with('(') && !rest.starts_with("()"))
    }

    fn pattern_group(&mut self, builder: &mut TokenBuilder) -> Parsed {
        builder.hole(self.offset(), Quoting::Bare, true);
        self.enclosed("(", ")", Quoting::Bare)
    }

    /// A backslash outside quotes, and what it escapes.
    pub fn escaped(&mut self, builder: &mut TokenBuilder) {
        let at = self.offset();
        self.skip(1);
        match self.next_char().unwrap_or('\\') {
            '\n' => {}
            c => builder.char(c, at, Quoting::Bare),
        }
    }

    pub fn single_quoted(&mut self, builder: &mut TokenBuilder) -> Parsed {
        let start = self.offset();
        self.skip(1);
        builder.text(self.take_while(|c| c != '\''), start + 1, Quoting::Strong);
        self.lex('\'').map(drop).ok_or_else(|| unclosed(start, "'", "'"))
    }

    pub fn double_quoted(&mut self, builder: &mut TokenBuilder) -> Parsed {
        let start = self.offset();
        self.skip(1);
        self.expanding_until('"', builder)?;
        self.lex('"').map(drop).ok_or_else(|| unclosed(start, "\"", "\""))
    }

    /// Text in which only expansions and their escapes are special, up to `end` or the input's end.
    pub fn expanding_until(&mut self, end: char, builder: &mut TokenBuilder) -> Parsed {
        loop {
            let at = self.offset();
            let text = self.take_while(|c| c != end && !matches!(c, '$' | '`' | '\\'));
            builder.text(text, at, Quoting::Weak);
            match self.peek() {
                Some('\\') => self.weak_escape(if end == '"' { "$`\\\"" } else { "$`\\" }, builder),
                Some('`') if end != '"' => self.backticks(builder, Quoting::Weak, false, false)?,
                Some('$' | '`') => self.expansion(builder, Quoting::Weak, false)?,
                _ => return Ok(()),
            }
        }
    }

    /// Text in which only escapes are special, up to and with the `end` of the `quote` at `start`.
    pub fn escaped_until(
        &mut self,
        end: char,
        escapable: &str,
        builder: &mut TokenBuilder,
        start: usize,
        quote: &'static str,
    ) -> Parsed {
        loop {
            let at = self.offset();
            builder.text(self.take_while(|c| c != end && c != '\\'), at, Quoting::Weak);
            if self.peek() != Some('\\') {
                return self.lex(end).map(drop).ok_or_else(|| unclosed(start, quote, quote));
            }
            self.weak_escape(escapable, builder);
        }
    }

    /// A backslash that is text unless a newline or one of `escapable` follows.
    fn weak_escape(&mut self, escapable: &str, builder: &mut TokenBuilder) {
        let at = self.offset();
        self.skip(1);
        if self.lex('\n').is_none() {
            let escaped = self.lex(winnow::token::one_of(|c| escapable.contains(c)));
            builder.char(escaped.unwrap_or('\\'), at, Quoting::Weak);
        }
    }
}
