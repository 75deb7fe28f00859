//! The things that changes are credited to.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::SystemTime;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// The id of a log entry: eight hexadecimal digits. The first is a letter, so that no id reads as
/// a duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LineId(u32);

impl LineId {
    const FIRST: u32 = 0xa000_0000;

    /// A new id.
    pub fn random() -> Self {
        let number = RandomState::new().hash_one(SystemTime::now());
        Self(Self::FIRST + (number % u64::from(u32::MAX - Self::FIRST)) as u32)
    }
}

impl fmt::Display for LineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl FromStr for LineId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match u32::from_str_radix(text, 16) {
            Ok(number) if number >= Self::FIRST => Ok(Self(number)),
            _ => Err("an id is eight characters, as `pari log` shows them"),
        }
    }
}

/// What makes the changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LineKind {
    /// A shell line.
    Command,
    /// One of pari's file tools, which writes only this file and the folders above it.
    FileTool(#[serde(with = "pari_os::path_bytes")] PathBuf),
    /// A client's own file tool, which is about to write this file and will not report back.
    Announced(#[serde(with = "pari_os::path_bytes")] PathBuf),
    /// An undo of the history's steps with these numbers.
    Undo(Vec<u64>),
    /// A time in which a line's processes ran unattended. The user may have made these changes, so
    /// they are taken back only when asked for.
    Background,
}

/// A line, or anything else that has an entry in the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    /// Its id in the log.
    pub id: LineId,
    /// What kind of thing it is.
    pub kind: LineKind,
    /// When it began.
    pub began: SystemTime,
    /// Its text for people, with secrets masked.
    pub command: String,
    /// The folders that it can write. A change anywhere else is someone else's.
    pub roots: Vec<Utf8PathBuf>,
    /// Whether its processes are in a sandbox.
    pub is_sandboxed: bool,
    /// Whether it can write git folders that exist already.
    pub writes_git: bool,
    /// Whether it pushed, which cannot be taken back.
    pub pushes: bool,
}

impl Line {
    /// A command that begins now, and has no git write so far.
    pub fn new(id: LineId, command: &str, roots: Vec<Utf8PathBuf>) -> Self {
        const LONGEST: usize = 300;
        let cut = command.floor_char_boundary(LONGEST);
        let ellipsis = if cut < command.len() { "…" } else { "" };
        Self {
            id,
            kind: LineKind::Command,
            began: SystemTime::now(),
            command: format!("{}{ellipsis}", &command[..cut]),
            roots,
            is_sandboxed: false,
            writes_git: false,
            pushes: false,
        }
    }

    pub(crate) fn is_in_roots(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| pari_os::is_within(path, root.as_ref()))
    }
}

/// A line that has begun and not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenLine {
    pub(crate) line: Line,
    /// The process that will end it.
    pub(crate) owner: Option<i32>,
    /// The history's steps that hold its changes so far.
    pub(crate) steps: Vec<u64>,
    /// How many of those were there when its latest git write began.
    pub(crate) steps_before_git: usize,
    /// The notable paths that were created or changed since it began, by anyone.
    #[serde(with = "pari_os::path_bytes::list")]
    pub(crate) touched: Vec<PathBuf>,
}

impl OpenLine {
    pub(crate) fn new(line: Line, owner: Option<i32>) -> Self {
        Self { line, owner, steps: Vec::new(), steps_before_git: 0, touched: Vec::new() }
    }
}

/// All that a timeline has to remember besides the tree and the history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// In the order in which they began.
    pub(crate) open: Vec<OpenLine>,
    pub(crate) next_step: u64,
    pub(crate) last_undo: Option<LineId>,
}
