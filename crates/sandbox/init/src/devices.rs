//! A sandbox's few devices are the host's own files, and root needs no capability to change their
//! mode. No mount can forbid that and leave them usable, so the mode is put back.

use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags, chmod, fstat, open};

const NAMES: [&str; 6] =
    ["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];

/// Anyone may read and write.
const USUAL: Mode = Mode::from_raw_mode(0o666);

/// The devices that had their usual mode when the sandbox started. They are held open, since a
/// command can lock the way to them.
pub(crate) struct Devices(Vec<OwnedFd>);

impl Devices {
    pub(crate) fn hold() -> Self {
        let names = NAMES.into_iter().filter(|_| rustix::process::geteuid().is_root());
        let held = names.flat_map(|name| open(name, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()));
        Self(held.filter(is_usual).collect())
    }

    pub(crate) fn restore_modes(&self) {
        for device in self.0.iter().filter(|device| !is_usual(device)) {
            let _ = chmod(pari_os::descriptor_path(device), USUAL);
        }
    }
}

fn is_usual(device: &OwnedFd) -> bool {
    fstat(device).is_ok_and(|status| Mode::from_raw_mode(status.st_mode) == USUAL)
}
