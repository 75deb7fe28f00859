//! Searching files for a regular expression, with ripgrep's libraries.

use std::cell::RefCell;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::sinks::Bytes;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use ignore::overrides::{Override, OverrideBuilder};
use rustix::fs::CWD;
use serde::Serialize;

use crate::walk::{Met, Walk};
use crate::{Error, Fault, MOST_BYTES, ResolvedPath, Scope, open};

/// A longer line, such as a minified script, is cut.
const LONGEST_LINE: usize = 2000;

/// What to search for.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// A regular expression, as ripgrep takes it.
    pub pattern: &'a str,
    /// Whether capitals make no difference.
    pub ignore_case: bool,
    /// If there are any, only the files that they match. One that starts with `!` excludes.
    pub globs: &'a [String],
    /// The search ends after this many lines.
    pub limit: usize,
}

/// The lines that match, by file and line.
#[derive(Debug, Serialize)]
pub struct Found {
    /// The lines.
    pub matches: Vec<Match>,
    /// Whether there are more than the limit.
    pub truncated: bool,
    /// How many files and folders could not be searched.
    pub unreadable: usize,
}

/// One line that matches.
#[derive(Debug, Serialize)]
pub struct Match {
    /// Its file.
    pub path: String,
    /// Its number.
    pub line: u64,
    /// Its text, without the line end. A cut is marked with `…`.
    pub text: String,
}

/// As grep prints it.
impl std::fmt::Display for Match {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.text)
    }
}

thread_local! {
    static SEARCHER: RefCell<Searcher> = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(MOST_BYTES as usize))
        .build()
        .into();
}

impl ResolvedPath {
    /// Searches this file, or the files below this folder. Links, binary files and `.git` are
    /// passed over.
    pub fn search(&self, query: Query<'_>, scope: Scope<'_>) -> Result<Found, Error> {
        let bad = |error: &dyn std::fmt::Display| Fault::Pattern(error.to_string());
        self.attempt("search", || {
            let matcher = RegexMatcherBuilder::new()
                .case_insensitive(query.ignore_case)
                .multi_line(true)
                .crlf(true)
                .line_terminator(Some(b'\n'))
                .build(query.pattern)
                .map_err(|error| bad(&error))?;
            let globs = globs(&self.real, query.globs).map_err(|error| bad(&error))?;
            let (walk, count) = (Walk::new(scope, true), AtomicUsize::new(0));
            let search = |file: File, real: &Path| {
                let mut found = Vec::new();
                let sink = Bytes(|line, bytes| {
                    let has_room = count.fetch_add(1, Relaxed) < query.limit;
                    match has_room {
                        true => found.push(Match {
                            path: self.shown_below(real),
                            line,
                            text: text(bytes),
                        }),
                        false => walk.is_over.store(true, Relaxed),
                    }
                    Ok(has_room)
                });
                SEARCHER.with_borrow_mut(|it| it.search_file(&matcher, &file, sink))?;
                Ok(found)
            };
            let visit = |met: Met<'_>| match met {
                Met::File { folder, name, real } if !is_excluded(&globs, real) => {
                    let found = open::file(folder, name).and_then(|file| search(file, real));
                    found.unwrap_or_else(|_| walk.pass_over())
                }
                _ => Vec::new(),
            };
            let matches = match walk.run(self, &visit)? {
                Some(matches) => matches,
                None => search(open::file(CWD, &self.host)?, &self.real)?,
            };
            let (truncated, unreadable) = (walk.is_over.into_inner(), walk.unreadable.into_inner());
            Ok(Found { matches, truncated, unreadable })
        })
    }
}

fn globs(base: &Path, globs: &[String]) -> Result<Override, ignore::Error> {
    let mut builder = OverrideBuilder::new(base);
    globs.iter().try_for_each(|glob| builder.add(glob).map(drop))?;
    builder.build()
}

/// Whether the globs leave out this file, or a folder that it is in.
fn is_excluded(globs: &Override, file: &Path) -> bool {
    let mut below = file.ancestors().take_while(|path| *path != globs.path());
    !globs.is_empty() && below.any(|path| globs.matched(path, path != file).is_ignore())
}

fn text(line: &[u8]) -> String {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let text = String::from_utf8_lossy(&line[..line.len().min(LONGEST_LINE + 4)]);
    match text.floor_char_boundary(LONGEST_LINE) {
        cut if cut < text.len() => format!("{}…", &text[..cut]),
        _ => text.into_owned(),
    }
}
