//! The supervisor's side of the mounter. `pari_init::mounter` is the process itself.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use pari_init::mounter::{Change, Failures, ROLE};
use pari_init::{Channel, INIT_CHANNEL};
use pari_sys::Spawn;
use rustix::process::{Pid, WaitOptions, waitpid};

/// A mounter that serves one list of changes. Dropping it waits for the process, whose exit takes
/// longer than its work.
pub(crate) struct Mounter {
    channel: Channel,
    process: Pid,
}

impl Mounter {
    pub(crate) fn start(binary: &Path) -> io::Result<Self> {
        let (channel, far) = Channel::pair()?;
        let argv = [binary.into(), ROLE.into()];
        let descriptors = [(INIT_CHANNEL, far.as_fd())];
        let spawn =
            Spawn { program: binary, argv: &argv, environment: &[], descriptors: &descriptors };
        Ok(Self { channel, process: spawn.start()? })
    }

    /// Makes the changes in a sandbox's mount namespace.
    pub(crate) fn apply(&self, namespace: &OwnedFd, changes: &[&Change]) -> io::Result<Failures> {
        self.channel.send(&changes, &[namespace.as_fd()])?;
        Ok(self.channel.receive()?.0)
    }
}

impl Drop for Mounter {
    fn drop(&mut self) {
        self.channel.hang_up();
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(self.process), WaitOptions::empty()));
    }
}
