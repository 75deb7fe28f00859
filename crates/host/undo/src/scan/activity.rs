//! Where something has happened, for those who guard particular files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rustix::fs::inotify::ReadFlags;

/// The events that put something at a name, or take it away.
pub(super) const NAMING: ReadFlags = ReadFlags::CREATE
    .union(ReadFlags::DELETE)
    .union(ReadFlags::MOVED_FROM)
    .union(ReadFlags::MOVED_TO);

#[derive(Default)]
pub(crate) struct Activity {
    /// The folders in which an entry may have changed.
    pub(crate) folders: HashSet<PathBuf>,
    /// The [`NAMING`] events of each notable path.
    pub(crate) notable_paths: HashMap<PathBuf, ReadFlags>,
}

impl Activity {
    pub(super) fn note_folder(&mut self, folder: &Path) {
        if !self.folders.contains(folder) {
            self.folders.insert(folder.into());
        }
    }

    pub(super) fn record_notable(&mut self, path: PathBuf, event: ReadFlags) {
        *self.notable_paths.entry(path).or_insert(ReadFlags::empty()) |= event & NAMING;
    }

    pub(crate) fn take_renamed_over(&mut self, path: &Path) -> bool {
        self.notable_paths.remove(path) == Some(ReadFlags::MOVED_TO)
    }
}
