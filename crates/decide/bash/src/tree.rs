//! What a line is made of.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::token::Token;

/// A piece of a line. Pieces run in their order.
#[derive(Debug)]
pub enum Node {
    /// A simple command.
    Simple(Simple),
    /// A redirection of the compound command that follows.
    Redirect(Redirect),
    /// Commands that run in a special way.
    Group(Scope, Vec<Node>),
    /// Pipelines joined by `&&` and `||`. The first counts as joined by `&&`.
    Chain(Vec<(ChainOperator, Vec<Node>)>),
    /// Text that bash reads again without its escapes, as it does that in backticks. The commands'
    /// spans count in the token's value.
    Reread(Token, Vec<Node>),
}

/// How a group of commands runs.
#[derive(Debug)]
pub enum Scope {
    /// In a copy of the shell: `( )`, a substitution, a stage of a pipe, a background job.
    Subshell,
    /// Perhaps not at all: an arm of `if` or `case`.
    Branch,
    /// Any number of times.
    Loop,
    /// Whenever the function of this name is called.
    Function(String),
}

/// What joins a pipeline to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChainOperator {
    /// `&&`
    And,
    /// `||`
    Or,
}

/// Assignments, words and redirections.
#[derive(Debug, Default)]
pub struct Simple {
    /// Each `NAME=value` in front of the first word.
    pub assignments: Vec<Token>,
    /// The command's name and arguments; there may be none.
    pub words: Vec<Token>,
    /// Its redirections, in order.
    pub redirects: Vec<Redirect>,
    /// The substitutions in all of these, which run first.
    pub substitutions: Vec<Node>,
    /// How deep it stands.
    pub depth: usize,
}

/// A redirection.
#[derive(Debug)]
pub struct Redirect {
    /// Whether it replaces standard input.
    pub is_stdin: bool,
    /// Where it leads.
    pub target: Target,
}

/// Where a redirection leads.
#[derive(Debug)]
pub enum Target {
    /// A file that is read.
    Read(Token),
    /// A file that is written.
    Write(Token),
    /// Another descriptor, or nowhere.
    Descriptor,
    /// The word after `<<<`.
    HereString(Token),
    /// A body, which comes after the line's end and so is filled in later. It may never come.
    Heredoc(Rc<OnceCell<Heredoc>>),
}

/// The body of a heredoc.
#[derive(Debug)]
pub struct Heredoc {
    /// What the command reads.
    pub text: Token,
    /// The substitutions in it.
    pub substitutions: Vec<Node>,
}

impl Node {
    /// The words of `source`, if its `nodes` are one simple command of literal words and no more.
    pub fn plain(nodes: &[Self], source: &str) -> Option<Vec<String>> {
        let [Self::Simple(simple)] = nodes else { return None };
        let first = simple.words.first()?;
        let last = simple.words.last()?;
        let around = [source.get(..first.span.start)?, source.get(last.span.end..)?];
        let stands_alone =
            around.iter().all(|text| text.trim_matches([' ', '\t', '\n']).is_empty());
        if !stands_alone || !simple.redirects.is_empty() || !simple.substitutions.is_empty() {
            return None;
        }
        simple.words.iter().map(|token| token.word.literal().map(str::to_owned)).collect()
    }
}

impl Simple {
    /// The heredoc or here-string that is this command's standard input.
    pub fn input(&self) -> Option<&Token> {
        match &self.redirects.iter().rfind(|redirect| redirect.is_stdin)?.target {
            Target::HereString(text) => Some(text),
            Target::Heredoc(body) => body.get().map(|body| &body.text),
            Target::Read(_) | Target::Write(_) | Target::Descriptor => None,
        }
    }
}
