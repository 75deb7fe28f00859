//! Noticing that a process which began a line or a lease has gone, and its sandboxes too.

use std::collections::{BTreeSet, HashMap};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use pari_init::wait_for_any;
use rustix::event::PollFlags;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

/// A session, or a sandbox that an earlier monitor was told of, ends a killed call's command by itself.
const GRACE: Duration = Duration::from_millis(100);

enum Owner {
    /// Pidfds of the process and its sandboxes, which become readable as each exits. Never empty.
    Running(Vec<OwnedFd>),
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
                match pidfd {
                    Some(pidfd) => Owner::Running(vec![pidfd]),
                    None => Owner::GoneSince(Instant::now()),
                }
            });
        }
    }

    /// Has `process` count as running until these have exited too. A command can ignore `SIGTERM`,
    /// and so go on writing for a while after its supervisor was killed.
    pub(super) fn add_sandboxes(&mut self, process: i32, sandboxes: Vec<OwnedFd>) {
        if let Some(owner) = self.0.get_mut(&process) {
            match owner {
                Owner::Running(pidfds) => pidfds.extend(sandboxes),
                Owner::GoneSince(_) => *owner = Owner::Running(sandboxes),
            }
        }
    }

    pub(super) fn descriptors(&self) -> impl Iterator<Item = (i32, BorrowedFd<'_>)> {
        self.0.iter().filter_map(|(process, owner)| match owner {
            Owner::Running(pidfds) => Some((*process, pidfds.last()?.as_fd())),
            Owner::GoneSince(_) => None,
        })
    }

    /// Call it when the descriptor of `process` has become readable.
    pub(super) fn note_exit(&mut self, process: i32) {
        if let Some(Owner::Running(pidfds)) = self.0.get_mut(&process) {
            pidfds.retain(|pidfd| !has_exited(pidfd));
            if pidfds.is_empty() {
                self.0.insert(process, Owner::GoneSince(Instant::now()));
            }
        }
    }

    /// Each process that has gone, with the time by which its sandboxes have too.
    pub(super) fn gone(&self) -> impl Iterator<Item = (i32, Instant)> {
        self.0.iter().filter_map(|(process, owner)| match owner {
            Owner::Running(_) => None,
            Owner::GoneSince(time) => Some((*process, *time + GRACE)),
        })
    }
}

/// Whether the process of a pidfd has exited.
pub(super) fn has_exited(pidfd: &OwnedFd) -> bool {
    let exit = wait_for_any(&[((), pidfd.as_fd(), PollFlags::IN)], Some(Duration::ZERO));
    exit.is_ok_and(|ready| !ready.is_empty())
}
