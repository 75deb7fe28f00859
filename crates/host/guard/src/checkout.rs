//! Tells the user's own checkout from what a command wrote meanwhile.
//!
//! Only a git write can change the index, and that may update settings anyway.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Repository, host_view};
use serde::{Deserialize, Serialize};

use crate::snapshot::Item;

/// How long git may take from locking the index to saving it.
const PATIENCE: Duration = Duration::from_secs(10);

/// The index of a repository that was there before the commands, and so is closed to them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Index {
    git_dir: Utf8PathBuf,
    work_tree: Utf8PathBuf,
}

impl Index {
    pub(crate) fn of(repository: Option<Repository>) -> Option<Self> {
        let repository = repository.filter(Repository::is_verified)?;
        Some(Self { git_dir: repository.git_dir, work_tree: repository.work_tree? })
    }

    /// Whether git saved it after it had written `item` at `path`.
    pub(crate) fn explains(&self, path: &Path, item: &Item) -> bool {
        let is_staged = || {
            let work_tree = Some(self.work_tree.clone());
            let own = Repository { work_tree, ..Repository::open(&self.git_dir, &host_view)? };
            Some(pari_git::is_staged(&own, Utf8Path::from_path(path)?, item.content()?, &host_view))
        };
        item.link.is_none()
            && changed(path) <= changed(self.git_dir.join("index").as_ref())
            && is_staged() == Some(true)
    }

    /// Whether git is at work. It writes the files first.
    pub(crate) fn is_due(&self) -> bool {
        let locked = changed(self.git_dir.join("index.lock").as_ref());
        locked.is_some_and(|time| time.elapsed().is_ok_and(|age| age < PATIENCE))
    }
}

/// The one time of a file that no program can choose.
fn changed(path: &Path) -> Option<SystemTime> {
    let status = path.symlink_metadata().ok()?;
    let time = Duration::new(status.ctime().try_into().ok()?, status.ctime_nsec() as u32);
    Some(SystemTime::UNIX_EPOCH + time)
}
