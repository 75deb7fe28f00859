//! Where the shell's lines come from: a person at a line editor, or a pipe.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use pari_bash::{MAX_LENGTH, is_unfinished};
use pari_engine::Project;
use pari_sys::Signals;
use rustix::process::Signal;
use rustix::termios::tcgetwinsize;
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

const HISTORY: usize = 2000;

pub enum Input {
    Typed {
        editor: Box<DefaultEditor>,
        history: Utf8PathBuf,
        /// A Ctrl-C between two lines must not end the shell.
        _keys: Signals,
    },
    Piped,
}

/// What one read gave.
enum Row {
    Text(String),
    Cancelled,
    End,
}

impl Input {
    pub fn open(project: &Project) -> Result<Self> {
        if !io::stdin().is_terminal() {
            return Ok(Self::Piped);
        }
        let config = Config::builder()
            .behavior(Behavior::PreferTerm)
            .history_ignore_space(true)
            .max_history_size(HISTORY)?;
        let mut editor = DefaultEditor::with_config(config.build())?;
        let history = project.history()?;
        // A shell without its history is still a shell.
        let _ = editor.load_history(&history);
        let _keys = Signals::catch(&[Signal::INT, Signal::QUIT])?;
        Ok(Self::Typed { editor: editor.into(), history, _keys })
    }

    pub fn is_typed(&self) -> bool {
        matches!(self, Self::Typed { .. })
    }

    /// A command's stdin. It must not swallow the rest of a script.
    pub fn for_commands(&self) -> io::Result<OwnedFd> {
        match self {
            Self::Typed { .. } => io::stdin().as_fd().try_clone_to_owned(),
            Self::Piped => File::open("/dev/null").map(Into::into),
        }
    }

    /// The next line, with as many rows as it takes to finish it.
    pub fn next(&mut self, prompt: &str) -> Result<Option<String>> {
        if self.is_typed() {
            leave_unfinished_row();
        }
        let mut line = None::<String>;
        while line.as_ref().is_none_or(|line| !is_slash(line) && is_unfinished(line)) {
            line = match (self.row(if line.is_none() { prompt } else { "> " })?, line) {
                (Row::Text(row), None) => Some(row),
                (Row::Text(row), Some(line)) => Some(line + "\n" + &row),
                (Row::Cancelled, _) => None,
                (Row::End, line) => return Ok(line),
            };
        }
        if let Self::Typed { editor, history, .. } = self
            && let Some(line) = &line
        {
            let _ = editor.add_history_entry(line).and_then(|_| editor.append_history(history));
        }
        Ok(line)
    }

    fn row(&mut self, prompt: &str) -> Result<Row> {
        let Self::Typed { editor, .. } = self else { return piped_row() };
        match editor.readline(prompt) {
            Ok(row) => Ok(Row::Text(row)),
            Err(ReadlineError::Interrupted) => Ok(Row::Cancelled),
            Err(ReadlineError::Eof) => Ok(Row::End),
            Err(error) => Err(error).context("cannot read from the terminal"),
        }
    }
}

/// The prompt overwrites its row, and output need not end with a newline. A row's worth of blanks
/// reaches the next row only if this one has something in it.
fn leave_unfinished_row() {
    if let Ok(size) = tcgetwinsize(io::stderr()) {
        let _ = io::stderr().write_all((" ".repeat(size.ws_col.into()) + "\r").as_bytes());
    }
}

fn is_slash(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(super::slash::is_command)
}

fn piped_row() -> Result<Row> {
    let mut row = String::new();
    // Past the limit is enough for the grammar to name it.
    let read = io::stdin().lock().take(MAX_LENGTH as u64 + 8).read_line(&mut row);
    if read.context("cannot read the next line")? == 0 {
        return Ok(Row::End);
    }
    let row = row.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    Ok(Row::Text(row.to_owned()))
}
