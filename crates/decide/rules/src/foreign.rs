//! Rules that are written in another tool's syntax.

use crate::advice::{kinds, nearest_keyword};
use crate::error::LineError;
use crate::grammar;
use crate::rule::Rule;

/// A better error than `error`, if `line` is unreadable because it is another tool's rule.
pub(crate) fn explain(error: LineError, line: &str) -> LineError {
    if error.is_unreadable
        && let Some(rule) = translated(line)
    {
        let advice = format!("pari writes it as `{rule}`; `pari rules import` converts a file");
        return LineError::new(0..line.len(), "this is another tool's kind of rule", advice);
    }
    error
}

/// `Bash(git push:*)` and its kin, as pari writes them.
fn translated(line: &str) -> Option<Rule> {
    let (head, inside) = line.trim().strip_suffix(')')?.split_once('(')?;
    let (verb, tool) = head.split_once([' ', '\t']).unwrap_or(("allow", head));
    let tool = nearest_keyword(tool.trim(), kinds()).filter(|_| !inside.contains('('))?;
    let inside = inside.strip_prefix("domain:").unwrap_or(inside);
    let words = inside.strip_suffix(":*").map_or(inside.to_owned(), |start| format!("{start} *"));
    grammar::line(&format!("{verb} {tool} {words}")).ok()?
}
