//! The bash grammar: every command of a line, with exact spans.

mod word;

pub use word::Word;
