//! Signals for a command's process group, timed so that git leaves no lock behind.
//!
//! git removes its locks on a signal, but not one that it is just opening. The watcher stretches
//! that moment, so a signal waits until the command has moved on.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

/// How long after opening a lock a command is taken to have moved on, if no other call shows it.
const LOCKING: Duration = Duration::from_millis(200);

/// How long a command whose supervisor has gone gets to tidy up, before it is killed.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Signaller {
    /// Until when signals wait.
    hold: Option<Instant>,
    waiting: Vec<(Pid, Signal)>,
    kill: Option<(Pid, Instant)>,
}

impl Signaller {
    pub(crate) fn send(&mut self, group: Pid, signal: Signal) {
        self.waiting.push((group, signal));
        self.deliver();
    }

    /// Asks the group to end, and later kills what is left of it.
    pub(crate) fn terminate(&mut self, group: Pid) {
        self.send(group, Signal::TERM);
        self.kill = Some((group, self.hold.unwrap_or_else(Instant::now) + GRACE));
    }

    /// Whether the group has been asked to end.
    pub(crate) fn has_terminated(&self) -> bool {
        self.kill.is_some() && self.waiting.is_empty()
    }

    /// Hears of each watched call. Lock after lock does not put off a signal that already waits.
    pub(crate) fn note_call(&mut self, is_locking: bool) {
        if !is_locking || self.waiting.is_empty() {
            self.hold = is_locking.then(|| Instant::now() + LOCKING);
        }
    }

    /// When [`Self::deliver`] next has something to do.
    pub(crate) fn due(&self) -> Option<Instant> {
        self.hold.filter(|_| !self.waiting.is_empty()).or(self.kill.map(|(_, time)| time))
    }

    pub(crate) fn deliver(&mut self) {
        let now = Instant::now();
        self.hold.take_if(|end| *end <= now);
        if let Some((group, _)) = self.kill.take_if(|(_, time)| *time <= now) {
            self.hold = None;
            self.waiting.push((group, Signal::KILL));
        }
        if self.hold.is_none() {
            for (group, signal) in self.waiting.drain(..) {
                let _ = kill_process_group(group, signal);
            }
        }
    }
}
