//! Housekeeping, which is done between requests so that a command seldom waits for it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::node::{Content, Keep};
use crate::scan::scanner::Scanner;
use crate::store::collect::collect;
use crate::store::history::{Change, History};

const SLICE: Duration = Duration::from_millis(2);
const COLLECT_EVERY: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Chores {
    /// Contents in the history that only git has. The index may no longer list them, so git is free
    /// to prune them, and they are copied to the store.
    from_git: Vec<Content>,
    last_collection: Option<Collection>,
    /// The size of the files that were deleted since then, and that the store now holds alone.
    orphaned_bytes: u64,
}

struct Collection {
    time: Instant,
    /// The space that was taken afterwards: all of it, and the part that is cheap to measure.
    total: u64,
    measured: u64,
}

impl Chores {
    /// Takes note of changes that are about to enter the history.
    pub(crate) fn note(&mut self, changes: &[Change], scanner: &mut Scanner) {
        let contents = changes.iter().flat_map(Change::contents);
        self.from_git.extend(contents.filter(|content| content.keep == Keep::Git));

        let max_size = scanner.options.bounds.unwrap_or_default().bytes / 2;
        let mut deleted_objects = HashMap::new();
        for change in changes {
            let Some(content) = change.before.as_ref().and_then(|node| node.content()) else {
                continue;
            };
            if matches!(content.keep, Keep::Inode | Keep::ObjectFile) {
                // If this fails, the descriptor still serves for as long as this process lives.
                let _ = scanner.contents.secure(content, max_size);
                self.orphaned_bytes += content.size;
            }
            if content.keep == Keep::ObjectFile
                && let Some(file) = scanner.contents.file_of(content.id)
            {
                deleted_objects.insert(change.path.clone(), file);
            }
        }
        // git has pruned, or the repository is gone. This is the last chance to read from it.
        if !deleted_objects.is_empty() {
            self.copy_from_git(scanner, deleted_objects, None);
        }
    }

    /// Works for a moment, and says whether there is more to do.
    pub(crate) fn work(&mut self, scanner: &mut Scanner, history: &mut History) -> bool {
        if !self.from_git.is_empty() {
            self.copy_from_git(scanner, HashMap::new(), Some(Instant::now() + SLICE));
            return true;
        }
        if self.is_collection_due(scanner, history) {
            self.collect(scanner, history);
        }
        false
    }

    /// Collects at once if the store is nearly full. Lines that follow each other closely leave no
    /// pause for [`Self::work`].
    pub(crate) fn keep_within_bound(&mut self, scanner: &mut Scanner, history: &mut History) {
        if self.is_nearly_full(scanner, history) {
            self.collect(scanner, history);
        }
    }

    fn collect(&mut self, scanner: &mut Scanner, history: &mut History) {
        let bounds = scanner.options.bounds.unwrap_or_default();
        let journal = scanner.tree.journal_bytes();
        let present = scanner.tree.contents();
        let result = collect(&mut scanner.contents, history, present, journal, bounds);
        let measured = measure(scanner, history);
        let total = result.unwrap_or(measured);
        self.last_collection = Some(Collection { time: Instant::now(), total, measured });
        self.orphaned_bytes = 0;
    }

    fn is_collection_due(&self, scanner: &Scanner, history: &History) -> bool {
        let Some(last) = &self.last_collection else { return true };
        let limit = scanner.options.bounds.unwrap_or_default().bytes;
        self.is_nearly_full(scanner, history)
            || self.growth(scanner, history) > last.total.max(limit / 8)
            || last.time.elapsed() > COLLECT_EVERY
    }

    fn is_nearly_full(&self, scanner: &Scanner, history: &History) -> bool {
        let limit = scanner.options.bounds.unwrap_or_default().bytes;
        let earlier = self.last_collection.as_ref().map_or(0, |last| last.total);
        let growth = self.growth(scanner, history);
        growth > 0 && earlier + growth > limit / 10 * 9
    }

    /// The space that has been taken since the last collection.
    fn growth(&self, scanner: &Scanner, history: &History) -> u64 {
        let earlier = self.last_collection.as_ref().map_or(0, |last| last.measured);
        measure(scanner, history).saturating_sub(earlier) + self.orphaned_bytes
    }

    fn copy_from_git(
        &mut self,
        scanner: &mut Scanner,
        deleted_objects: HashMap<PathBuf, PathBuf>,
        deadline: Option<Instant>,
    ) {
        let Some(objects) = scanner.git.objects(deleted_objects) else {
            return self.from_git.clear();
        };
        let limit = scanner.options.bounds.unwrap_or_default().bytes;
        while let Some(content) = self.from_git.pop() {
            // Without room, the history goes on relying on git, which keeps objects for two weeks.
            if scanner.contents.bytes() + content.size < limit / 10 * 7
                && !scanner.contents.contains(content.id, content.size)
                && let Some(bytes) = objects.read_blob(content.id.0)
            {
                let _ = scanner.contents.add_bytes(content.id, &bytes);
            }
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                break;
            }
        }
    }
}

fn measure(scanner: &Scanner, history: &History) -> u64 {
    scanner.contents.bytes() + history.bytes() + scanner.tree.journal_bytes()
}
