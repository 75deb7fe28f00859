//! Ending a command's processes in the tier `full`, where no PID namespace takes them along.

use std::io;

use rustix::process::{
    Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait, waitpid,
};

use crate::channel::Channel;
use crate::message::Exit;
use crate::processes;

/// Forks, and returns only in the child, which goes on as the init process and adopts orphans
/// (`PR_SET_CHILD_SUBREAPER`). The parent waits until that child has ended or is killed, and then
/// kills all that is left.
pub(crate) fn fork_under_subreaper(channel: Channel) -> io::Result<Channel> {
    set_child_subreaper(Some(getpid()))?;
    let Some(init) = pari_sys::fork()? else {
        set_child_subreaper(Some(getpid()))?;
        return Ok(channel);
    };
    drop(channel);
    waitpid(Some(init), WaitOptions::empty())?;
    // Each killed process hands its own children up. Another user's process cannot be killed.
    while wait(WaitOptions::NOHANG).is_ok() {
        let mut killed = processes::children();
        killed.retain(|child| kill_process(child.id, Signal::KILL).is_ok());
        if killed.is_empty() {
            break;
        }
        for child in killed {
            let _ = waitpid(Some(child.id), WaitOptions::empty());
        }
    }
    Exit::Code(0).mirror()
}
