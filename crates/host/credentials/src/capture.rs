//! Running one of the host's own programs to fetch a credential.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

/// Long enough for a keyring to answer.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);

const MAX_OUTPUT: u64 = 64 << 10;

/// Runs `command` from `/`, where no project can steer it, and returns its output if it succeeds.
/// One that takes longer than `timeout` is killed, and gives an error of the kind `TimedOut`.
pub(crate) fn capture(
    command: &mut Command,
    input: &[u8],
    timeout: Duration,
) -> io::Result<Option<Vec<u8>>> {
    command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let pid = Pid::from_child(&child);
    let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
        return Ok(None);
    };
    let input = input.to_vec();
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        // A program may exit without reading its input.
        let _ = stdin.write_all(&input);
        drop(stdin);
        let mut output = Vec::new();
        let read = stdout.take(MAX_OUTPUT).read_to_end(&mut output);
        // WNOWAIT leaves the child unreaped, so that its PID is still its own if it is killed.
        let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        sender.send(read.map(|_| output))
    });
    let output = receiver.recv_timeout(timeout);
    child.kill()?;
    let succeeded = child.wait()?.success();
    let output = output.map_err(|_| io::ErrorKind::TimedOut)??;
    Ok(succeeded.then_some(output))
}
