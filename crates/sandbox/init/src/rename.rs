//! Letting a program save a file over which a writable copy is mounted.
//!
//! git and `sed -i` save by renaming a new file over the old, and the kernel refuses a rename onto a
//! mount point. In a sandbox that has such a mount, seccomp hands each rename to PID 1, which copies
//! the text instead. No other sandbox has its renames trapped.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use pari_os::{Symlinks, open_no_symlinks, read_regular};
use pari_sys::seccomp::Notification;
use rustix::fs::{AtFlags, OFlags, unlinkat};
use rustix::io::Errno;

use crate::entry::{Entry, path_at};

const LARGEST_FILE: u64 = 4 << 20;

/// Every system call that renames, and whether each of its paths follows a folder descriptor. Only
/// `rename` is missing on some architectures: the C library uses `renameat` on aarch64.
pub(crate) const RENAMES: &[(i64, bool)] = &[
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, false),
    (libc::SYS_renameat, true),
    (libc::SYS_renameat2, true),
];

/// Carries out a trapped rename onto a writable mounted file. `None` leaves the call to the kernel.
pub(crate) fn carry_out(call: &Notification) -> Option<io::Result<()>> {
    let &(_, has_folders) = RENAMES.iter().find(|(number, _)| *number == call.number)?;
    let [first, second, third, fourth, fifth, _] = call.arguments;
    let (from, to) = if has_folders {
        ((first as i32, second), (third as i32, fourth))
    } else {
        ((libc::AT_FDCWD, first), (libc::AT_FDCWD, second))
    };
    let entry = |(base, address)| Entry::named_by(call, base, &path_at(call, address)?);
    let target = open_mounted_file(&entry(to)?)?;
    match if call.number == libc::SYS_renameat2 { fifth as u32 } else { 0 } {
        0 => move_text(&entry(from)?, &target),
        // mv tries this first. Across mounts the kernel would answer EXDEV, and mv would then try to
        // unlink the target.
        libc::RENAME_NOREPLACE => Some(Err(Errno::EXIST.into())),
        _ => None,
    }
}

fn open_mounted_file(entry: &Entry) -> Option<File> {
    if !entry.is_mount_point() {
        return None;
    }
    let flags = OFlags::WRONLY | OFlags::NONBLOCK;
    let file = File::from(open_no_symlinks(&entry.folder, &entry.name, flags).ok()?);
    file.metadata().ok()?.is_file().then_some(file)
}

fn move_text(from: &Entry, target: &File) -> Option<io::Result<()>> {
    let text = read_regular(&from.folder, &from.name, Symlinks::Refuse, LARGEST_FILE).ok()?;
    // Only a file that the command could remove is moved, so this reads nothing that it could not.
    unlinkat(&from.folder, &from.name, AtFlags::empty()).ok()?;
    Some(target.write_all_at(&text, 0).and_then(|()| target.set_len(text.len() as u64)))
}
