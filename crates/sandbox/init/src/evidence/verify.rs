//! Checking a command's complaints against the sandbox's real mounts and counters.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::FileTypeExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{
    Access, AtFlags, CWD, StatVfsMountFlags, Timespec, Timestamps, UTIME_OMIT, access, lstat,
    statvfs, utimensat,
};

use super::complaints::{self, Complaint, Failure};
use super::counters::Counters;
use crate::masks::is_mounted;
use crate::message::{Exit, Job, LandlockRules, Observations, Unrouted};
use crate::port::{PortState, port_state};

/// What is known of a command that gives its complaints their meaning.
pub(crate) struct Circumstances {
    folder: PathBuf,
    home: Option<PathBuf>,
    /// The ports that its words name. A quiet `curl -s` does not say which one refused it.
    named_ports: Vec<u16>,
    /// The files whose access time shows that they were read.
    hints: Vec<OsString>,
    /// The counters when it began. The host's network has none that are the sandbox's alone.
    counters: Option<Counters>,
}

impl Circumstances {
    pub(crate) fn of(job: &Job, rules: &LandlockRules, counters: Counters) -> Self {
        let never = Timestamps {
            last_access: Timespec { tv_sec: 0, tv_nsec: 0 },
            last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        };
        let mut hints = rules.hints.clone();
        hints.retain(|hint| utimensat(CWD, hint, &never, AtFlags::SYMLINK_NOFOLLOW).is_ok());
        Self {
            folder: job.folder.clone().into(),
            home: job.variables.get(OsStr::new("HOME")).map(Into::into),
            named_ports: complaints::ports_in(&job.argv.join(OsStr::new(" ")).to_string_lossy()),
            hints,
            counters: if rules.host_network { None } else { Some(counters) },
        }
    }

    /// What the command was kept from, given its error text and how it ended.
    pub(crate) fn observe(&self, text: &[u8], exit: Exit) -> Observations {
        let mut seen = Observations::default();
        let was_read = |hint: &&OsString| lstat(*hint).is_ok_and(|status| status.st_atime != 0);
        seen.hints.extend(self.hints.iter().filter(was_read).cloned());

        let complaints = complaints::find(text);
        for complaint in &complaints {
            let (found, holds): (_, fn(&Self, &Path) -> bool) = match complaint.failure {
                Failure::ReadOnly => (&mut seen.writes, |_, path| is_read_only(path)),
                Failure::Denied => (&mut seen.hints, Self::is_masked),
                Failure::Busy => (&mut seen.pinned, |_, path| is_mounted(path.as_ref(), None)),
                Failure::Missing => (&mut seen.missing, |_, path| !path.exists()),
                Failure::Unstorable => {
                    seen.unstored.extend(self.unstored_mask(complaint));
                    continue;
                }
                Failure::DiskFull => {
                    seen.disk_is_full |= is_full("/tmp");
                    continue;
                }
                Failure::Lookup | Failure::Unreachable | Failure::Refused => continue,
            };
            let mut paths = complaint.paths().into_iter().filter_map(|text| {
                // The command may have changed its folder. A path that can exist here shows it has not.
                let path = self.resolve(text);
                let is_sure =
                    text.starts_with(['/', '~']) || complaint.failure != Failure::ReadOnly;
                (is_sure || path.parent().is_some_and(Path::is_dir)).then_some(path)
            });
            found.extend(paths.find(|path| holds(self, path)).map(PathBuf::into_os_string));
        }
        let has_failed = exit != Exit::Code(0);
        if has_failed || !complaints.is_empty() {
            self.observe_network(&complaints, has_failed, &mut seen);
        }
        seen
    }

    /// The mask that git complains of. It names the file from the top of its work tree.
    fn unstored_mask(&self, complaint: &Complaint) -> Option<OsString> {
        let name = *complaint.paths().first()?;
        let mut places = self.folder.ancestors().map(|top| top.join(name));
        places.find(|path| self.is_masked(path)).map(PathBuf::into_os_string)
    }

    fn observe_network(&self, complaints: &[Complaint], has_failed: bool, seen: &mut Observations) {
        let about = |failure| complaints.iter().filter(move |it| it.failure == failure);
        let risen = self.counters.map(|before| Counters::read().since(before));
        if risen.is_none_or(|risen| risen.refused > 0) {
            let mut ports: BTreeSet<_> =
                about(Failure::Refused).flat_map(Complaint::ports).collect();
            if has_failed || (ports.is_empty() && about(Failure::Refused).next().is_some()) {
                ports.extend(&self.named_ports);
            }
            ports.retain(|&port| port_state(port) != PortState::Served);
            seen.closed_ports = ports;
        }
        let Some(risen) = risen else { return };
        let names_lookup = about(Failure::Lookup).next().is_some();
        let names_route = about(Failure::Unreachable).next().is_some();
        let address = about(Failure::Unreachable).find_map(Complaint::address);
        if names_lookup && risen.no_route + risen.no_udp_port > 0 {
            seen.unrouted = Some(Unrouted::Lookup);
        } else if (risen.no_route > 0 && (names_route || has_failed))
            || address.is_some_and(|address| address.is_ipv6())
        {
            seen.unrouted = Some(Unrouted::Connection(address));
        }
    }

    /// The absolute path that `text` means, with the symlinks followed in its folders that exist.
    fn resolve(&self, text: &str) -> PathBuf {
        let path = match (text.strip_prefix("~/"), &self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(text),
        };
        let nearest = path.ancestors().skip(1).find_map(|folder| {
            Some((folder.canonicalize().ok()?, path.strip_prefix(folder).ok()?))
        });
        let Some((mut real, rest)) = nearest else { return path };
        for component in rest.components() {
            if component == Component::ParentDir {
                real.pop();
            } else {
                real.push(component);
            }
        }
        real
    }

    /// A file's mask is a device that cannot be opened, and a folder's cannot be listed.
    fn is_masked(&self, path: &Path) -> bool {
        let is_mask = |place: &Path| {
            let kind = place.symlink_metadata().map(|status| status.file_type());
            let is_closed = kind.is_ok_and(|kind| {
                kind.is_char_device() || (kind.is_dir() && access(place, Access::READ_OK).is_err())
            });
            is_closed && !place.starts_with("/dev") && is_mounted(place.as_ref(), None)
        };
        self.hints.iter().any(|hint| path == hint) || path.ancestors().any(is_mask)
    }
}

/// Whether the mount that holds `path`, or would hold it, is read-only.
fn is_read_only(path: &Path) -> bool {
    let mount = path.ancestors().find_map(|place| statvfs(place).ok());
    mount.is_some_and(|mount| mount.f_flag.contains(StatVfsMountFlags::RDONLY))
}

fn is_full(path: &str) -> bool {
    statvfs(path).is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) < 16 << 20)
}
