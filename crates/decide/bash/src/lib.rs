//! The bash grammar: every command of a line, with exact spans.
//!
//! [`parse`] keeps what decides which commands run, with which words and in which shell, and drops
//! the rest of the syntax. It is a recursive descent that reads each byte once. The exception is
//! `((`, which may open arithmetic or two subshells, and is read again at most once.

mod ambiguity;
mod ansi;
mod compound;
mod error;
mod expansion;
mod heredoc;
mod list;
mod parser;
mod quote;
mod simple;
mod spelling;
mod token;
mod tree;
mod unfinished;
mod word;

pub use error::{Cause, Error};
pub use quote::{join, quote, quote_bytes, split};
pub use token::{Quoting, Token};
pub use tree::{Heredoc, Joint, Node, Redirect, Scope, Simple, Target};
pub use unfinished::is_unfinished;
pub use word::Word;

/// The longest line, in bytes.
pub const MAX_LENGTH: usize = 8 << 20;

/// How deep commands and expansions may stand inside each other.
pub const MAX_DEPTH: usize = 64;

/// The most words, counting each redirection and each nested construct as one. Text in a heredoc
/// or in quotes costs little, but a word costs a hundred times its bytes.
pub const MAX_WORDS: usize = 500_000;

/// The most commands that a line may run, with those in its scripts.
pub const MAX_COMMANDS: usize = 100_000;

/// Reads a line. With a `home`, `~` and `$HOME` are filled in; without, they are holes.
pub fn parse(source: &str, home: Option<&str>) -> Result<Vec<Node>, Error> {
    if source.len() > MAX_LENGTH {
        return Err(Error::new(0..0, Cause::TooLong).located(source));
    }
    if let Some(at) = source.find(Word::HOLE) {
        return Err(Error::new(at..at + 1, Cause::Nul).located(source));
    }
    parse_inner(source, home, 0).map_err(|error| error.located(source))
}

/// Reads the [shape](Word::shape) of a script that stands `depth` deep in a line, as `eval`'s does.
///
/// The caller knows where the script came from, and so [locates](Error::located) an error.
pub fn parse_inner(shape: &str, home: Option<&str>, depth: usize) -> Result<Vec<Node>, Error> {
    parser::Parser::new(shape, home, depth).script()
}
