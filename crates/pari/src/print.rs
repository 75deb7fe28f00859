//! Text for a terminal. What users and agents wrote stays text there.

use std::io::{self, Write};

/// Writes a line to stdout, and leaves a closed pipe for `main` to end quietly on.
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stdout(), "{}", $crate::print::lines(&format!($($argument)*)))
    }};
}
pub(crate) use say;

/// Writes a line of JSON to stdout.
pub fn json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

/// Writes a message of pari's own to stderr.
pub fn note(message: &str) {
    let _ = io::stderr().write_all(format!("pari: {}\n", lines(message)).as_bytes());
}

/// Text of several lines, each made harmless.
pub fn lines(text: &str) -> String {
    text.split('\n').map(pari_grant::escaped).collect::<Vec<_>>().join("\n")
}
