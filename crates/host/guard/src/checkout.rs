//! Tells what git has written from what a command wrote meanwhile.
//!
//! Only a git write can change the index, so content that the index holds came from git.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use pari_git::{Repository, Staged, host_view};

use crate::snapshot::Item;

/// How long git may take from locking the index to saving it.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The index of the repository that a folder is in.
pub(crate) struct Index(Repository);

impl Index {
    pub(crate) fn around(folder: &Utf8Path) -> Option<Self> {
        Repository::discover(folder, &host_view).filter(Repository::is_verified).map(Self)
    }

    /// Whether it lies in the git folder `closed`, which no command without a grant can write.
    pub(crate) fn is_within(&self, closed: &Utf8Path) -> bool {
        self.0.git_dir.starts_with(closed)
    }

    /// Whether it lists `path`, or for a folder anything below that.
    pub(crate) fn tracks(&self, path: &Path) -> bool {
        !pari_git::staged_within(&self.0, &[path], &host_view).is_empty()
    }

    /// Whether git saved it after it had written `item` at `path`.
    pub(crate) fn explains(&self, path: &Path, item: &Item) -> bool {
        if item.link.is_some() || changed(path) > self.saved() {
            return false;
        }
        let staged = pari_git::staged_within(&self.0, &[path], &host_view);
        match item.content() {
            Some(content) => staged.iter().any(|(file, it)| file == path && it.is(content)),
            None => item.is_plain_folder() && self.explains_folder(path, &staged),
        }
    }

    /// Whether git is at work. It writes the files first.
    pub(crate) fn is_due(&self) -> bool {
        let locked = changed(self.0.git_dir.join("index.lock").as_ref());
        locked.is_some_and(|time| time.elapsed().is_ok_and(|age| age < TIMEOUT))
    }

    /// Whether everything below a folder is tracked, and older than the index.
    fn explains_folder(&self, folder: &Path, staged: &[(PathBuf, Staged)]) -> bool {
        let Ok(entries) = folder.read_dir() else { return false };
        entries.flatten().all(|entry| {
            let path = entry.path();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            changed(&path) <= self.saved()
                && if is_folder {
                    self.explains_folder(&path, staged)
                } else {
                    staged.iter().any(|(file, _)| *file == path)
                }
        }) && !staged.is_empty()
    }

    fn saved(&self) -> Option<SystemTime> {
        changed(self.0.git_dir.join("index").as_ref())
    }
}

/// A file's ctime, which no program can choose.
fn changed(path: &Path) -> Option<SystemTime> {
    let status = path.symlink_metadata().ok()?;
    let time = Duration::new(status.ctime().try_into().ok()?, status.ctime_nsec() as u32);
    Some(SystemTime::UNIX_EPOCH + time)
}
