//! What a timeline is opened with.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// How much a project's store may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    /// Changes that are older are forgotten.
    pub age: Duration,
    /// The oldest changes are forgotten to stay below this size.
    pub bytes: u64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { age: Duration::from_secs(7 * 24 * 3600), bytes: 2 << 30 }
    }
}

/// Says whether the entry of this folder with this name is notable: one that pari has to know of
/// wherever it is, such as a `.git` or a `.env`.
pub type IsNotable = Rc<dyn Fn(&Path, &OsStr) -> bool>;

/// The fixed settings of a [`Timeline`](crate::Timeline). No path has a symlink in it.
#[derive(Clone)]
pub struct Options {
    /// The store's folder, which no command may be able to reach.
    pub store: PathBuf,
    /// The project. Its repository stands in for copies of clean tracked files.
    pub project: Utf8PathBuf,
    /// Folders that are never looked into, such as pari's own state.
    pub excluded: Vec<Utf8PathBuf>,
    /// `None` switches undo off. Folders and notable paths are still followed.
    pub bounds: Option<Bounds>,
    /// Whether the user's own git settings may convert files at checkout, as `core.autocrlf` does.
    pub git_converts: bool,
    /// Picks the entries that are followed in every folder, even in one that a tool rebuilds.
    pub is_notable: IsNotable,
    /// Picks the notable paths whose content is kept even there, since no build may bring it back.
    pub is_always_kept: fn(&Path) -> bool,
    /// The most inotify watches to use. Folders without one are scanned at each checkpoint.
    pub max_watches: usize,
}
