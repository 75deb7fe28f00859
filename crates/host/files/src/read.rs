//! Reading a file, or some of its lines.

use std::io::{BufRead, BufReader, Read};
use std::num::NonZeroU64;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::fs::CWD;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::error::{Error, Fault, MAX_BYTES};
use crate::open;
use crate::path::ResolvedPath;

/// A range of lines. It is spelt `10:20`, `10:`, `:20` or `10`. The default is all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    /// Counted from 1.
    pub first: NonZeroU64,
    /// How many, at most.
    pub count: Option<u64>,
}

impl Default for Lines {
    fn default() -> Self {
        Self { first: NonZeroU64::MIN, count: None }
    }
}

impl FromStr for Lines {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "lines count from 1, and a range is `10:20`, `10:`, `:20` or `10`";
        let (first, last) = text.split_once([':', '-']).unwrap_or((text, text));
        match (line_number(first).map(|first| first.unwrap_or(NonZeroU64::MIN)), line_number(last))
        {
            (Ok(first), Ok(Some(last))) if last < first => Err("the range ends before it starts"),
            (Ok(first), Ok(last)) => {
                Ok(Self { first, count: last.map(|last| last.get() - first.get() + 1) })
            }
            _ => Err(FORMS),
        }
    }
}

/// `None` is an open end.
fn line_number(text: &str) -> Result<Option<NonZeroU64>, std::num::ParseIntError> {
    if text.is_empty() { Ok(None) } else { text.parse().map(Some) }
}

/// What was read.
#[derive(Debug, Serialize)]
pub struct Content {
    /// The file.
    pub path: String,
    /// The number of the first line.
    pub first_line: u64,
    /// How many lines these are.
    pub lines: u64,
    /// Whether the file goes on after them.
    pub more: bool,
    /// As they are in the file. They are serialised as `content`, with an `encoding` that is
    /// `utf-8` or else `base64`.
    #[serde(flatten, serialize_with = "encode")]
    pub bytes: Vec<u8>,
}

fn encode<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    let (encoding, content) = match str::from_utf8(bytes) {
        Ok(text) => ("utf-8", text),
        Err(_) => ("base64", &*BASE64_STANDARD.encode(bytes)),
    };
    let mut map = serializer.serialize_map(Some(2))?;
    map.serialize_entry("encoding", encoding)?;
    map.serialize_entry("content", content)?;
    map.end()
}

impl ResolvedPath {
    /// Reads these lines of the file.
    pub fn read(&self, range: Lines) -> Result<Content, Error> {
        self.attempt("read", || {
            let mut file = BufReader::new(open::file(CWD, &self.host)?);
            for line in 1..range.first.get() {
                if file.skip_until(b'\n')? == 0 {
                    return Err(Fault::PastTheEnd(line - 1));
                }
            }
            let mut rest = file.take(MAX_BYTES + 1);
            let mut bytes = Vec::new();
            let mut lines = 0;
            while range.count != Some(lines) && rest.read_until(b'\n', &mut bytes)? > 0 {
                lines += 1;
            }
            if rest.limit() == 0 {
                return Err(Fault::TooLarge("read a range of its lines"));
            }
            let first_line = range.first.get();
            let more = !rest.fill_buf()?.is_empty();
            if lines == 0 && !more && first_line > 1 {
                return Err(Fault::PastTheEnd(first_line - 1));
            }
            Ok(Content { path: self.shown(), first_line, lines, more, bytes })
        })
    }
}
