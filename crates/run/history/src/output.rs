//! Where a command's text goes.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// A command's two streams.
pub struct Output<'a> {
    /// For its result.
    pub stdout: &'a mut dyn Write,
    /// For pari's own remarks.
    pub stderr: &'a mut dyn Write,
    /// Whether `stdout` takes colours.
    pub has_colour: bool,
    /// Whether `stdout` is a terminal, where a file's control characters have to be escaped.
    pub is_terminal: bool,
}

impl Output<'_> {
    pub(crate) fn styled(&mut self, style: Style, text: impl Display) -> io::Result<()> {
        let style = if self.has_colour { style } else { PLAIN };
        write!(self.stdout, "{style}{text}{style:#}")
    }

    pub(crate) fn line(&mut self, style: Style, text: impl Display) -> io::Result<()> {
        self.styled(style, text)?;
        writeln!(self.stdout)
    }

    pub(crate) fn json(&mut self, value: &serde_json::Value) -> io::Result<()> {
        writeln!(self.stdout, "{value}")
    }

    pub(crate) fn note(&mut self, text: impl Display) -> io::Result<()> {
        self.stdout.flush()?;
        writeln!(self.stderr, "pari: {text}")
    }
}

/// "1 file", "2 files".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
