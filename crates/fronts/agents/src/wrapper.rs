//! The command that a client runs in place of the model's: `pari run --ticket NAME -- 'LINE'`.
//!
//! All that matters is in the ticket. The client's standing permission for the wrapper therefore
//! allows nothing that the hook has not seen.

use pari_engine::Token;
use pari_grant::escaped;

/// Linux limits one argument to 128 KiB, and escaping makes a line longer.
const MOST_SHOWN: usize = 8 << 10;

/// How every wrapped command starts.
pub(crate) fn prefix(binary: &str) -> String {
    format!("{} run --ticket", pari_bash::quote(binary))
}

/// The command that a client runs in place of `line`.
pub(crate) fn wrapped(binary: &str, ticket: Token, line: &str) -> String {
    format!("{} {ticket} -- {}", prefix(binary), quoted(&shown(line)))
}

/// A line as its wrapper carries it, for people to read.
pub fn shown(line: &str) -> String {
    let start = &line[..line.floor_char_boundary(MOST_SHOWN)];
    let rows: Vec<_> = start.split('\n').map(|row| row.split('\t').map(escaped)).collect();
    let rows: Vec<_> = rows.into_iter().map(|row| row.collect::<Vec<_>>().join("\t")).collect();
    let cut = format!(" ... cut: {} bytes in all", line.len());
    rows.join("\n") + if start.len() < line.len() { &cut } else { "" }
}

/// Uses single quotes, which every client's own parser knows. It breaks up `$(`, which one of them
/// takes for a substitution even there.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r#"'"'"'"#).replace("$(", "$''("))
}

/// The line inside a wrapped command. A model that sees such commands imitates them.
pub(crate) fn unwrapped(line: &str, binary: &str) -> Option<String> {
    let line = line.trim_start_matches("PARI_ASKS=1 ");
    match &pari_bash::split(line.strip_prefix(&prefix(binary))?)?[..] {
        [_ticket, dashes, inner] if dashes == "--" => Some(inner.clone()),
        _ => None,
    }
}
