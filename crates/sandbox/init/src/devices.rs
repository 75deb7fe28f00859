//! A sandbox's few devices are the host's own files, and root needs no capability to change their
//! mode. No mount can forbid that and leave them usable, so the mode is put back.

use std::fs::metadata;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;

use rustix::fs::{Mode, OFlags, chmod, fstat, open};

const NAMES: [&str; 6] =
    ["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];

/// Anyone may read and write.
const USUAL: Mode = Mode::from_raw_mode(0o666);

/// The mode of `/dev/shm`, and the ctime of `/dev`, whose links a command can remove.
type Layout = Option<(u32, i64, i64)>;

/// The devices that had their usual mode when the sandbox started. They are held open, since a
/// command can lock the way to them.
pub(crate) struct Devices {
    held: Vec<OwnedFd>,
    layout: Layout,
}

impl Devices {
    pub(crate) fn hold() -> Self {
        let names = NAMES.into_iter().filter(|_| rustix::process::geteuid().is_root());
        let held = names.flat_map(|name| open(name, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()));
        Self { held: held.filter(is_usual).collect(), layout: layout() }
    }

    /// Whether a command has changed `/dev` itself, which could break the commands after it.
    pub(crate) fn were_changed(&self) -> bool {
        self.layout != layout()
    }

    pub(crate) fn restore_modes(&self) {
        for device in self.held.iter().filter(|device| !is_usual(device)) {
            let _ = chmod(pari_os::descriptor_path(device), USUAL);
        }
    }
}

fn layout() -> Layout {
    let (folder, shared) = (metadata("/dev").ok()?, metadata("/dev/shm").ok()?);
    Some((shared.mode(), folder.ctime(), folder.ctime_nsec()))
}

fn is_usual(device: &OwnedFd) -> bool {
    fstat(device).is_ok_and(|status| Mode::from_raw_mode(status.st_mode) == USUAL)
}
