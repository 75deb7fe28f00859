//! The steps of a rebase.

/// The command of one line of `git-rebase-todo`, if that step runs one.
pub fn exec_command(line: &[u8]) -> Option<&[u8]> {
    let mut words = line.trim_ascii().splitn(2, u8::is_ascii_whitespace);
    match words.next()? {
        b"exec" | b"x" => Some(words.next().unwrap_or_default().trim_ascii()),
        _ => None,
    }
}
