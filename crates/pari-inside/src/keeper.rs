//! Ends a command's processes where there is no sandbox to take them along.

use std::io;

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait, waitpid,
};

use crate::message::Exit;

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
        let killed: Vec<_> =
            children()?.filter(|&child| kill_process(child, Signal::KILL).is_ok()).collect();
        if killed.is_empty() {
            break;
        }
        killed.into_iter().for_each(|child| _ = waitpid(Some(child), WaitOptions::empty()));
    }
    Exit::Code(0).mirror()
}

fn children() -> io::Result<impl Iterator<Item = Pid>> {
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(|entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        // The state and the parent follow the name, which can hold anything.
        let fields = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
        let parent = Pid::from_raw(fields.split_whitespace().nth(1)?.parse().ok()?)?;
        (parent == getpid()).then_some(pid)
    }))
}
