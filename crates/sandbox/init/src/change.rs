//! The system calls that change a path, and whether a mount is going to stop one.

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pari_sys::seccomp::Call;
use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};
use rustix::io::Errno;

use crate::filter::When;
use crate::job::is_mounted;

/// What a call wants of its path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    Write,
    Create,
    Remove,
    /// To move another file there.
    Replace,
}

/// A call that changes a path: where its folder descriptor and its path stand among the arguments.
pub(crate) struct Change {
    call: i64,
    when: When,
    aim: Aim,
    folder: Option<usize>,
    path: usize,
}

const fn change(call: i64, when: When, aim: Aim, folder: Option<usize>, path: usize) -> Change {
    Change { call, when, aim, folder, path }
}

const WRITING: u32 = (libc::O_WRONLY | libc::O_RDWR) as u32;

const CHANGES: &[Change] = &[
    change(libc::SYS_openat, When::AnyBit(2, WRITING), Aim::Write, Some(0), 1),
    change(libc::SYS_mkdirat, When::Always, Aim::Create, Some(0), 1),
    change(libc::SYS_symlinkat, When::Always, Aim::Create, Some(1), 2),
    change(libc::SYS_renameat2, When::Always, Aim::Replace, Some(2), 3),
    // Only a removed tree's top and folders: watching each file in it would slow `rm -r` down.
    change(libc::SYS_unlinkat, When::AnyBit(2, libc::AT_REMOVEDIR as u32), Aim::Remove, Some(0), 1),
    change(libc::SYS_unlinkat, When::OneOf(0, &[libc::AT_FDCWD as u32]), Aim::Remove, Some(0), 1),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_open, When::AnyBit(1, WRITING), Aim::Write, None, 0),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_mkdir, When::Always, Aim::Create, None, 0),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_symlink, When::Always, Aim::Create, None, 1),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_rename, When::Always, Aim::Replace, None, 1),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_renameat, When::Always, Aim::Replace, Some(2), 3),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_unlink, When::Always, Aim::Remove, None, 0),
];

/// Each of those calls, and when it is a change.
pub(crate) fn calls() -> impl Iterator<Item = (i64, When)> {
    CHANGES.iter().map(|change| (change.call, change.when))
}

impl Change {
    pub(crate) fn of(call: &Call) -> Option<&'static Self> {
        CHANGES.iter().find(|change| change.call == call.number)
    }

    pub(crate) fn opens(&self) -> bool {
        self.aim == Aim::Write
    }

    pub(crate) fn aim(&self, call: &Call) -> Aim {
        let is_exclusive = || call.arguments[self.path + 1] & libc::O_EXCL as u64 != 0;
        if self.opens() && is_exclusive() { Aim::Create } else { self.aim }
    }

    pub(crate) fn target(&self, call: &Call) -> Option<Target> {
        Target::of(call, self.folder, self.path)
    }

    /// What is moved, if the call moves something.
    pub(crate) fn source(&self, call: &Call) -> Option<Target> {
        match (self.aim, self.folder) {
            (Aim::Replace, Some(_)) => Target::of(call, Some(0), 1),
            (Aim::Replace, None) => Target::of(call, None, 0),
            _ => None,
        }
    }
}

/// A path that a call names.
pub(crate) struct Target {
    /// A way there for this process. It serves for most calls, and costs less than the real path.
    way: PathBuf,
    /// The link in `/proc` that the way begins with, if the call's path is relative.
    folder: Option<PathBuf>,
}

impl Target {
    fn of(call: &Call, folder: Option<usize>, path: usize) -> Option<Self> {
        let mut buffer = [0; 1024];
        let bytes = call.read(call.arguments[path], &mut buffer).ok()?;
        let path = Path::new(OsStr::from_bytes(CStr::from_bytes_until_nul(bytes).ok()?.to_bytes()));
        if path.is_absolute() {
            // Devices are never read-only, and `/proc/self` would mean this process.
            let is_plain = !path.starts_with("/dev") && !path.starts_with("/proc");
            return is_plain.then(|| Self { way: path.to_owned(), folder: None });
        }
        let folder = PathBuf::from(match folder.map(|index| call.arguments[index] as i32) {
            None | Some(libc::AT_FDCWD) => format!("/proc/{}/cwd", call.thread),
            Some(descriptor) => format!("/proc/{}/fd/{descriptor}", call.thread),
        });
        Some(Self { way: folder.join(path), folder: Some(folder) })
    }

    pub(crate) fn name(&self) -> Option<&[u8]> {
        self.way.file_name().map(OsStr::as_bytes)
    }

    /// The path from the root.
    pub(crate) fn real(&self) -> Option<OsString> {
        let Some(folder) = &self.folder else { return Some(self.way.clone().into()) };
        let (start, rest) = (folder.read_link().ok()?, self.way.strip_prefix(folder).ok()?);
        Some(start.iter().chain(rest).collect::<PathBuf>().into())
    }

    /// The same, with no link or `..` in its folders.
    pub(crate) fn resolved(&self) -> Option<PathBuf> {
        Some(self.way.parent()?.canonicalize().ok()?.join(self.way.file_name()?))
    }

    /// Whether a read-only mount or a mask is what will make the call fail.
    pub(crate) fn is_stopped(&self, aim: Aim) -> bool {
        let is_in_read_only =
            || self.way.parent().is_some_and(|it| is_read_only(it) || is_mask(it));
        match aim {
            Aim::Create => is_in_read_only() && !self.way.exists(),
            Aim::Remove => is_read_only(&self.way),
            Aim::Write | Aim::Replace => match access(&self.way, Access::WRITE_OK) {
                Err(Errno::ROFS | Errno::ACCESS) => is_read_only(&self.way),
                Err(Errno::NOENT) => is_in_read_only(),
                _ => false,
            },
        }
    }

    /// Whether it is a mount point, which cannot be moved.
    pub(crate) fn is_pinned(&self) -> bool {
        is_mounted(self.way.as_os_str(), None)
    }
}

/// A hidden folder can be entered, and neither listed nor written.
fn is_mask(folder: &Path) -> bool {
    access(folder, Access::READ_OK) == Err(Errno::ACCESS) && is_mounted(folder.as_os_str(), None)
}

fn is_read_only(path: &Path) -> bool {
    matches!(access(path, Access::WRITE_OK), Err(Errno::ROFS | Errno::ACCESS))
        && statvfs(path).is_ok_and(|status| status.f_flag.contains(StatVfsMountFlags::RDONLY))
}
