//! Watches a command's writes and connections, so that the closing note need not guess.
//!
//! Every watched call goes on unchanged. The mounts and the namespace do the refusing.

use std::collections::BTreeSet;
use std::ffi::{CStr, OsStr, OsString};
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pari_sys::seccomp::Call;
use rustix::fs::{
    Access, AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, access, getxattr, lstat, utimensat,
};
use rustix::io::Errno;

use crate::filter::When;
use crate::message::{Bounds, Seen};
use crate::port::{PortState, port_state};
use crate::replace;

/// Enough for a note, and a bound on what a command can make the first process keep.
pub const MOST_KEPT: usize = 64;

/// A connection to this port is a name lookup.
pub const NAME_SERVICE: u16 = 53;

/// What a call wants of its path.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Write,
    Create,
    Remove,
}

/// A call that changes a path: where its folder descriptor and its path stand among the arguments.
struct Change {
    call: i64,
    when: When,
    aim: Aim,
    folder: Option<usize>,
    path: usize,
}

const fn change(call: i64, when: When, aim: Aim, folder: Option<usize>, path: usize) -> Change {
    Change { call, when, aim, folder, path }
}

impl Change {
    /// For a rename, where its first path stands.
    fn source(&self) -> Option<Self> {
        let is_rename = self.aim == Aim::Write && matches!(self.when, When::Always);
        let (folder, path) = (self.folder.map(|_| 0), usize::from(self.folder.is_some()));
        is_rename.then_some(Self { folder, path, ..*self })
    }
}

const WRITING: u32 = (libc::O_WRONLY | libc::O_RDWR) as u32;

const CHANGES: &[Change] = &[
    change(libc::SYS_openat, When::AnyBit(2, WRITING), Aim::Write, Some(0), 1),
    change(libc::SYS_mkdirat, When::Always, Aim::Create, Some(0), 1),
    change(libc::SYS_symlinkat, When::Always, Aim::Create, Some(1), 2),
    change(libc::SYS_renameat2, When::Always, Aim::Write, Some(2), 3),
    // Only the top of a removed tree: watching each file in it would slow `rm -r` down.
    change(libc::SYS_unlinkat, When::OneOf(0, &[libc::AT_FDCWD as u32]), Aim::Remove, Some(0), 1),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_open, When::AnyBit(1, WRITING), Aim::Write, None, 0),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_mkdir, When::Always, Aim::Create, None, 0),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_symlink, When::Always, Aim::Create, None, 1),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_rename, When::Always, Aim::Write, None, 1),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_renameat, When::Always, Aim::Write, Some(2), 3),
    #[cfg(target_arch = "x86_64")]
    change(libc::SYS_unlink, When::Always, Aim::Remove, None, 0),
];

/// The calls to watch.
pub(crate) fn calls() -> impl Iterator<Item = (i64, When)> {
    CHANGES
        .iter()
        .map(|change| (change.call, change.when))
        .chain([(libc::SYS_bind, When::Always), (libc::SYS_connect, When::Always)])
}

/// What one command has been seen to try so far.
#[derive(Default)]
pub(crate) struct Watch {
    seen: Seen,
    hints: Vec<OsString>,
    host_network: bool,
    /// The ports that it has taken for servers of its own.
    served: BTreeSet<u16>,
    /// Whether its latest call opens a lock file.
    pub(crate) is_locking: bool,
    /// The folder in which its latest call saves git's settings, if it does.
    pub(crate) saves_settings: Option<PathBuf>,
}

impl Watch {
    pub(crate) fn begin(bounds: &Bounds) -> Self {
        // Reading is too frequent to watch, but it leaves its time on the file.
        let never = Timestamps {
            last_access: Timespec { tv_sec: 0, tv_nsec: 0 },
            last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        };
        for hint in &bounds.hints {
            let _ = utimensat(CWD, hint, &never, AtFlags::SYMLINK_NOFOLLOW);
        }
        Self { hints: bounds.hints.clone(), host_network: bounds.host_network, ..Self::default() }
    }

    /// All that was seen.
    pub(crate) fn end(&mut self) -> Seen {
        let was_read = |hint: &&OsString| lstat(*hint).is_ok_and(|status| status.st_atime != 0);
        self.seen.hints.extend(self.hints.iter().filter(was_read).cloned());
        self.seen
            .closed_ports
            .retain(|&port| !self.served.contains(&port) && port_state(port) != PortState::Served);
        std::mem::take(&mut self.seen)
    }

    /// Looks at a call that waits.
    pub(crate) fn observe(&mut self, call: &Call) {
        self.is_locking = false;
        match CHANGES.iter().find(|change| change.call == call.number) {
            Some(change) => self.observe_change(call, change),
            None => self.observe_connection(call),
        };
    }

    fn observe_change(&mut self, call: &Call, change: &Change) -> Option<()> {
        let path = path_of(call, change)?;
        self.is_locking = matches!(change.when, When::AnyBit(..))
            && path.extension().is_some_and(|it| it == "lock");
        if path.ends_with(replace::SETTINGS)
            && change.source().and_then(|it| path_of(call, &it))
                == Some(path.with_file_name(replace::LOCK))
        {
            self.saves_settings = path.parent().map(Into::into);
        }
        if self.hints.iter().any(|hint| *hint == path) {
            keep(&mut self.seen.hints, path.into());
        } else if is_stopped(&path, change.aim) {
            if self.seen.writes.len() < MOST_KEPT {
                self.seen.writes.insert(path.into(), words_of(call));
            }
        } else if change.aim != Aim::Remove && self.seen.made.len() < MOST_KEPT {
            let name = path.file_name()?.as_bytes();
            // It is what makes a bare repository of a folder.
            let is_head = name == b"HEAD" && !path.iter().any(|name| name == ".git");
            if is_head || name == b".git" || name.starts_with(b".env") {
                self.seen.made.insert(path.into());
            }
        }
        Some(())
    }

    fn observe_connection(&mut self, call: &Call) -> Option<()> {
        if self.host_network || self.seen.addresses.len() >= MOST_KEPT {
            return None;
        }
        let address = address_in(call.read(call.arguments[1], &mut [0; 24]).ok()?)?;
        let ip = address.ip().to_canonical();
        let is_local = ip.is_loopback() || ip.is_unspecified();
        if call.number == libc::SYS_bind {
            self.served.insert(address.port());
        } else if address.port() != NAME_SERVICE && !is_stream(call) {
            // Programs connect a datagram socket only to learn their own address.
        } else if !is_local || address.port() == NAME_SERVICE {
            self.seen.addresses.insert(address);
        } else if self.seen.closed_ports.len() < MOST_KEPT && !self.served.contains(&address.port())
        {
            self.seen.closed_ports.insert(address.port());
        }
        Some(())
    }
}

fn is_stream(call: &Call) -> bool {
    let socket = format!("/proc/{}/fd/{}", call.thread, call.arguments[0] as i32);
    let mut protocol = [0; 16];
    getxattr(socket, "system.sockprotoname", &mut protocol).is_err()
        || !protocol.starts_with(b"UDP")
}

fn keep(list: &mut Vec<OsString>, path: OsString) {
    if !list.contains(&path) {
        list.push(path);
    }
}

fn path_of(call: &Call, change: &Change) -> Option<PathBuf> {
    let mut buffer = [0; 1024];
    let bytes = call.read(call.arguments[change.path], &mut buffer).ok()?;
    let path = Path::new(OsStr::from_bytes(CStr::from_bytes_until_nul(bytes).ok()?.to_bytes()));
    if path.is_absolute() {
        // Devices are never read-only, and `/proc/self` would mean this process.
        return (!path.starts_with("/dev") && !path.starts_with("/proc")).then(|| path.to_owned());
    }
    let folder = match change.folder.map(|index| call.arguments[index] as i32) {
        None | Some(libc::AT_FDCWD) => format!("/proc/{}/cwd", call.thread),
        Some(descriptor) => format!("/proc/{}/fd/{descriptor}", call.thread),
    };
    Some(std::fs::read_link(folder).ok()?.join(path).components().collect())
}

/// Whether a read-only mount is what will make the call fail.
fn is_stopped(path: &Path, aim: Aim) -> bool {
    match access(path, Access::WRITE_OK) {
        Err(Errno::ROFS | Errno::ACCESS) => aim != Aim::Create && is_read_only(path),
        Err(Errno::NOENT) => aim != Aim::Remove && path.parent().is_some_and(is_read_only),
        _ => false,
    }
}

fn is_read_only(path: &Path) -> bool {
    use rustix::fs::{StatVfsMountFlags, statvfs};
    access(path, Access::WRITE_OK).is_err()
        && statvfs(path).is_ok_and(|status| status.f_flag.contains(StatVfsMountFlags::RDONLY))
}

fn words_of(call: &Call) -> Vec<String> {
    let line = std::fs::read(format!("/proc/{}/cmdline", call.thread)).unwrap_or_default();
    let line = &line[..line.len().min(1024)];
    String::from_utf8_lossy(line).split_terminator('\0').map(str::to_owned).collect()
}

fn address_in(socket_address: &[u8]) -> Option<SocketAddr> {
    let (&[f0, f1, p0, p1], rest) = socket_address.split_first_chunk()?;
    let ip = match i32::from(u16::from_ne_bytes([f0, f1])) {
        libc::AF_INET => IpAddr::from(*rest.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*rest.get(4..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some(SocketAddr::new(ip, u16::from_be_bytes([p0, p1])))
}
