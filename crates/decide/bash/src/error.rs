//! Why a line cannot be read, where, and what to do about it.

use std::fmt;
use std::ops::Range;

use crate::limits::{MAX_COMMANDS, MAX_DEPTH, MAX_LENGTH, MAX_WORDS};

/// How many characters of the line are shown on each side of the fault.
const CONTEXT: usize = 60;

/// A line that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The bytes at fault.
    pub span: Range<usize>,
    /// What is wrong with them.
    pub cause: Cause,
    line: usize,
    column: usize,
    has_crlf: bool,
}

/// What is wrong with a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It is longer than [`MAX_LENGTH`].
    TooLong,
    /// It nests deeper than [`MAX_DEPTH`].
    TooDeep,
    /// It has more than [`MAX_WORDS`].
    TooManyWords,
    /// It has more than [`MAX_COMMANDS`].
    TooManyCommands,
    /// Its nesting multiplies its text past any reasonable size.
    TooInvolved,
    /// bash reads this twice, and not in the same way, so it might run what looks like text.
    Ambiguous(&'static str),
    /// It holds a NUL byte.
    Nul,
    /// It ends inside a construct.
    Unclosed {
        /// What began the construct.
        opener: &'static str,
        /// What must come next.
        closer: &'static str,
    },
    /// Something stands where it cannot.
    Unexpected {
        /// The text; empty at the end of the line.
        found: String,
        /// What could stand there.
        expected: &'static str,
    },
}

impl Cause {
    /// Whether the line may be good bash, and is past what pari can judge.
    pub fn is_limit(&self) -> bool {
        !matches!(self, Self::Nul | Self::Unclosed { .. } | Self::Unexpected { .. })
    }

    fn suggestion(&self) -> String {
        match self {
            Self::TooLong
            | Self::TooDeep
            | Self::TooManyWords
            | Self::TooManyCommands
            | Self::TooInvolved => "put the text in a file, and name the file".into(),
            Self::Ambiguous(_) => "put it in a variable first".into(),
            Self::Nul => r"remove it, or have `printf '\0'` write it".into(),
            Self::Unclosed { opener, closer } if opener.starts_with(char::is_alphabetic) => {
                format!("add `{closer}`, after a `;` or on a line of its own")
            }
            Self::Unclosed { opener: "{", .. } => {
                "add `}`, after a `;` or on a line of its own".into()
            }
            Self::Unclosed { opener, closer } if opener.ends_with(closer) => {
                "close it, or escape it with a backslash".into()
            }
            Self::Unclosed { closer, .. } => {
                format!("add the closing `{closer}`, or escape this with a backslash")
            }
            Self::Unexpected { found, expected } if found.trim().is_empty() => {
                format!("add {expected}")
            }
            Self::Unexpected { expected, .. } => {
                format!("put {expected} before it, or quote it if it is text")
            }
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLong => write!(f, "the line is over the limit of {} MiB", MAX_LENGTH >> 20),
            Self::TooDeep => write!(f, "the line nests past the limit of {MAX_DEPTH} levels"),
            Self::TooManyWords => write!(f, "the line is over the limit of {MAX_WORDS} words"),
            Self::TooManyCommands => {
                write!(f, "the line is over the limit of {MAX_COMMANDS} commands")
            }
            Self::TooInvolved => {
                f.write_str("the line's nesting multiplies it past the size limit")
            }
            Self::Ambiguous(what) => write!(f, "bash can read {what} in two ways"),
            Self::Nul => f.write_str("a line cannot hold a NUL byte"),
            Self::Unclosed { opener: "`", .. } => f.write_str("this backtick is never closed"),
            Self::Unclosed { closer: "'" | "\"", .. } => f.write_str("this quote is never closed"),
            Self::Unclosed { opener, closer } => write!(f, "this `{opener}` has no `{closer}`"),
            Self::Unexpected { found, .. } if found.trim_matches('\n').is_empty() => {
                f.write_str("the line ends too early")
            }
            Self::Unexpected { found, .. } => write!(f, "unexpected `{}`", visible(found)),
        }
    }
}

impl Error {
    /// An error that is yet to be [located](Self::located).
    pub fn new(span: Range<usize>, cause: Cause) -> Self {
        Self { span, cause, line: 1, column: 1, has_crlf: false }
    }

    /// This error with its line and column in `source`.
    #[must_use]
    pub fn located(mut self, source: &str) -> Self {
        let before = source.get(..self.span.start).unwrap_or(source);
        self.line = before.split('\n').count();
        self.column = last_line(before).chars().count() + 1;
        self.has_crlf = source.contains("\r\n");
        self
    }

    /// What to write instead.
    pub fn suggestion(&self) -> String {
        match &self.cause {
            Cause::Unclosed { .. } | Cause::Unexpected { .. } if self.has_crlf => {
                "bash reads a carriage return as text: end lines with LF alone".into()
            }
            cause => cause.suggestion(),
        }
    }

    /// The whole message, pointing at the text.
    pub fn render(&self, source: &str) -> String {
        let (before, after) = source.split_at_checked(self.span.start).unwrap_or((source, ""));
        let before = last_line(before);
        let after = after.split('\n').next().unwrap_or_default();
        let start = before.char_indices().rev().take(CONTEXT).last().map_or(0, |(at, _)| at);
        let end = after.char_indices().nth(CONTEXT).map_or(after.len(), |(at, _)| at);
        let before = visible(&before[start..]);
        let after = &after[..end];
        let marked = visible(after.get(..self.span.len()).unwrap_or(after));

        let Self { cause, line, column, .. } = self;
        let gutter = " ".repeat(line.to_string().len());
        let indent = " ".repeat(before.chars().count());
        let carets = "^".repeat(marked.chars().count().max(1));
        format!(
            "{cause}\n{gutter}--> line {line}:{column}\n{line} | {before}{}\n{gutter} | {indent}{carets} {}",
            visible(after),
            self.suggestion(),
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}:{}: {}; {}", self.line, self.column, self.cause, self.suggestion())
    }
}

impl std::error::Error for Error {}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

/// `text` with no control character that a terminal would act on.
fn visible(text: &str) -> String {
    let show = |c: char| match c {
        '\t' => " ".to_owned(),
        '\'' | '"' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(show).collect()
}
