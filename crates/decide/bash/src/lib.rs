//! The bash grammar: every command of a line, with exact spans.
//!
//! [`parse`] keeps what decides which commands run, with which words and in which shell, and drops
//! the rest of the syntax. It is a recursive descent that reads each byte once. The exception is
//! `((`, which may open arithmetic or two subshells, and is read again at most once.

mod ambiguity;
mod ansi_c;
mod compound;
mod error;
mod expansion;
mod heredoc;
mod limits;
mod list;
mod parser;
mod quote;
mod simple;
mod token;
mod tree;
mod unfinished;
mod word;
mod word_syntax;

pub use error::{Cause, Error};
pub use limits::{MAX_COMMANDS, MAX_DEPTH, MAX_LENGTH, MAX_WORDS};
pub use parser::{parse, parse_inner};
pub use quote::{join, quote, quote_bytes, split};
pub use token::{Quoting, Token};
pub use tree::{ChainOperator, Heredoc, Node, Redirect, Scope, Simple, Target};
pub use unfinished::is_unfinished;
pub use word::Word;
