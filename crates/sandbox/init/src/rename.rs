//! Letting a program save a file over which a writable copy is mounted.
//!
//! git and `sed -i` save by renaming a new file over the old, and the kernel refuses a rename onto a
//! mount point. In a sandbox that has such a mount, seccomp hands each rename to PID 1, which copies
//! the text instead. No other sandbox has its renames trapped.

use std::ffi::{CStr, OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use pari_os::{Symlinks, open_no_symlinks, read_regular};
use pari_sys::seccomp::Notification;
use rustix::fs::{AtFlags, Mode, OFlags, ResolveFlags, StatxAttributes, StatxFlags};
use rustix::fs::{open, openat2, statx, unlinkat};
use rustix::io::Errno;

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
    let target = Entry::named_by(call, to)?.open_mounted_file()?;
    match if call.number == libc::SYS_renameat2 { fifth as u32 } else { 0 } {
        0 => move_text(&Entry::named_by(call, from)?, &target),
        // mv tries this first. Across mounts the kernel would answer EXDEV, and mv would then try to
        // unlink the target.
        libc::RENAME_NOREPLACE => Some(Err(Errno::EXIST.into())),
        _ => None,
    }
}

/// A name in an open folder.
struct Entry {
    folder: OwnedFd,
    name: OsString,
}

impl Entry {
    /// What a folder descriptor and the address of a path stand for in the waiting call.
    fn named_by(call: &Notification, (base, address): (i32, u64)) -> Option<Self> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        let path = CStr::from_bytes_until_nul(call.read(address, &mut buffer).ok()?).ok()?;
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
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

    fn open_mounted_file(&self) -> Option<File> {
        let status =
            statx(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty()).ok()?;
        if !status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) {
            return None;
        }
        let flags = OFlags::WRONLY | OFlags::NONBLOCK;
        let file = File::from(open_no_symlinks(&self.folder, &self.name, flags).ok()?);
        file.metadata().ok()?.is_file().then_some(file)
    }
}

fn move_text(from: &Entry, target: &File) -> Option<io::Result<()>> {
    let text = read_regular(&from.folder, &from.name, Symlinks::Refuse, LARGEST_FILE).ok()?;
    // Only a file that the command could remove is moved, so this reads nothing that it could not.
    unlinkat(&from.folder, &from.name, AtFlags::empty()).ok()?;
    Some(target.write_all_at(&text, 0).and_then(|()| target.set_len(text.len() as u64)))
}
