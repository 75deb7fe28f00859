//! The shell's signals while a line runs.

use std::cell::Cell;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use pari_engine::Caller;
use pari_init::{PASSED_ON, wait_for_any};
use pari_sys::Signals;
use rustix::event::PollFlags;
use rustix::process::Signal;

/// Passes signals on to the running line. Only a hang-up or a request to terminate ends the shell too.
pub struct LineSignals {
    signals: Signals,
    told_to_end: Cell<bool>,
}

impl LineSignals {
    pub fn catch() -> io::Result<Self> {
        let caught = Self { signals: Signals::catch(&PASSED_ON)?, told_to_end: false.into() };
        caught.drain();
        Ok(caught)
    }

    /// Lets go of them, and says whether the shell has been told to end.
    pub fn release(self) -> bool {
        self.drain();
        self.told_to_end.get()
    }

    /// Takes those that no line was there to get.
    fn drain(&self) {
        let waits = || wait_for_any(&[((), self.as_fd(), PollFlags::IN)], Some(Duration::ZERO));
        while waits().is_ok_and(|ready| !ready.is_empty()) && self.signal().is_some() {}
    }
}

impl Caller for LineSignals {
    fn signal(&self) -> Option<Signal> {
        let signal = self.signals.signal()?;
        self.told_to_end.update(|told| told || [Signal::HUP, Signal::TERM].contains(&signal));
        Some(signal)
    }

    fn suspend(&self) {
        self.signals.suspend();
    }
}

impl AsFd for LineSignals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.signals.as_fd()
    }
}
