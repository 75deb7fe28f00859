//! Watches a command's writes and connections, so that the closing note need not guess.
//!
//! The mounts and the namespace do the refusing, except in [`LandlockRules::unmounted`] folders.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pari_sys::seccomp::Call;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, getxattr, lstat, utimensat};

use crate::change::{self, Aim, Change, Target};
use crate::filter::When;
use crate::message::{LandlockRules, Observations};
use crate::port::{PortState, port_state};
use crate::replace;

/// Enough for a note, and a bound on what a command can make the first process keep.
pub const MOST_KEPT: usize = 64;

/// A connection to this port is a name lookup.
pub const NAME_SERVICE: u16 = 53;

/// The calls to watch.
pub(crate) fn calls(every_removal: bool) -> impl Iterator<Item = (i64, When)> {
    let always = [libc::SYS_bind, libc::SYS_connect].into_iter();
    let always = always.chain(every_removal.then_some(libc::SYS_unlinkat));
    change::calls().chain(always.map(|call| (call, When::Always)))
}

/// What one command has been seen to try so far.
#[derive(Default)]
pub(crate) struct Watch {
    seen: Observations,
    hints: Vec<OsString>,
    unmounted: Vec<OsString>,
    host_network: bool,
    /// The ports that it has taken for servers of its own.
    served: BTreeSet<u16>,
    /// Whether its latest call opens a lock file.
    pub(crate) is_locking: bool,
    /// The folder in which its latest call saves git's settings, if it does.
    pub(crate) saves_settings: Option<PathBuf>,
}

impl Watch {
    pub(crate) fn begin(bounds: &LandlockRules) -> Self {
        // Reading is too frequent to watch, but it leaves its time on the file.
        let never = Timestamps {
            last_access: Timespec { tv_sec: 0, tv_nsec: 0 },
            last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        };
        // A session that is older than a credential has no hint for it.
        let reset =
            |hint: &&OsString| utimensat(CWD, *hint, &never, AtFlags::SYMLINK_NOFOLLOW).is_ok();
        Self {
            hints: bounds.hints.iter().filter(reset).cloned().collect(),
            unmounted: bounds.unmounted.clone(),
            host_network: bounds.host_network,
            ..Self::default()
        }
    }

    /// All that was seen.
    pub(crate) fn end(&mut self) -> Observations {
        let was_read = |hint: &&OsString| lstat(*hint).is_ok_and(|status| status.st_atime != 0);
        self.seen.hints.extend(self.hints.iter().filter(was_read).cloned());
        self.seen
            .closed_ports
            .retain(|&port| !self.served.contains(&port) && port_state(port) != PortState::Served);
        std::mem::take(&mut self.seen)
    }

    /// Whether a call that waits would change a folder that has no mount to protect it.
    pub(crate) fn refuses(&mut self, call: &Call) -> bool {
        let change = Change::of(call).filter(|_| !self.unmounted.is_empty());
        let ends = change.into_iter().flat_map(|change| [change.target(call), change.source(call)]);
        let is_kept = |path: &PathBuf| self.unmounted.iter().any(|folder| path.starts_with(folder));
        let Some(path) = ends.filter_map(|end| end?.resolved()).find(is_kept) else { return false };
        if self.seen.writes.len() < MOST_KEPT {
            self.seen.writes.insert(path.into(), words_of(call));
        }
        true
    }

    /// Looks at a call that waits.
    pub(crate) fn observe(&mut self, call: &Call) {
        self.is_locking = false;
        match Change::of(call) {
            Some(change) => self.observe_change(call, change),
            None => self.observe_connection(call),
        };
    }

    fn observe_change(&mut self, call: &Call, change: &Change) -> Option<()> {
        let (target, aim) = (change.target(call)?, change.aim(call));
        let name = target.name()?;
        self.is_locking = change.opens() && name.ends_with(b".lock");
        let may_be_hint = self.hints.iter().any(|hint| hint.as_bytes().ends_with(name));
        let source = change.source(call);
        if name == replace::SETTINGS.as_bytes() {
            let path = PathBuf::from(target.real()?);
            if source.as_ref().and_then(Target::real)
                == Some(path.with_file_name(replace::LOCK).into())
            {
                self.saves_settings = path.parent().map(Into::into);
            }
        }
        if may_be_hint && self.hints.contains(&target.real()?) {
            self.seen.hints.insert(target.real()?);
        } else if target.is_stopped(aim) {
            if self.seen.writes.len() < MOST_KEPT {
                self.seen.writes.insert(target.real()?, words_of(call));
            }
        } else {
            if aim != Aim::Remove && is_notable(&target) && self.seen.made.len() < MOST_KEPT {
                self.seen.made.insert(target.real()?);
            }
            if let Some(source) = source.as_ref().filter(|_| !self.seen.made.is_empty()) {
                self.follow_move(source, &target);
            }
            if let Some(pinned) = source.filter(Target::is_pinned)
                && self.seen.pinned.len() < MOST_KEPT
            {
                self.seen.pinned.insert(pinned.real()?);
            }
        }
        Some(())
    }

    /// What was made in a folder goes with it.
    fn follow_move(&mut self, folder: &Target, to: &Target) -> Option<()> {
        let (folder, to) = (folder.real()?, PathBuf::from(to.real()?));
        let inner = self.seen.made.iter().filter_map(|it| Path::new(it).strip_prefix(&folder).ok());
        let moved = inner.filter(|it| it.file_name().is_some()).map(|it| to.join(it).into());
        let room = MOST_KEPT.saturating_sub(self.seen.made.len());
        self.seen.made.extend(moved.take(room).collect::<Vec<_>>());
        Some(())
    }

    fn observe_connection(&mut self, call: &Call) -> Option<()> {
        if self.seen.addresses.len() >= MOST_KEPT {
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
            self.seen.addresses.extend((!self.host_network).then_some(address));
        } else if self.seen.closed_ports.len() < MOST_KEPT
            && !self.served.contains(&address.port())
            // The host's server may have gone by the time that the command ends.
            && !(self.host_network && port_state(address.port()) == PortState::Served)
        {
            self.seen.closed_ports.insert(address.port());
        }
        Some(())
    }
}

/// Whether it is a `.env` file or makes a repository, bare or not.
fn is_notable(target: &Target) -> bool {
    let is_in_git = |path: OsString| Path::new(&path).iter().any(|name| name == ".git");
    match target.name().unwrap_or_default() {
        b"HEAD" => !target.real().is_some_and(is_in_git),
        name => name == b".git" || name.starts_with(b".env"),
    }
}

fn is_stream(call: &Call) -> bool {
    let socket = format!("/proc/{}/fd/{}", call.thread, call.arguments[0] as i32);
    let mut protocol = [0; 16];
    getxattr(socket, "system.sockprotoname", &mut protocol).is_err()
        || !protocol.starts_with(b"UDP")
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
