//! The process that pari's caller waits for.
//!
//! A server that a line leaves in its session still needs its supervisor when the call is over.
//! Then a child goes on supervising, and the first process stands in for it as a gate would.

use std::cell::OnceCell;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use pari_engine::{Caller, Exit, Leftovers};
use pari_init::gate::{Answer, await_answer, release_streams};
use pari_init::{Channel, PASSED_ON};
use pari_sys::Signals;
use rustix::process::{Signal, WaitOptions, waitpid};

pub struct Front {
    /// Never let through again: one that came too late for the command must not change its status.
    signals: &'static Signals,
    may_outlast: bool,
    /// Leads to the stand-in, once there is one.
    parent: OnceCell<Channel>,
}

impl Front {
    pub fn new(may_outlast: bool) -> io::Result<Self> {
        let signals = Box::leak(Signals::catch(&PASSED_ON)?.into());
        Ok(Self { signals, may_outlast, parent: OnceCell::new() })
    }

    /// Ends the call with `exit`, and stays behind for what its line has left.
    pub fn outlast(self, exit: Exit, leftovers: Leftovers) -> io::Result<()> {
        let parent = self.split()?;
        detach()?;
        let _ = parent.send(&Answer::Ended(exit), &[]);
        leftovers.serve();
        Ok(())
    }

    /// Only the child returns.
    fn split(&self) -> io::Result<&Channel> {
        if let Some(parent) = self.parent.get() {
            return Ok(parent);
        }
        let (to_child, to_parent) = Channel::pair()?;
        let Some(child) = pari_sys::fork()? else {
            return Ok(self.parent.get_or_init(|| to_parent));
        };
        drop(to_parent);
        let exit = match await_answer(&to_child, self.signals) {
            Ok(Answer::Ended(exit)) => Some(exit),
            _ => waitpid(Some(child), WaitOptions::empty())
                .ok()
                .flatten()
                .and_then(|(_, status)| Exit::of(status)),
        };
        exit.unwrap_or(Exit::FAILED).mirror()
    }

    fn source(&self) -> &dyn Caller {
        self.parent.get().map_or(self.signals, |parent| parent)
    }
}

impl Caller for Front {
    fn signal(&self) -> Option<Signal> {
        self.source().signal()
    }

    fn suspend(&self) {
        self.signals.suspend();
    }

    fn before_threads(&self) -> io::Result<()> {
        if self.may_outlast { self.split().map(drop) } else { Ok(()) }
    }
}

impl AsFd for Front {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.source().as_fd()
    }
}

/// Lets go of all that pari's caller could be waiting on.
pub fn detach() -> io::Result<()> {
    release_streams()?;
    drop(pari_sys::inherited()?);
    rustix::process::setsid()?;
    std::env::set_current_dir("/")
}
