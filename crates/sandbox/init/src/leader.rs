//! The session leader between a pseudo-terminal and its command, as a shell would be.
//!
//! Were the command the leader, Ctrl-Z could not stop it, and its end would hang up on the
//! servers that it left running.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use pari_sys::Signals;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, ioctl_tiocsctty, kill_process, kill_process_group, waitpid,
};
use rustix::termios::tcsetpgrp;

use crate::job;
use crate::message::Exit;
use crate::signals::PASSED_ON;

/// The words are the terminal's descriptor number, the program, and its whole `argv`.
pub(crate) fn lead(words: &[OsString]) -> io::Result<Exit> {
    let [terminal, program, name, arguments @ ..] = words else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let signals = Signals::catch(&[&PASSED_ON[..], &[Signal::CHILD, Signal::TTOU]].concat())?;
    let terminal = File::open(format!("/dev/fd/{}", terminal.display()))?;
    ioctl_tiocsctty(&terminal)?;

    let mut command = Command::new(program);
    command.arg0(name).args(arguments);
    let child = match pari_sys::in_foreground(&mut command, terminal.as_raw_fd()).spawn() {
        Ok(child) => Pid::from_child(&child),
        Err(error) => return Ok(job::not_started(name, &error, rustix::stdio::stderr())),
    };
    loop {
        let signal = signals.next()?;
        if signal != Signal::CHILD {
            let _ = kill_process_group(child, signal);
        } else if let Some((_, status)) =
            waitpid(Some(child), WaitOptions::NOHANG | WaitOptions::UNTRACED)?
        {
            match Exit::of(status) {
                Some(exit) => {
                    let _ = tcsetpgrp(&terminal, getpid());
                    return Ok(exit);
                }
                // Stopping too tells PID 1, which tells the supervisor.
                None => kill_process(getpid(), Signal::STOP)?,
            }
        }
    }
}
