//! Lists, chains and pipelines.

use crate::error::{Cause, Error};
use crate::limits::MAX_DEPTH;
use crate::parser::{Parsed, Parser};
use crate::tree::{ChainOperator, Node, Scope};

/// The keywords that end a list.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    /// The whole input.
    pub fn script(&mut self) -> Parsed<Vec<Node>> {
        if self.depth > MAX_DEPTH {
            return Err(Error::new(0..0, Cause::TooDeep));
        }
        self.list()?;
        match self.peek() {
            None => Ok(std::mem::take(&mut self.nodes)),
            Some('(') => Err(self.unexpected("`$` or `;`")),
            Some(';') => Err(self.unexpected("a command")),
            Some(_) if self.at_list_end() => Err(self.unexpected("its opening")),
            Some(_) => Err(self.unexpected("`;`")),
        }
    }

    /// Any number of commands, up to something that cannot start one.
    pub fn list(&mut self) -> Parsed {
        loop {
            self.newlines()?;
            if self.at_list_end() {
                return Ok(());
            }
            let first = self.nodes.len();
            self.chain()?;
            if self.eat("&") {
                self.group_from(first, Scope::Subshell);
            } else if self.at_arm_end() || !(self.eat(";") || self.next_is("\n")) {
                return Ok(());
            }
        }
    }

    /// A list of at least one command.
    pub fn body(&mut self) -> Parsed {
        self.newlines()?;
        if self.peek().is_some() && self.at_list_end() {
            return Err(self.unexpected("a command"));
        }
        self.list()
    }

    /// Makes a group of the commands found since there were `first` of them.
    pub fn group_from(&mut self, first: usize, scope: Scope) {
        let body = self.nodes.split_off(first);
        self.nodes.push(Node::Group(scope, body));
    }

    pub fn group(&mut self, scope: Scope, read: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let first = self.nodes.len();
        read(self)?;
        self.group_from(first, scope);
        Ok(())
    }

    fn at_arm_end(&self) -> bool {
        self.next_is(";;") || self.next_is(";&")
    }

    fn at_list_end(&self) -> bool {
        matches!(self.peek(), None | Some(')'))
            || self.closer.is_some_and(|closer| self.next_is(closer))
            || self.at_arm_end()
            || CLOSERS.iter().any(|closer| self.at_keyword(closer))
    }

    fn chain(&mut self) -> Parsed {
        let first = self.nodes.len();
        self.pipeline()?;
        let mut links = Vec::new();
        while let Some(operator) = self.operator() {
            if links.is_empty() {
                links.push((ChainOperator::And, self.nodes.split_off(first)));
            }
            self.newlines()?;
            links.push((operator, self.collect(Self::pipeline)?));
        }
        if !links.is_empty() {
            self.nodes.push(Node::Chain(links));
        }
        Ok(())
    }

    fn operator(&mut self) -> Option<ChainOperator> {
        self.eat("&&")
            .then_some(ChainOperator::And)
            .or_else(|| self.eat("||").then_some(ChainOperator::Or))
    }

    fn pipeline(&mut self) -> Parsed {
        if self.pipeline_prefixes() && matches!(self.peek(), None | Some(';' | '\n' | ')')) {
            return Ok(());
        }
        let mut is_piped = false;
        loop {
            let first = self.nodes.len();
            self.command()?;
            self.blanks();
            let goes_on = !self.next_is("||") && (self.eat("|&") || self.eat("|"));
            is_piped |= goes_on;
            if is_piped {
                self.group_from(first, Scope::Subshell);
            }
            if !goes_on {
                return Ok(());
            }
            self.newlines()?;
        }
    }

    /// Takes each `!` and `time`, and tells whether there was one.
    fn pipeline_prefixes(&mut self) -> bool {
        let start = self.offset();
        loop {
            if self.eat_keyword("time") {
                for option in ["-p", "--"] {
                    self.blanks();
                    self.eat_keyword(option);
                }
            } else if !self.eat_keyword("!") {
                return self.offset() > start;
            }
            self.blanks();
        }
    }
}
