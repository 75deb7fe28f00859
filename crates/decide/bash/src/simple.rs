//! Simple commands and redirections.

use winnow::Parser as _;
use winnow::ascii::digit1;
use winnow::combinator::{alt, delimited, peek, terminated};
use winnow::token::{one_of, take_while};

use crate::parser::{Parsed, Parser, is_identifier, is_name};
use crate::tree::{Node, Redirect, Simple, Target};
use crate::word_syntax::Position;

/// The builtins whose arguments are read as assignments are.
const DECLARATIONS: [&str; 8] =
    ["alias", "declare", "eval", "export", "let", "local", "readonly", "typeset"];

/// The redirection operators. A longer one comes before any that is a prefix of it.
const OPERATORS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];

/// The `NAME` of a text that starts with `NAME=` or `NAME+=`.
pub(crate) fn assigned_name(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at(text.find(|c| !is_name(c))?);
    (is_identifier(name) && (rest.starts_with('=') || rest.starts_with("+="))).then_some(name)
}

impl Parser<'_> {
    pub fn simple(&mut self) -> Parsed {
        let start = self.offset();
        let first = self.nodes.len();
        let mut simple = Simple { depth: self.depth, ..Simple::default() };
        let mut position = Position::Command;
        loop {
            if let Some(redirect) = self.redirect()? {
                simple.redirects.push(redirect);
            } else if !self.at_word() {
                break;
            } else if position == Position::Command {
                let (token, assigns) = self.word_or_assignment(position)?;
                if assigns {
                    simple.assignments.push(token);
                } else {
                    let declares = DECLARATIONS.contains(&&self.source[token.span.clone()]);
                    position = if declares { Position::Declaration } else { Position::Argument };
                    // A long list of one-word commands would otherwise hold four times the memory.
                    simple.words.reserve_exact(1);
                    simple.words.push(token);
                }
            } else {
                simple.words.push(self.word(position)?);
            }
            self.blanks();
        }
        if self.offset() == start {
            return Err(self.unexpected("a command"));
        }
        if let [name] = simple.words.as_slice()
            && name.span.start == start
            && simple.redirects.is_empty()
            && self.empty_parentheses()
        {
            return self.function_body(name.word.shape());
        }
        simple.substitutions = self.nodes.split_off(first);
        self.nodes.push(Node::Simple(simple));
        Ok(())
    }

    /// Takes a redirection, if one comes next.
    pub fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        if !matches!(self.peek(), Some('<' | '>' | '&' | '{' | '0'..='9')) {
            return Ok(None);
        }
        let before = self.input;
        let variable = delimited('{', take_while(1.., is_name), '}').take();
        let descriptor = self.lex(terminated(alt((digit1, variable)), peek(one_of(['<', '>']))));
        let operator = OPERATORS.into_iter().find(|operator| self.next_is(operator));
        let Some(operator) = operator.filter(|_| !self.at_process_substitution()) else {
            self.input = before;
            return Ok(None);
        };
        self.count_word()?;
        self.eat(operator);
        self.blanks();
        let target = self.target(operator, descriptor)?;
        let is_stdin = descriptor.map_or(operator.starts_with('<'), |number| number == "0");
        Ok(Some(Redirect { is_stdin, target }))
    }

    fn target(&mut self, operator: &str, descriptor: Option<&str>) -> Parsed<Target> {
        Ok(match operator {
            "<<" | "<<-" => self.heredoc(operator == "<<-")?,
            "<<<" => Target::HereString(self.required_word(Position::HereString, "a word")?),
            "<&" | ">&" if self.eat("-") => Target::Descriptor,
            "<&" | ">&" => {
                let token = self.required_word(Position::Argument, "a descriptor")?;
                let is_number = token.word.shape().chars().all(|c| c.is_ascii_digit() || c == '-');
                // `>&file` is an old spelling of `&>file`.
                if operator == ">&" && matches!(descriptor, None | Some("1")) && !is_number {
                    Target::Write(token)
                } else {
                    Target::Descriptor
                }
            }
            "<" => Target::Read(self.required_word(Position::Argument, "a file's name")?),
            _ => Target::Write(self.required_word(Position::Argument, "a file's name")?),
        })
    }
}
