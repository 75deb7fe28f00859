//! Pausing a sandbox's processes while a supervisor puts a lost mask back.

use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::Init;
use crate::masks::mount_namespace;
use crate::message::{LostMounts, Reply};
use crate::processes;

/// How long processes stay stopped for a supervisor to put a mask back, before they are killed.
const REPAIR_TIME: Duration = Duration::from_secs(5);

/// When `SIGCONT` is sent again after a pause, the latest first. The kernel queues `SIGSTOP` for a
/// child that is still being forked, but drops `SIGCONT` for it, so that child starts out stopped.
const RESUME_AGAIN: [Duration; 2] = [Duration::from_secs(1), Duration::from_millis(50)];

impl Init {
    /// Stops every process while a hidden file has no mask, and lets them go on once it has.
    pub(super) fn check_masks(&mut self) {
        let Some(masks) = &mut self.masks else { return };
        let earlier = std::mem::take(&mut masks.lost);
        masks.check(&self.setup);
        if masks.lost == LostMounts::default() {
            if self.frozen_until.take().is_some() {
                self.resume();
            }
            return;
        }
        if !self.has_children || self.exposed.is_some() {
            return;
        }
        if self.frozen_until.is_none() || masks.lost != earlier {
            processes::signal_all(Signal::STOP);
            self.resume_at.clear();
            self.frozen_until = Some(Instant::now() + REPAIR_TIME);
        }
        // The file may have been replaced again since the last request, so the request is repeated.
        let request = Reply::Unmasked(masks.lost.clone());
        let namespace = Vec::from_iter(mount_namespace());
        for connection in self.connections.values().filter(|it| it.has_processes()) {
            connection.send(&request, &namespace);
        }
    }

    fn resume(&mut self) {
        processes::signal_all(Signal::CONT);
        self.resume_at = RESUME_AGAIN.map(|delay| Instant::now() + delay).into();
    }

    /// No supervisor has put the mounts back. If one was a mask, nothing else can hide its file, so
    /// all processes are killed. A session's PID 1 stays, to tell the next call what became of them.
    pub(super) fn give_up_repair(&mut self) {
        self.frozen_until = None;
        let lost = self.masks.as_ref().map(|masks| masks.lost.clone()).unwrap_or_default();
        self.exposed = lost.hidden.first().cloned();
        if self.exposed.is_none() {
            self.setup.protected.retain(|path| !lost.protected.contains(path));
            return self.resume();
        }
        processes::signal_all(Signal::KILL);
        let reply = Reply::Exposed(self.exposed.clone().unwrap_or_default());
        for connection in self.connections.values().filter(|it| it.has_processes()) {
            connection.send(&reply, &[]);
        }
    }
}
