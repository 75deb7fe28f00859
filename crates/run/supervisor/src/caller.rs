//! Where a command's signals come from.

use std::os::fd::AsFd;
use std::sync::Arc;

use pari_init::Channel;
use pari_sys::Signals;
use rustix::process::Signal;

use crate::prompt::{PromptReceiver, PromptSender, prompt_channel};

/// A function that is given each piece of a command's output on its way to the terminal.
pub type OutputObserver = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// Whoever a command runs for, as the source of its signals. Its descriptor is readable when
/// it has one.
pub trait Caller: AsFd {
    /// The next signal, or `None` if the caller has gone and the command is to end.
    fn signal(&self) -> Option<Signal>;

    /// Stops the caller after Ctrl-Z has stopped the command, and returns when it is continued.
    fn suspend(&self) {}

    /// Called before a thread is started, which is a process's last chance to fork.
    fn before_threads(&self) -> std::io::Result<()> {
        Ok(())
    }

    /// The channel on which questions reach the thread that runs the line. A caller that has kept a
    /// sender can ask from its own threads too.
    fn prompt_channel(&self) -> std::io::Result<(PromptSender, PromptReceiver)> {
        prompt_channel()
    }

    /// What is to see all that the command writes to the terminal.
    fn output_observer(&self) -> Option<OutputObserver> {
        None
    }
}

/// This process's own signals.
impl Caller for Signals {
    fn signal(&self) -> Option<Signal> {
        self.next().ok()
    }

    fn suspend(&self) {
        let _ = rustix::process::kill_current_process_group(Signal::TSTP);
    }
}

/// A program that ends the command by closing the pipe's other end.
impl Caller for std::io::PipeReader {
    fn signal(&self) -> Option<Signal> {
        None
    }
}

/// Another process, which sends each signal as its number.
impl Caller for Channel {
    fn signal(&self) -> Option<Signal> {
        Signal::from_named_raw(self.receive().ok()?.0)
    }
}
