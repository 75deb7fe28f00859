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

use crate::error::{Error, Fault, MAX_BYTES};
use crate::open;
use crate::path::ResolvedPath;
use crate::walk::{Scope, Visited, Walk};

/// A longer line, such as a minified script, is cut.
const MAX_LINE: usize = 2000;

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
        .heap_limit(Some(MAX_BYTES as usize))
        .build()
        .into();
}

impl ResolvedPath {
    /// Searches this file, or the files below this folder. Symlinks, binary files and `.git` are
    /// passed over.
    pub fn search(&self, query: Query<'_>, scope: Scope<'_>) -> Result<Found, Error> {
        self.attempt("search", || {
            let matcher = RegexMatcherBuilder::new()
                .case_insensitive(query.ignore_case)
                .multi_line(true)
                .crlf(true)
                .line_terminator(Some(b'\n'))
                .build(query.pattern)
                .map_err(bad_pattern)?;
            let globs = globs(&self.real, query.globs).map_err(bad_pattern)?;
            let walk = Walk::new(scope, true);
            let count = AtomicUsize::new(0);
            let search = |file: File, real: &Path| {
                let mut found = Vec::new();
                let sink = Bytes(|line, bytes| {
                    let has_room = count.fetch_add(1, Relaxed) < query.limit;
                    if has_room {
                        found.push(Match { path: self.shown_below(real), line, text: text(bytes) });
                    } else {
                        walk.should_stop.store(true, Relaxed);
                    }
                    Ok(has_room)
                });
                SEARCHER.with_borrow_mut(|it| it.search_file(&matcher, &file, sink))?;
                Ok(found)
            };
            let visit = |visited: Visited<'_>| match visited {
                Visited::File { folder, name, real } if !is_excluded(&globs, real) => {
                    let found = open::file(folder, name).and_then(|file| search(file, real));
                    found.unwrap_or_else(|_| walk.skip_unreadable())
                }
                _ => Vec::new(),
            };
            let matches = match walk.run(self, &visit)? {
                Some(matches) => matches,
                None => search(open::file(CWD, &self.host)?, &self.real)?,
            };
            Ok(Found {
                matches,
                truncated: walk.should_stop.into_inner(),
                unreadable: walk.unreadable.into_inner(),
            })
        })
    }
}

fn bad_pattern(error: impl std::fmt::Display) -> Fault {
    Fault::Pattern(error.to_string())
}

fn globs(base: &Path, globs: &[String]) -> Result<Override, ignore::Error> {
    let mut builder = OverrideBuilder::new(base);
    for glob in globs {
        builder.add(glob)?;
    }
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
    let text = String::from_utf8_lossy(&line[..line.len().min(MAX_LINE + 4)]);
    match text.floor_char_boundary(MAX_LINE) {
        cut if cut < text.len() => format!("{}…", &text[..cut]),
        _ => text.into_owned(),
    }
}
