//! Ends a command's processes where there is no sandbox to take them along.

use std::io;

use rustix::process::{
    Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait, waitpid,
};

use crate::message::Exit;
use crate::processes;

/// Returns in a child, which goes on as the first process and adopts what commands abandon. The
/// parent waits until that ends or is killed, and then kills all that is left.
pub(crate) fn keep<T>(only_the_childs: T) -> io::Result<T> {
    set_child_subreaper(Some(getpid()))?;
    let Some(first) = pari_sys::fork()? else {
        set_child_subreaper(Some(getpid()))?;
        return Ok(only_the_childs);
    };
    drop(only_the_childs);
    waitpid(Some(first), WaitOptions::empty())?;
    // Each one that is killed hands its own children up. Another user's cannot be killed.
    while wait(WaitOptions::NOHANG).is_ok() {
        let children = processes::all()?.filter(|it| it.parent == Some(getpid())).map(|it| it.id);
        let killed: Vec<_> =
            children.filter(|&child| kill_process(child, Signal::KILL).is_ok()).collect();
        if killed.is_empty() {
            break;
        }
        killed.into_iter().for_each(|child| _ = waitpid(Some(child), WaitOptions::empty()));
    }
    Exit::Code(0).mirror()
}
