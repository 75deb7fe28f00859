//! Which files git tracks.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::file::View;
use crate::index_file::{IndexEntry, visit_index};
use crate::objects::Objects;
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
    size: u32,
    is_in_conflict: bool,
    hash: Vec<u8>,
}

impl Staged {
    fn of(entry: &IndexEntry) -> Self {
        let since_epoch = Duration::new(entry.modified.0.into(), entry.modified.1);
        Self {
            modified: SystemTime::UNIX_EPOCH + since_epoch,
            size: entry.size,
            is_in_conflict: entry.stage != 0,
            hash: entry.hash.clone(),
        }
    }

    /// Whether that is this very `content`.
    pub fn is(&self, content: &[u8]) -> bool {
        is_blob_of(&self.hash, content)
    }

    /// Whether git itself wrote a file of this `status`, or last saw it. The content may then differ
    /// by a filter or by the marks of a conflict.
    pub fn accounts_for(&self, status: &Metadata) -> bool {
        let is_same_time = status.modified().is_ok_and(|modified| modified == self.modified);
        self.is_in_conflict || (is_same_time && status.len() == u64::from(self.size))
    }

    /// The content, if the repository has it under a SHA-1.
    pub fn read(&self, repository: &Repository, view: View<'_>) -> Option<Vec<u8>> {
        let folder = view(&repository.common_dir.join("objects"));
        Objects::open(folder.into(), HashMap::new()).read_blob(self.hash[..].try_into().ok()?)
    }
}

/// Whether `hash` names the blob with this `content`.
pub(crate) fn is_blob_of(hash: &[u8], content: &[u8]) -> bool {
    hash == blob_id(content) || hash == &hash_blob::<Sha256>(content)[..]
}

/// The name of the blob with this `content`, in a repository that uses SHA-1.
pub fn blob_id(content: &[u8]) -> [u8; 20] {
    hash_blob::<Sha1>(content).into()
}

fn hash_blob<D: Digest>(content: &[u8]) -> sha2::digest::Output<D> {
    D::new_with_prefix(format!("blob {}\0", content.len())).chain_update(content).finalize()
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
