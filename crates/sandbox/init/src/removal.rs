//! Letting a program remove a masked file, and the pinned folders around it.
//!
//! The kernel refuses to remove a mount point of the caller's own mount namespace. From any other it
//! removes the entry and drops the mounts on it. So for a command that may remove such a file, seccomp
//! hands each removal to PID 1, which asks the supervisor. No other command has its removals trapped.

use std::ffi::OsString;
use std::path::Path;

use pari_os::descriptor_path;
use pari_sys::seccomp::Notification;

use crate::entry::{Entry, path_at};
use crate::message::Removal;

/// Every system call that removes an entry.
pub(crate) const REMOVALS: &[i64] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_unlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rmdir,
    libc::SYS_unlinkat,
];

/// What a trapped call asks for, if that is one of the `removable` mount points.
pub(crate) fn asked_by(call: &Notification, removable: &[OsString]) -> Option<Removal> {
    let [first, second, third, ..] = call.arguments;
    let (base, address, is_folder) = match call.number {
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink => (libc::AT_FDCWD, first, false),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rmdir => (libc::AT_FDCWD, first, true),
        libc::SYS_unlinkat => (first as i32, second, third as i32 & libc::AT_REMOVEDIR != 0),
        _ => return None,
    };
    let named = path_at(call, address)?;
    // The last name rules out nearly every call, with no look at the file system.
    let name = named.file_name()?;
    if !removable.iter().any(|path| Path::new(path).ends_with(name)) {
        return None;
    }
    let entry = Entry::named_by(call, base, &named).filter(Entry::is_mount_point)?;
    let path = std::fs::read_link(descriptor_path(&entry.folder)).ok()?.join(name).into();
    removable.contains(&path).then_some(Removal { path, is_folder })
}
