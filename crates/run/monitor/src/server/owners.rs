//! Noticing that a process which began a line or a lease has gone.

use std::collections::{BTreeSet, HashMap};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::process::{Pid, PidfdFlags, pidfd_open};

/// A sandbox outlives its killed supervisor by a moment.
const GRACE: Duration = Duration::from_millis(100);

enum Owner {
    /// A pidfd becomes readable when its process exits.
    Running(OwnedFd),
    GoneSince(Instant),
}

/// By process id.
#[derive(Default)]
pub(super) struct Owners(HashMap<i32, Owner>);

impl Owners {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Follows exactly these processes.
    pub(super) fn follow(&mut self, processes: &BTreeSet<i32>) {
        self.0.retain(|process, _| processes.contains(process));
        for &process in processes {
            self.0.entry(process).or_insert_with(|| {
                let pidfd =
                    Pid::from_raw(process).and_then(|it| pidfd_open(it, PidfdFlags::empty()).ok());
                pidfd.map_or_else(|| Owner::GoneSince(Instant::now()), Owner::Running)
            });
        }
    }

    pub(super) fn descriptors(&self) -> impl Iterator<Item = (i32, BorrowedFd<'_>)> {
        self.0.iter().filter_map(|(process, owner)| match owner {
            Owner::Running(pidfd) => Some((*process, pidfd.as_fd())),
            Owner::GoneSince(_) => None,
        })
    }

    pub(super) fn note_exit(&mut self, process: i32) {
        self.0.entry(process).and_modify(|owner| *owner = Owner::GoneSince(Instant::now()));
    }

    /// Each process that has gone, with the time by which its sandboxes have too.
    pub(super) fn gone(&self) -> impl Iterator<Item = (i32, Instant)> {
        self.0.iter().filter_map(|(process, owner)| match owner {
            Owner::Running(_) => None,
            Owner::GoneSince(time) => Some((*process, *time + GRACE)),
        })
    }
}
