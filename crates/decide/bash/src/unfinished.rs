//! Whether a shell would wait for more.

use crate::error::Cause;
use crate::parser::parse;

/// Whether the next line of input belongs to `text`: after a backslash or `&&`, or inside a quote,
/// a loop or a heredoc.
pub fn is_unfinished(text: &str) -> bool {
    match parse(text, None).map_err(|error| error.cause) {
        // Only a heredoc takes a stray `)`. A subshell can start a line, but cannot continue one.
        Ok(_) => {
            let takes = |more| parse(&format!("{text}{more}"), None).is_ok();
            takes("\n)") || (text.ends_with('\\') && !takes("\n(:)"))
        }
        Err(Cause::Unclosed { .. }) => true,
        Err(Cause::Unexpected { found, .. }) => found.is_empty(),
        Err(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::is_unfinished;

    #[test]
    fn a_shell_waits_only_for_what_is_open() {
        for text in ["a \\", "a &&", "a |", "if a; then", "a 'b", "a $(b", "cat <<E", "cat <<E\nb"]
        {
            assert!(is_unfinished(text), "{text}");
        }
        for text in ["", "a", "a &", "a \\\\", "a # b \\", "a )", "fi", "cat <<E\nb\nE"] {
            assert!(!is_unfinished(text), "{text}");
        }
    }
}
