//! `pari file`.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use pari_engine::Exit;
use pari_engine::file::{Edit, Lines, Query};
use pari_grant::escaped;
use serde::Serialize;

use crate::args::Shared;
use crate::print::{self, say};
use crate::prompt::Terminal;

#[derive(Args)]
pub struct File {
    #[command(subcommand)]
    tool: Tool,
    /// Answer in JSON.
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Tool {
    /// Print a file, byte for byte.
    Read {
        /// Relative to the project, or absolute.
        path: PathBuf,
        /// Only these lines: 10:20, 10:, :20 or 10.
        #[arg(long, value_name = "RANGE")]
        lines: Option<Lines>,
    },
    /// Make or replace a file with stdin, in one step.
    Write {
        /// Relative to the project, or absolute.
        path: PathBuf,
    },
    /// Replace a text that is in a file exactly once.
    Edit {
        /// Relative to the project, or absolute.
        path: PathBuf,
        /// The text to replace.
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        old: OsString,
        /// What takes its place.
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        new: OsString,
        /// Replace it wherever it is.
        #[arg(long)]
        all: bool,
    },
    /// List a folder.
    List {
        /// Relative to the project, or absolute.
        #[arg(default_value = ".")]
        path: PathBuf,
    },
    /// Search the files that are neither hidden nor ignored.
    Search {
        /// A regular expression, as ripgrep takes it.
        regex: String,
        /// A file or a folder.
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Let capitals make no difference.
        #[arg(short, long)]
        ignore_case: bool,
        /// Only the files that match; with `!` in front, only the others.
        #[arg(short, long)]
        glob: Vec<String>,
        /// Stop after this many lines.
        #[arg(long, value_name = "COUNT", default_value_t = 100_000)]
        limit: usize,
    },
}

pub fn file(shared: &Shared, File { tool, json }: File) -> Result<()> {
    let done = use_tool(shared, tool, json);
    if json && let Err(error) = &done {
        let is_refusal = error.downcast_ref().map(pari_engine::Error::exit) == Some(Exit::REFUSED);
        let error_kind = if is_refusal { "refused" } else { "failed" };
        print::json(&serde_json::json!({ "error": error_kind, "message": format!("{error:#}") }))?;
    }
    done
}

fn use_tool(shared: &Shared, tool: Tool, json: bool) -> Result<()> {
    let engine = shared.engine()?;
    let asker = &mut Terminal;
    match tool {
        Tool::Read { path, lines } => {
            let content = engine.read_file(&path, lines.unwrap_or_default(), asker)?;
            show(json, &content, |content| {
                io::stdout().write_all(&content.bytes).and_then(|()| io::stdout().flush())
            })
        }
        Tool::Write { path } => show(json, &engine.write_file(&path, io::stdin(), asker)?, |it| {
            say!("wrote {} to {}", counted(it.bytes, "byte"), escaped(&it.path))
        }),
        Tool::Edit { path, old, new, all } => {
            let edit = Edit { old: old.as_encoded_bytes(), new: new.as_encoded_bytes(), all };
            show(json, &engine.edit_file(&path, edit, asker)?, |it| {
                let places = counted(it.replaced as u64, "place");
                say!("changed {places} in {}, from line {}", escaped(&it.path), it.line)
            })
        }
        Tool::List { path } => {
            show(json, &engine.list_files(&path, asker)?, |it| rows(&it.entries))
        }
        Tool::Search { regex, path, ignore_case, glob, limit } => {
            let query = Query { pattern: &regex, ignore_case, globs: &glob, limit };
            show(json, &engine.search_files(&path, query, asker)?, |found| {
                rows(&found.matches)?;
                if found.truncated {
                    print::note(&format!("stopped after {limit} lines; `--limit` shows more"));
                }
                if found.unreadable > 0 {
                    let places = counted(found.unreadable as u64, "path");
                    print::note(&format!("{places} could not be searched"));
                }
                Ok(())
            })
        }
    }
}

fn show<T: Serialize>(json: bool, result: &T, plain: impl Fn(&T) -> io::Result<()>) -> Result<()> {
    Ok(if json { print::json(result) } else { plain(result) }?)
}

/// One row each, whatever their names hold. Only a terminal is kept from other control characters.
fn rows(rows: &[impl Display]) -> io::Result<()> {
    let is_terminal = io::stdout().is_terminal();
    let mut out = BufWriter::new(io::stdout().lock());
    for row in rows.iter().map(ToString::to_string) {
        if is_terminal || row.contains('\n') {
            writeln!(out, "{}", row.split('\t').map(escaped).collect::<Vec<_>>().join("\t"))?;
        } else {
            writeln!(out, "{row}")?;
        }
    }
    out.flush()
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
