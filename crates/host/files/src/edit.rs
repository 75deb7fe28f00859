//! Replacing a piece of a file, and keeping every other byte.

use std::io::{Read, Write};
use std::path::Path;

use memchr::memmem::{Finder, find, find_iter};
use rustix::fs::CWD;
use serde::Serialize;

use crate::error::{Error, Fault, MAX_BYTES};
use crate::open;
use crate::path::ResolvedPath;
use crate::write::{Replacement, lock};

const TOO_LARGE: Fault = Fault::TooLarge("change it with a command such as `sed -i`");

/// What to replace, and with what.
#[derive(Clone, Copy, Debug)]
pub struct Edit<'a> {
    /// It has to be in the file exactly once.
    pub old: &'a [u8],
    /// What takes its place.
    pub new: &'a [u8],
    /// Whether `old` may be there more often, and is replaced each time.
    pub all: bool,
}

/// What was changed.
#[derive(Debug, Serialize)]
pub struct Edited {
    /// The file.
    pub path: String,
    /// In how many places.
    pub replaced: usize,
    /// The line of the first one.
    pub line: usize,
}

impl ResolvedPath {
    /// Edits the file, as [`ResolvedPath::write`] would replace it. Edits wait for each other.
    pub fn edit(&self, edit: Edit<'_>, staging: &Path) -> Result<Edited, Error> {
        self.attempt("edit", || {
            let staging = lock(staging)?;
            let mut text = Vec::new();
            let mut file = open::file(CWD, &self.host)?.take(MAX_BYTES + 1);
            if file.read_to_end(&mut text)? as u64 > MAX_BYTES {
                return Err(TOO_LARGE);
            }
            let (edited, places) = edit.apply(&text)?;
            let mut replacement = Replacement::begin(&self.host)?;
            replacement.file().write_all(&edited)?;
            replacement.commit(&staging)?;
            let line = 1 + find_iter(&text[..places[0]], "\n").count();
            Ok(Edited { path: self.shown(), replaced: places.len(), line })
        })
    }
}

impl Edit<'_> {
    /// The new text, and each place of the old one that was changed. There is at least one.
    fn apply(self, text: &[u8]) -> Result<(Vec<u8>, Vec<usize>), Fault> {
        if self.old.is_empty() {
            return Err(Fault::NothingToFind);
        }
        // People and models write `\n`, whatever the file has.
        let ends = find_iter(text, "\n").count();
        let is_crlf = ends > 0 && ends == find_iter(text, "\r\n").count();
        let (old, new) = if is_crlf || find(text, self.old).is_none() {
            (with_crlf(self.old), with_crlf(self.new))
        } else {
            (self.old.to_vec(), self.new.to_vec())
        };
        let finder = Finder::new(&old);
        let places: Vec<_> = finder.find_iter(text).collect();
        match places[..] {
            [] => return Err(Fault::Missing),
            _ if self.all => {}
            [only] if finder.find(&text[only + 1..]).is_none() => {}
            // A second one may overlap the first.
            _ => return Err(Fault::Ambiguous(places.len().max(2))),
        }
        let size = places.len().saturating_mul(new.len()) as u64;
        if size.saturating_add((text.len() - places.len() * old.len()) as u64) > MAX_BYTES {
            return Err(TOO_LARGE);
        }
        let mut edited = Vec::new();
        let mut done = 0;
        for &place in &places {
            edited.extend(text[done..place].iter().chain(&new));
            done = place + old.len();
        }
        edited.extend(&text[done..]);
        Ok((edited, places))
    }
}

fn with_crlf(text: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(text.len());
    for &byte in text {
        if byte == b'\n' && converted.last() != Some(&b'\r') {
            converted.push(b'\r');
        }
        converted.push(byte);
    }
    converted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, old: &str, new: &str, all: bool) -> Result<String, Fault> {
        let edit = Edit { old: old.as_bytes(), new: new.as_bytes(), all };
        edit.apply(text.as_bytes()).map(|(text, _)| String::from_utf8_lossy(&text).into_owned())
    }

    #[test]
    fn line_ends_are_the_files_own() {
        let cases = [
            ("a\nb", "a\nb", "x\ny", "x\ny"),
            ("a\r\nb\r\n", "a\nb", "x\ny", "x\r\ny\r\n"),
            ("a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"),
            ("a\r\nb\r\n", "b", "x\ny", "a\r\nx\r\ny\r\n"),
            ("a\r\nb\r\n", "\nb", "", "a\r\n"),
            ("a\r\nb\nc\n", "a\nb", "x\ny", "x\r\ny\nc\n"),
            ("a\r\nb\nc\n", "b\nc", "x\ny", "a\r\nx\ny\n"),
            ("\u{feff}\ta", "a", "b", "\u{feff}\tb"),
        ];
        for (text, old, new, wanted) in cases {
            assert_eq!(edited(text, old, new, false).ok().as_deref(), Some(wanted), "{text:?}");
        }
    }

    #[test]
    fn the_old_text_has_to_be_there_once() {
        assert!(matches!(edited("abc", "", "x", true), Err(Fault::NothingToFind)));
        assert!(matches!(edited("abc", "B", "x", true), Err(Fault::Missing)));
        assert!(matches!(edited("a a a", "a", "x", false), Err(Fault::Ambiguous(3))));
        assert!(matches!(edited("aaa", "aa", "x", false), Err(Fault::Ambiguous(2))));
        assert_eq!(edited("a a a", "a", "aa", true).ok().as_deref(), Some("aa aa aa"));
    }
}
