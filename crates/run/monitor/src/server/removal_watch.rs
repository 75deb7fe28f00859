//! Noticing that a monitor's project or socket is gone, so that it does not linger.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::protocol::SOCKET;

/// How often to look if inotify cannot be used.
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub(super) struct RemovalWatch {
    /// Each path, and the inode that was there at the start.
    paths: [(Utf8PathBuf, Option<u64>); 2],
    inotify: Option<OwnedFd>,
    last_look: Instant,
}

impl RemovalWatch {
    pub(super) fn new(state: &Utf8Path, project: &Utf8Path) -> Self {
        let paths = [state.join(SOCKET), project.to_owned()].map(|path| {
            let inode = inode_of(&path);
            (path, inode)
        });
        Self { inotify: watch(state, project), paths, last_look: Instant::now() }
    }

    /// Becomes readable when [`Self::is_gone`] may have become true.
    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.inotify.as_ref().map(AsFd::as_fd)
    }

    /// When to ask [`Self::is_gone`], if there is no descriptor.
    pub(super) fn deadline(&self) -> Option<Instant> {
        Some(self.last_look + LOOK_EVERY).filter(|_| self.inotify.is_none())
    }

    pub(super) fn is_gone(&mut self) -> bool {
        if let Some(inotify) = &self.inotify {
            while rustix::io::read(inotify, &mut [0; 4096]).is_ok() {}
        }
        self.last_look = Instant::now();
        self.paths.iter().any(|(path, inode)| inode.is_none() || inode_of(path) != *inode)
    }
}

/// A folder's own "deleted" event waits until no process has it open, so the one above is watched.
fn watch(state: &Utf8Path, project: &Utf8Path) -> Option<OwnedFd> {
    let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    let events = WatchFlags::DELETE | WatchFlags::MOVED_FROM | WatchFlags::MOVE_SELF;
    for folder in [state, project.parent()?] {
        inotify::add_watch(&inotify, folder.as_str(), events).ok()?;
    }
    Some(inotify)
}

fn inode_of(path: &Utf8Path) -> Option<u64> {
    path.symlink_metadata().ok().map(|status| status.ino())
}
