//! Text for a terminal. What users and agents wrote stays text there.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use pari_engine::Exit;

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

/// Says what went wrong, and how that ends the process.
pub fn report(error: &anyhow::Error) -> Exit {
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return Exit::Signal(rustix::process::Signal::PIPE.as_raw());
    }
    note(&format!("{error:#}"));
    error.downcast_ref().map_or(Exit::FAILED, pari_engine::Error::exit)
}

/// Text of several lines, each made harmless.
pub fn lines(text: &str) -> String {
    text.split('\n').map(pari_grant::escaped).collect::<Vec<_>>().join("\n")
}

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Text for stdout, in colour if that is a terminal and `NO_COLOR` has no objection.
pub struct Page {
    text: String,
    has_colour: bool,
}

impl Page {
    pub fn new() -> Self {
        let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Self { text: String::new(), has_colour }
    }

    pub fn plain(&mut self, text: &str) -> &mut Self {
        self.styled(Style::new(), text)
    }

    pub fn styled(&mut self, style: Style, text: &str) -> &mut Self {
        let style = if self.has_colour { style } else { Style::new() };
        self.text += &format!("{style}{}{style:#}", lines(text));
        self
    }

    pub fn print(&self) -> io::Result<()> {
        io::stdout().write_all(self.text.as_bytes())
    }
}
