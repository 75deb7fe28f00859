//! The settings that every running sandbox has as a read-only mount. A change there is the user's.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

/// A protected file or folder that was there before any of the running sandboxes started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mounted {
    /// Relative to the guarded folder.
    pub(crate) name: String,
    /// The entry itself, and what it leads to if it is a symlink.
    identity: [Identity; 2],
    is_file: bool,
}

/// An inode's number is soon used again, so its time of birth goes with it.
type Identity = (u64, Option<SystemTime>);

impl Mounted {
    pub(crate) fn all_in(folder: &Utf8Path, host_run: &[String]) -> Vec<Self> {
        let settings = pari_clients::protected().filter_map(|name| Self::at(folder, name));
        settings.chain(host_run.iter().filter_map(|name| Self::at(folder, name))).collect()
    }

    fn at(folder: &Utf8Path, name: &str) -> Option<Self> {
        let path = folder.join(name);
        let own = path.symlink_metadata().ok()?;
        let identity = [&own, &path.metadata().ok()?].map(|it| (it.ino(), it.created().ok()));
        Some(Self { name: name.to_owned(), identity, is_file: own.is_file() })
    }

    /// Whether it is still mounted. A command cannot rename a file onto a mount point, so one that
    /// `was_renamed_over` was saved by the user, and sandboxes mount that anew.
    pub(crate) fn lasts(
        &mut self,
        folder: &Utf8Path,
        was_renamed_over: &mut dyn FnMut(&Path) -> bool,
    ) -> bool {
        match Self::at(folder, &self.name) {
            Some(now) if now == *self => true,
            Some(now)
                if self.is_file
                    && now.is_file
                    && was_renamed_over(folder.join(&self.name).as_ref()) =>
            {
                *self = now;
                true
            }
            _ => false,
        }
    }
}
