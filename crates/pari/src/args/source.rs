//! The line to judge, from an argument, plain words or a file.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::{Args, ValueHint};
use pari_bash::{MAX_LENGTH, quote_bytes};

// A doc comment here would replace that of each command which takes a line.
#[derive(Args)]
#[group(id = "source", multiple = false)]
pub struct Source {
    /// One bash line, in quotes.
    #[arg(value_hint = ValueHint::CommandString)]
    line: Option<OsString>,
    /// Read the line from a file.
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: Option<Utf8PathBuf>,
    /// A program and its arguments, as plain words.
    #[arg(last = true, value_name = "WORDS")]
    pub words: Vec<OsString>,
}

impl Source {
    /// Does `work` with the line. A fault in its syntax names the file that it came from.
    pub fn with<T>(self, work: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let file = self.file.clone();
        work(&self.read()?).map_err(|error| match (file, error.downcast_ref()) {
            (Some(file), Some(pari_engine::Error::Syntax(_))) => error.context(file),
            _ => error,
        })
    }

    fn read(self) -> Result<String> {
        match self {
            Self { line: Some(line), .. } => as_text(line),
            Self { file: Some(file), .. } => from_file(&file),
            Self { words, .. } if !words.is_empty() => Ok(joined(&words)),
            _ => bail!("give a line in quotes, `--file FILE`, or `-- PROGRAM ARGUMENTS`"),
        }
    }
}

/// The line for a shell's `-c LINE [NAME [ARGUMENT]...]`.
pub fn shell_line(words: Vec<OsString>) -> Result<String> {
    let mut words = words.into_iter();
    let line = as_text(words.next().unwrap_or_default())?;
    Ok(match words.as_slice() {
        [] => line,
        rest => format!("bash -c -- {} {}", pari_bash::quote(&line), joined(rest)),
    })
}

fn joined(words: &[OsString]) -> String {
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

fn quoted(word: &OsStr) -> String {
    quote_bytes(word.as_encoded_bytes()).into_owned()
}

/// Bytes that are not UTF-8 become escapes, which stand for text that is known at run time.
fn as_text(line: OsString) -> Result<String> {
    line.into_string().or_else(|line| {
        pari_bash::parse(&line.to_string_lossy(), None)?;
        Ok(format!("eval -- {}", quoted(&line)))
    })
}

fn from_file(file: &Utf8Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read =
        File::open(file).and_then(|it| it.take(MAX_LENGTH as u64 + 1).read_to_end(&mut bytes));
    ensure!(
        read.with_context(|| format!("cannot read {file}"))? <= MAX_LENGTH,
        "{file} is longer than the limit of {} MiB for a line",
        MAX_LENGTH >> 20
    );
    let text = String::from_utf8(bytes).with_context(|| format!("{file} is not UTF-8 text"))?;
    Ok(as_saved_on_unix(&text))
}

/// Without a byte-order mark, and without CRLF if that is how every line ends.
fn as_saved_on_unix(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.matches('\n').count() == text.matches("\r\n").count() {
        text.replace("\r\n", "\n")
    } else {
        text.to_owned()
    }
}
