//! Quoting text for git's wildcard patterns, as in conditional includes and ignore files.

/// A pattern that matches `text`, and fits on one line.
pub fn as_pattern(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\r' => pattern.push('?'),
            '\\' | '*' | '?' | '[' | ' ' => pattern.extend(['\\', character]),
            _ => pattern.push(character),
        }
    }
    pattern
}
