//! Holding the sandbox that a plain run has left for the next.

use std::os::fd::OwnedFd;

use pari_sandbox::Spare;
use rustix::process::{Signal, pidfd_send_signal};

use super::owners::has_exited;

#[derive(Default)]
pub(super) struct SpareSlot {
    pub(super) held: Option<Spare>,
    /// A pidfd of the latest spare's Bubblewrap, and of each earlier one that was not reaped.
    processes: Vec<OwnedFd>,
}

impl SpareSlot {
    pub(super) fn keep(&mut self, descriptors: Vec<OwnedFd>) {
        self.held = descriptors.try_into().ok().map(Spare);
        self.processes.retain(is_zombie);
        if let Some(Spare([_, process])) = &self.held {
            self.processes.extend(process.try_clone());
        }
    }

    /// A spare outlives its parent. In a container whose PID 1 reaps no orphans, each would stay as
    /// a zombie, so no more are kept once one has.
    pub(super) fn is_open(&self) -> bool {
        !self.processes.iter().any(is_zombie)
    }
}

/// A pidfd is readable once its process has exited, and takes signals until that is reaped.
fn is_zombie(process: &OwnedFd) -> bool {
    has_exited(process) && pidfd_send_signal(process, Signal::CONT).is_ok()
}
