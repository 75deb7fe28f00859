//! Letting git save a repository's settings where a redacted copy is mounted over them.
//!
//! git renames `config.lock` over `config`, and the kernel refuses a rename onto a mount point. In a
//! sandbox that has such a writable mount, seccomp hands each rename to PID 1, which copies the text
//! instead. No other sandbox has its renames trapped.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pari_os::Symlinks;
use pari_sys::seccomp::Notification;
use rustix::fs::{AtFlags, Mode, OFlags, StatxAttributes, StatxFlags, open, statx, unlinkat};

const CONFIG: &str = "config";
const LOCK: &str = "config.lock";
const LARGEST_CONFIG: u64 = 4 << 20;

/// Every system call that renames, and whether each of its paths follows a folder descriptor. Only
/// `rename` is missing on some architectures: the C library uses `renameat` on aarch64.
pub(crate) const RENAMES: &[(i64, bool)] = &[
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, false),
    (libc::SYS_renameat, true),
    (libc::SYS_renameat2, true),
];

/// Carries out a trapped rename if it is git's. `None` leaves the call to the kernel.
pub(crate) fn save(call: &Notification) -> Option<io::Result<()>> {
    let &(_, has_folders) = RENAMES.iter().find(|(number, _)| *number == call.number)?;
    let [first, second, third, fourth, ..] = call.arguments;
    let (from, to) = if has_folders {
        (path_of(call, first as i32, second)?, path_of(call, third as i32, fourth)?)
    } else {
        (path_of(call, libc::AT_FDCWD, first)?, path_of(call, libc::AT_FDCWD, second)?)
    };
    if !to.ends_with(CONFIG) || from != to.with_file_name(LOCK) {
        return None;
    }
    copy_lock_to_config(to.parent()?)
}

/// A path argument of the waiting call, spelled so that it leads to the same place from here.
fn path_of(call: &Notification, folder: i32, address: u64) -> Option<PathBuf> {
    let mut buffer = [0; libc::PATH_MAX as usize];
    let path = CStr::from_bytes_until_nul(call.read(address, &mut buffer).ok()?).ok()?;
    let base = match folder {
        libc::AT_FDCWD => format!("/proc/{}/cwd", call.thread),
        _ => format!("/proc/{}/fd/{folder}", call.thread),
    };
    Some(Path::new(&base).join(OsStr::from_bytes(path.to_bytes())))
}

fn copy_lock_to_config(folder: &Path) -> Option<io::Result<()>> {
    let folder = open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let status = statx(&folder, CONFIG, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty()).ok()?;
    if !status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) {
        return None;
    }
    let (lock, size) = pari_os::open_regular(&folder, LOCK, Symlinks::Refuse).ok()?;
    let flags = OFlags::WRONLY | OFlags::NONBLOCK;
    let mut config = File::from(pari_os::open_no_symlinks(&folder, CONFIG, flags).ok()?);
    if size > LARGEST_CONFIG || !config.metadata().ok()?.is_file() {
        return None;
    }
    Some(io::copy(&mut lock.take(size), &mut config).and_then(|size| {
        config.set_len(size)?;
        Ok(unlinkat(&folder, LOCK, AtFlags::empty())?)
    }))
}
