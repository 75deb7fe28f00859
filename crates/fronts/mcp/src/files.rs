//! The file tools, with results of a size that a model can read.

use std::fmt::Display;
use std::num::NonZero;
use std::path::PathBuf;

use pari_engine::Engine;
use pari_engine::file::{self, Lines, Query};
use serde::Deserialize;

use crate::call::Call;
use crate::output::{MOST_BYTES, bounded};
use crate::service::Failure;

const MOST_LINES: u64 = 2000;
const MOST_MATCHES: usize = 500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Read {
    path: PathBuf,
    offset: Option<NonZero<u64>>,
    limit: Option<u64>,
}

pub(crate) fn read(engine: &Engine, it: Read, mut call: &Call<'_>) -> Result<String, Failure> {
    let first = it.offset.unwrap_or(NonZero::<u64>::MIN);
    let lines = Lines { first, count: it.limit.or(Some(MOST_LINES)) };
    let content = engine.read_file(&it.path, lines, &mut call)?;
    // A reader goes on at the line that is named, so none before that may be left out.
    let mut end = 0;
    let mut next = first.get();
    for line in content.bytes.split_inclusive(|&byte| byte == b'\n') {
        if end > 0 && end + line.len() > MOST_BYTES {
            break;
        }
        end += line.len();
        next += 1;
    }
    let mut text = bounded(&content.bytes[..end]);
    if content.more || end < content.bytes.len() {
        text += &format!("\npari: the file goes on at line {next}");
    }
    Ok(text)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Write {
    path: PathBuf,
    content: String,
}

pub(crate) fn write(engine: &Engine, it: Write, mut call: &Call<'_>) -> Result<String, Failure> {
    let written = engine.write_file(&it.path, it.content.as_bytes(), &mut call)?;
    Ok(format!("wrote {}", written.path))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    path: PathBuf,
    old: String,
    new: String,
    #[serde(default)]
    all: bool,
}

pub(crate) fn edit(engine: &Engine, it: Edit, mut call: &Call<'_>) -> Result<String, Failure> {
    let edit = file::Edit { old: it.old.as_bytes(), new: it.new.as_bytes(), all: it.all };
    let edited = engine.edit_file(&it.path, edit, &mut call)?;
    Ok(format!("replaced {} in {}, from line {}", edited.replaced, edited.path, edited.line))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct List {
    #[serde(default)]
    path: PathBuf,
}

pub(crate) fn list(engine: &Engine, it: List, mut call: &Call<'_>) -> Result<String, Failure> {
    Ok(rows(&engine.list_files(&it.path, &mut call)?.entries))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Search {
    pattern: String,
    #[serde(default)]
    path: PathBuf,
    #[serde(default)]
    globs: Vec<String>,
    #[serde(default)]
    ignore_case: bool,
}

pub(crate) fn search(engine: &Engine, it: Search, mut call: &Call<'_>) -> Result<String, Failure> {
    let Search { pattern, path, globs, ignore_case } = &it;
    let query = Query { pattern, ignore_case: *ignore_case, globs, limit: MOST_MATCHES };
    let found = engine.search_files(path, query, &mut call)?;
    let mut text = rows(&found.matches);
    if found.truncated {
        text += &format!("\npari: stopped after {MOST_MATCHES} lines");
    }
    Ok(text)
}

fn rows(rows: &[impl Display]) -> String {
    let rows: Vec<_> = rows.iter().map(|row| row.to_string().replace('\n', "\\n")).collect();
    bounded(rows.join("\n").as_bytes())
}
