//! The commands that keywords and parentheses make.

use crate::parser::{Parsed, Parser, is_name};
use crate::tree::{Node, Scope};
use crate::word_syntax::Position;

/// The words that bash reserves at the start of a command. The first [`OPENERS`] of them open a
/// compound command.
pub(crate) const KEYWORDS: [&str; 22] = [
    "{", "[[", "if", "while", "until", "for", "select", "case", "function", "coproc", "time", "!",
    "then", "elif", "else", "fi", "do", "done", "in", "esac", "}", "]]",
];
const OPENERS: usize = 8;

impl Parser<'_> {
    pub fn command(&mut self) -> Parsed {
        match self.keyword() {
            Some("function") => self.function_keyword(),
            Some("coproc") => self.nested(|parser| parser.group(Scope::Subshell, Self::coproc)),
            // After a pipe, `time` is the program of that name.
            None | Some("time") if !self.next_is("(") => self.simple(),
            _ => self.compound(),
        }
    }

    /// A function's definition, from the end of its name and parentheses.
    pub fn function_body(&mut self, name: &str) -> Parsed {
        self.newlines()?;
        if !self.at_compound() {
            return Err(self.unexpected("a body in `{ }`"));
        }
        self.group(Scope::Function(name.to_owned()), Self::compound)
    }

    /// Takes `()`, if it comes next.
    pub fn empty_parentheses(&mut self) -> bool {
        let before = self.input;
        let found = self.eat("(") && {
            self.blanks();
            self.eat(")")
        };
        if !found {
            self.input = before;
        }
        found
    }

    fn keyword(&self) -> Option<&'static str> {
        KEYWORDS.into_iter().find(|keyword| self.at_keyword(keyword))
    }

    fn at_compound(&self) -> bool {
        self.next_is("(") || KEYWORDS[..OPENERS].iter().any(|keyword| self.at_keyword(keyword))
    }

    fn compound(&mut self) -> Parsed {
        if !self.at_compound() {
            return Err(self.unexpected("a command"));
        }
        let mut body = self.nested(|parser| parser.collect(Self::construct))?;
        self.blanks();
        while let Some(redirect) = self.redirect()? {
            self.nodes.push(Node::Redirect(redirect));
            self.blanks();
        }
        self.nodes.append(&mut body);
        Ok(())
    }

    fn construct(&mut self) -> Parsed {
        let start = self.offset();
        if self.arithmetic()? {
            return Ok(());
        }
        let opener = self.keyword().unwrap_or("(");
        self.eat(opener);
        match opener {
            "(" => self.group(Scope::Subshell, |parser| parser.block(start, "(", ")")),
            "{" => self.block(start, "{", "}"),
            "[[" => self.condition(start),
            "if" => self.branches(start),
            "case" => self.case(start),
            "for" | "select" => self.iteration(start, opener),
            _ => self.group(Scope::Loop, |parser| {
                parser.block(start, opener, "do")?;
                parser.block(start, opener, "done")
            }),
        }
    }

    fn block(&mut self, start: usize, opener: &'static str, closer: &'static str) -> Parsed {
        self.body()?;
        self.close(start, opener, closer)
    }

    fn branches(&mut self, start: usize) -> Parsed {
        self.block(start, "if", "then")?;
        self.group(Scope::Branch, Self::body)?;
        while self.eat_keyword("elif") {
            self.group(Scope::Branch, |parser| {
                parser.block(start, "if", "then")?;
                parser.body()
            })?;
        }
        if self.eat_keyword("else") {
            self.group(Scope::Branch, Self::body)?;
        }
        self.close(start, "if", "fi")
    }

    fn iteration(&mut self, start: usize, opener: &'static str) -> Parsed {
        self.blanks();
        let first = self.nodes.len();
        if self.arithmetic()? {
            self.group_from(first, Scope::Loop);
        } else {
            self.required_word(Position::Argument, "a variable's name")?;
            self.newlines()?;
            if self.eat_keyword("in") {
                self.blanks();
                while self.at_word() {
                    self.word(Position::Argument)?;
                    self.blanks();
                }
            }
        }
        self.blanks();
        self.eat(";");
        self.newlines()?;
        self.group(Scope::Loop, |parser| {
            if parser.eat_keyword("{") {
                return parser.block(start, opener, "}");
            }
            parser.close(start, opener, "do")?;
            parser.block(start, opener, "done")
        })
    }

    fn case(&mut self, start: usize) -> Parsed {
        self.required_word(Position::Argument, "a word to match")?;
        self.newlines()?;
        self.close(start, "case", "in")?;
        loop {
            self.newlines()?;
            if self.peek().is_none() || self.at_keyword("esac") {
                break;
            }
            self.eat("(");
            loop {
                self.required_word(Position::Argument, "a pattern")?;
                self.blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.close(start, "case", ")")?;
            self.group(Scope::Branch, Self::list)?;
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                break;
            }
        }
        self.close(start, "case", "esac")
    }

    /// `[[ ]]`. Only its words can run anything, so the order of its operators is left to bash.
    fn condition(&mut self, start: usize) -> Parsed {
        loop {
            self.newlines()?;
            if self.eat_keyword("]]") {
                return Ok(());
            } else if self.eat_keyword("=~") {
                self.blanks();
                self.word(Position::Regex)?;
            } else if self.at_word() {
                self.word(Position::Argument)?;
            } else if !["&&", "||", "(", ")", "<", ">"].iter().any(|operator| self.eat(operator)) {
                return Err(self.missing(start, "[[", "]]"));
            }
        }
    }

    fn function_keyword(&mut self) -> Parsed {
        self.eat("function");
        let name = self.required_word(Position::Argument, "the function's name")?;
        self.blanks();
        self.empty_parentheses();
        self.function_body(name.word.shape())
    }

    fn coproc(&mut self) -> Parsed {
        self.eat("coproc");
        self.blanks();
        // The first word names the coprocess only if a compound command follows it.
        let before = self.input;
        if !self.at_compound() {
            self.take_while(is_name);
            let is_whole_word = !self.at_word();
            self.blanks();
            if !is_whole_word || !self.at_compound() {
                self.input = before;
            }
        }
        self.command()
    }
}
