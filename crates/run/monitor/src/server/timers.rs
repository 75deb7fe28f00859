//! What the monitor has put off, and until when.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Task {
    /// Reading events again. Waking the monitor for each one would slow the writer down.
    ReadEvents,
    /// Reviewing settings, once what is writing them has had time to finish.
    ReviewSettings,
    /// Recording a write that a client has announced, which may come in pieces, or be followed by
    /// the client's formatter.
    Checkpoint,
    /// Asking whether the sessions still have processes.
    LookAtSessions,
    /// Ending the announced writes that never came. The client may be asking its user.
    Expire,
    /// Housekeeping. The next request is often close behind the last.
    Chores,
    /// Ending the sandbox that no plain run has come for. Its mounts keep file systems busy.
    DropSpare,
    /// Ending, for want of requests.
    Exit,
}

impl Task {
    pub(super) fn delay(self) -> Duration {
        Duration::from_millis(match self {
            Self::ReadEvents | Self::LookAtSessions => 5,
            Self::Chores => 50,
            Self::ReviewSettings => 100,
            Self::Checkpoint => 3000,
            Self::DropSpare => 60 * 1000,
            Self::Expire | Self::Exit => 10 * 60 * 1000,
        })
    }
}

#[derive(Default)]
pub(super) struct Timers(BTreeMap<Task, Instant>);

impl Timers {
    /// Schedules a task after its delay, unless it is scheduled already.
    pub(super) fn start(&mut self, task: Task) {
        self.0.entry(task).or_insert_with(|| Instant::now() + task.delay());
    }

    pub(super) fn restart(&mut self, task: Task) {
        self.set(task, Instant::now() + task.delay());
    }

    pub(super) fn set(&mut self, task: Task, due: Instant) {
        self.0.insert(task, due);
    }

    pub(super) fn is_running(&self, task: Task) -> bool {
        self.0.contains_key(&task)
    }

    pub(super) fn next(&self) -> Option<Instant> {
        self.0.values().min().copied()
    }

    pub(super) fn take_due(&mut self) -> Vec<Task> {
        let now = Instant::now();
        self.0.extract_if(.., |_, due| *due <= now).map(|(task, _)| task).collect()
    }
}
