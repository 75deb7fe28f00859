//! Noticing when a hidden or protected file loses its mount.
//!
//! The kernel drops a mount when the host replaces or removes the file under it, as most editors do
//! to save. PID 1 then stops every process until a supervisor has mounted it again.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::event::PollFlags;
use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, inotify, statx};

use crate::message::{FileId, LostMounts, Setup};

/// Watches the masks of a sandbox.
pub(crate) struct MaskWatch {
    /// `/proc/self/mountinfo`, which signals `POLLPRI` on each change of the mounts.
    mount_table: File,
    /// Watches the folders of such files that are absent, in case they come back. It is made on
    /// demand, because closing an inotify instance takes milliseconds.
    inotify: Option<OwnedFd>,
    /// The files that exist and have no mount, as of the last check.
    pub(crate) lost: LostMounts,
    /// The hidden files whose mask was lost since the last update, and so may show old content.
    pub(crate) replaced: BTreeSet<OsString>,
    /// Whether every recorded mount has been seen in its place since the mounts last changed.
    pub(crate) is_verified: bool,
}

impl MaskWatch {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self {
            mount_table: File::open("/proc/self/mountinfo")?,
            inotify: None,
            lost: LostMounts::default(),
            replaced: BTreeSet::new(),
            is_verified: false,
        })
    }

    /// The descriptors that become ready when [`Self::check`] is due.
    pub(crate) fn sources(&self) -> impl Iterator<Item = (BorrowedFd<'_>, PollFlags)> {
        let inotify = self.inotify.iter().map(|inotify| (inotify.as_fd(), PollFlags::IN));
        inotify.chain([(self.mount_table.as_fd(), PollFlags::PRI)])
    }

    /// Finds out which of the setup's hidden and protected files exist without their mount.
    pub(crate) fn check(&mut self, setup: &Setup) {
        if let Some(inotify) = &self.inotify {
            // Which entry appeared does not matter, because all are checked.
            while rustix::io::read(inotify, &mut [0; 4096]).is_ok() {}
        }
        self.is_verified = false;
        self.lost = LostMounts::default();
        for path in setup.vital.iter().filter(|path| !is_mounted(path, None)) {
            self.replaced.insert(path.clone());
            let exists = || Path::new(path).symlink_metadata().is_ok();
            // An absent file whose return cannot be noticed counts as unmasked.
            if exists() || self.watch_for_return(path.as_ref()).is_err() || exists() {
                self.lost.hidden.push(path.clone());
            }
        }
        for path in setup.protected.iter().filter(|path| !is_mounted(path, None)) {
            let is_file = || Path::new(path).symlink_metadata().is_ok_and(|it| it.is_file());
            if is_file() || (self.watch_for_return(path.as_ref()).is_ok() && is_file()) {
                self.lost.protected.push(path.clone());
            }
        }
    }

    fn watch_for_return(&mut self, path: &Path) -> io::Result<()> {
        let inotify = match self.inotify.take() {
            Some(inotify) => inotify,
            None => inotify::init(inotify::CreateFlags::CLOEXEC | inotify::CreateFlags::NONBLOCK)?,
        };
        let inotify = self.inotify.insert(inotify);
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
        let events = inotify::WatchFlags::CREATE | inotify::WatchFlags::MOVED_TO;
        inotify::add_watch(inotify, folder.ok_or(io::ErrorKind::NotFound)?, events)?;
        Ok(())
    }
}

/// This sandbox's mount namespace, which the mounter needs.
pub(crate) fn mount_namespace() -> io::Result<OwnedFd> {
    Ok(File::open("/proc/self/ns/mnt")?.into())
}

/// Whether `path` is a mount point, and shows `file` if one is given.
///
/// Bubblewrap mounts by name, so a symlink swapped in at the right moment could have misled it.
pub(crate) fn is_mounted(path: &OsStr, file: Option<FileId>) -> bool {
    statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::INO).is_ok_and(|status| {
        status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)
            && file.is_none_or(|file| file == FileId::from(&status))
    })
}
