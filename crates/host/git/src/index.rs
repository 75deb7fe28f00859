//! Which files git tracks.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::file::View;
use crate::index_file::{IndexEntry, visit_index};
use crate::repository::Repository;

/// The modification time that the index records for `path`, if it holds that file's content.
/// The path is absolute, or relative to the work tree.
///
/// These count as untracked: an unreadable index, an entry below a sparse folder, and a file that
/// `git add -N` only announced.
pub fn tracked(repository: &Repository, path: &Utf8Path, view: View<'_>) -> Option<SystemTime> {
    Some(find_entry(repository, path, view)?.modified)
}

/// Whether the index holds this very `content` for `path`. The cases in [`tracked`] give false.
pub fn is_staged(repository: &Repository, path: &Utf8Path, content: &[u8], view: View<'_>) -> bool {
    find_entry(repository, path, view).is_some_and(|staged| staged.is(content))
}

/// The files at or below `paths` that git compares with the work tree.
pub fn staged_within(
    repository: &Repository,
    paths: &[&Path],
    view: View<'_>,
) -> Vec<(PathBuf, Staged)> {
    let mut found = Vec::new();
    let top = root_of(repository).as_std_path();
    let inner = paths.iter().filter_map(|path| path.strip_prefix(top).ok());
    let wanted: BTreeSet<_> = inner.map(|path| path.as_os_str().as_bytes()).collect();
    // Entries are sorted, and `0` comes just after the slash.
    let past_all = wanted.iter().map(|name| [name, &b"0"[..]].concat()).max().unwrap_or_default();
    // The entries before a damaged one still count.
    let _ = visit_index(repository, view, |entry| {
        if entry.name >= past_all {
            return ControlFlow::Break(());
        }
        let name = &entry.name[..];
        let mut ends = (1..=name.len()).filter(|&end| matches!(name.get(end), None | Some(b'/')));
        if !entry.skips_work_tree() && ends.any(|end| wanted.contains(&name[..end])) {
            found.push((top.join(OsStr::from_bytes(name)), Staged::of(entry)));
        }
        ControlFlow::Continue(())
    });
    found
}

/// What the index holds for one file.
pub struct Staged {
    modified: SystemTime,
    hash: Vec<u8>,
}

impl Staged {
    fn of(entry: &IndexEntry) -> Self {
        let since_epoch = Duration::new(entry.modified.0.into(), entry.modified.1);
        Self { modified: SystemTime::UNIX_EPOCH + since_epoch, hash: entry.hash.clone() }
    }

    /// Whether that is this very `content`.
    pub fn is(&self, content: &[u8]) -> bool {
        let blob = [format!("blob {}\0", content.len()).as_bytes(), content].concat();
        self.hash == Sha1::digest(&blob)[..] || self.hash == Sha256::digest(&blob)[..]
    }
}

fn root_of(repository: &Repository) -> &Utf8Path {
    repository.work_tree.as_deref().unwrap_or(&repository.git_dir)
}

fn find_entry(repository: &Repository, path: &Utf8Path, view: View<'_>) -> Option<Staged> {
    let name = path.strip_prefix(root_of(repository)).unwrap_or(path).as_str().as_bytes();
    let mut found = None;
    let visited = visit_index(repository, view, |entry| {
        // Entries are sorted, and the files asked about mostly start with a dot.
        if entry.name.as_slice() < name {
            return ControlFlow::Continue(());
        }
        if entry.name == name && !entry.is_intent_to_add() {
            found = Some(Staged::of(entry));
        }
        ControlFlow::Break(())
    });
    visited.ok().and(found)
}
