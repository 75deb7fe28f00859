//! What to say of a line that cannot be split into words.

use crate::error::LineError;

/// The error for a line that cannot be split into words from `start` on.
pub(crate) fn error(line: &str, start: usize) -> LineError {
    let rest = &line[start..];
    let first = rest.chars().next().unwrap_or(' ');
    let here = start..start + first.len_utf8();
    let (cause, advice) = match first {
        '>' if line[..start].ends_with('-') => {
            ("`->` touches the word before it".to_owned(), "put a space in front of `->`")
        }
        '<' if line.starts_with("<<<<<<<") => (
            "a merge has left a conflict here".to_owned(),
            "no command runs until the user resolves it, or aborts the merge, outside pari",
        ),
        '\n' => ("a rule is one line".to_owned(), "give one rule at a time"),
        '\r' => ("a carriage return stands alone".to_owned(), "save with LF or CRLF line ends"),
        '\\' => ("`\\` escapes nothing".to_owned(), "a rule is one line; write `\\\\` for a `\\`"),
        _ if is_operator(first) => (
            format!("`{first}` is shell syntax, and a rule matches one simple command"),
            "write a rule for each command, without redirections; or quote this character",
        ),
        '$' | '"' if expands(rest) => (
            "a rule expands no variable or command".to_owned(),
            "write `~` for the home, `*` for any text, or single quotes for a plain `$`",
        ),
        '$' | '"' | '\'' => (
            "this quote is not closed, or holds a bad escape".to_owned(),
            "close it on the same line",
        ),
        _ => (
            format!("the character U+{:04X} is easy to misread", u32::from(first)),
            "use plain spaces and quotes, or put it in single quotes",
        ),
    };
    LineError::new(here, cause, advice).unreadable()
}

fn expands(rest: &str) -> bool {
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next().is_some_and(|text| text.contains(['$', '`'])),
        None => !rest.starts_with("$'"),
    }
}

pub(crate) fn is_operator(c: char) -> bool {
    matches!(c, '|' | '&' | ';' | '<' | '>' | '(' | ')' | '`')
}
