//! What a timeline can tell between checkpoints, and to those who guard particular files.

use std::collections::HashSet;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};

use super::Timeline;
use crate::line::{LineId, LineKind};

impl Timeline {
    /// Brings the tree up to date, but credits nothing yet. A checkpoint has to follow at once, and
    /// does not look again.
    pub fn settle(&mut self) {
        if !std::mem::replace(&mut self.has_scanned, true) {
            self.scanner.forget_other_roots();
        }
        self.scanner.settle();
        self.is_settled = true;
    }

    /// The notable paths that were created or changed while this line was open, sorted.
    pub fn touched(&self, id: LineId) -> Vec<PathBuf> {
        let Some(position) = self.position(id) else { return Vec::new() };
        let credited = self.progress.open[position].touched.iter();
        let mut touched: Vec<_> = credited.chain(self.scanner.tree.touched()).cloned().collect();
        touched.sort();
        touched.dedup();
        touched
    }

    /// Every notable path outside `.git` folders, sorted. A file that was read comes with git's blob
    /// id for its content, unless a folder above it is locked.
    pub fn notable_paths(&self) -> impl Iterator<Item = (&Path, Option<[u8; 20]>)> {
        self.scanner.tree.notable_paths().map(|(path, id)| (path, id.map(|id| id.0)))
    }

    /// The folders in which an entry may have changed since the last call.
    pub fn take_active_folders(&mut self) -> HashSet<PathBuf> {
        std::mem::take(&mut self.scanner.activity.folders)
    }

    /// Whether all that has happened to a notable path's name is a rename onto it, since
    /// [`Self::forget_renames`]. Without events the answer is no.
    pub fn was_renamed_over(&mut self, notable_path: &Path) -> bool {
        self.work_ahead();
        self.scanner.activity.take_renamed_over(notable_path)
    }

    /// Starts [`Self::was_renamed_over`] afresh.
    pub fn forget_renames(&mut self) {
        self.scanner.activity.notable_paths.clear();
    }

    /// The git folder of the project's repository.
    pub fn git_folder(&self) -> Option<&Path> {
        self.scanner.git.folder()
    }

    /// Becomes readable when [`Self::work_ahead`] has something to do.
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.scanner.descriptor()
    }

    /// Whether every change makes [`Self::descriptor`] readable. If not, only a checkpoint finds some.
    pub fn hears_everything(&self) -> bool {
        self.scanner.hears_everything()
    }

    /// Does a part of the next checkpoint's work now. Nothing depends on it but speed.
    pub fn work_ahead(&mut self) {
        self.scanner.work_ahead();
        self.is_settled = false;
    }

    /// Whether a file that a client has announced has been written, so that a checkpoint is due.
    pub fn has_announced_write(&self) -> bool {
        self.open_lines().any(|(line, _)| {
            matches!(&line.kind, LineKind::Announced(path) if self.scanner.has_news_of(path))
        })
    }
}
