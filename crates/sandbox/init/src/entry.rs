//! The folder entry that a trapped system call names.

use std::ffi::{CStr, OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pari_sys::seccomp::Notification;
use rustix::fs::{AtFlags, Mode, OFlags, ResolveFlags, StatxAttributes, StatxFlags};
use rustix::fs::{open, openat2, statx};

/// A name in an open folder.
pub(crate) struct Entry {
    pub(crate) folder: OwnedFd,
    pub(crate) name: OsString,
}

/// The path at `address` in the memory of the waiting call.
pub(crate) fn path_at(call: &Notification, address: u64) -> Option<PathBuf> {
    let mut buffer = [0; libc::PATH_MAX as usize];
    let path = CStr::from_bytes_until_nul(call.read(address, &mut buffer).ok()?).ok()?;
    Some(OsStr::from_bytes(path.to_bytes()).into())
}

impl Entry {
    /// What the folder descriptor `base` and `path` stand for in the waiting call.
    pub(crate) fn named_by(call: &Notification, base: i32, path: &Path) -> Option<Self> {
        let base = match base {
            libc::AT_FDCWD => format!("/proc/{}/cwd", call.thread),
            _ => format!("/proc/{}/fd/{base}", call.thread),
        };
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let base = open(base, flags, Mode::empty()).ok()?;
        // A link in /proc must not lead to what only PID 1 has open.
        let parent = Path::new(".").join(path.parent()?);
        let folder =
            openat2(base, parent, flags, Mode::empty(), ResolveFlags::NO_MAGICLINKS).ok()?;
        Some(Self { folder, name: path.file_name()?.into() })
    }

    pub(crate) fn is_mount_point(&self) -> bool {
        statx(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
            .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
    }
}
