//! Letting `lsof` and its like find all the servers of a session.
//!
//! Each command has its own Landlock domain, which keeps it from reading another's environment in
//! `/proc`. The same check guards `/proc/PID/fd`, so `lsof -i` would see nothing. In a session the
//! `pari` binary is therefore mounted over these programs. It asks PID 1 to run the real one, whose
//! domain is above those of all commands. That run gets no variables and can name no file.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::event::PollFlags;
use rustix::stdio::{stderr, stdout};

use crate::channel::{Channel, wait_for_any};
use crate::layout::is_inside;
use crate::message::{Exit, Job, Reply, Request, Variables};

/// The programs that tell which process has a port.
pub const INSPECTORS: [&str; 4] = ["fuser", "lsof", "netstat", "ss"];

/// The folder in which a session has the real ones.
pub const REAL_INSPECTORS: &str = "/run/pari/inspectors";

const SOCKET: &str = "/run/pari/inspectors.socket";

/// The real program, if this process was started in a sandbox under the name of an inspector.
pub(crate) fn real_program(argv0: &OsStr) -> Option<PathBuf> {
    let name = Path::new(argv0).file_name()?;
    if !INSPECTORS.iter().any(|inspector| name == *inspector) || !is_inside() {
        return None;
    }
    Some(Path::new(REAL_INSPECTORS).join(name))
}

/// Has PID 1 run the real program, or runs it in this command's own domain if it names a file.
pub(crate) fn run(program: &Path, argv: &[OsString]) -> io::Result<Exit> {
    let arguments = argv.get(1..).unwrap_or_default();
    if arguments.iter().all(|word| is_no_path(word) && !Path::new(word).exists())
        && let Ok(socket) = UnixStream::connect(SOCKET)
    {
        let init = Channel::from(OwnedFd::from(socket));
        init.send(&argv, &[stdout(), stderr()])?;
        return Ok(init.receive()?.0);
    }
    Err(Command::new(program).args(arguments).exec())
}

/// Whether a word can name nothing below the root folder. `fuser` spells a port as `3000/tcp`.
fn is_no_path(word: &OsStr) -> bool {
    let Some(word) = word.to_str() else { return false };
    match word.split_once('/') {
        None => true,
        Some((port, protocol)) => port.parse::<u16>().is_ok() && ["tcp", "udp"].contains(&protocol),
    }
}

/// PID 1's socket for these requests. Without Landlock, `/run` is read-only and none is needed.
pub(crate) fn listen() -> Option<UnixListener> {
    UnixListener::bind(SOCKET).ok()
}

/// Takes a request, and returns a channel on which a thread acts as its supervisor. Only that thread
/// reads from the command, so a silent command cannot block PID 1.
pub(crate) fn accept(listener: &UnixListener) -> io::Result<Channel> {
    let client = Channel::from(OwnedFd::from(listener.accept()?.0));
    let (near, far) = Channel::pair()?;
    std::thread::Builder::new().spawn(move || supervise(&client, &near))?;
    Ok(far)
}

fn supervise(client: &Channel, init: &Channel) -> io::Result<()> {
    let (argv, streams) = client.receive::<Vec<OsString>>()?;
    let (Some((name, arguments)), [output, errors]) = (argv.split_first(), &streams[..]) else {
        return Ok(());
    };
    let Some(program) = real_program(name).filter(|_| arguments.iter().all(|it| is_no_path(it)))
    else {
        return Ok(());
    };
    let job = Job {
        program: program.into(),
        argv,
        variables: Variables::new(),
        folder: "/".into(),
        umask: 0o077,
        descriptors: vec![0, 1, 2],
        terminal: None,
        reports_servers: false,
        errors_on_stdout: false,
        time_to_finish: std::time::Duration::ZERO,
        bounds: None,
    };
    let input = std::fs::File::open("/dev/null")?;
    init.send(&Request::Start(Box::new(job)), &[input.as_fd(), output.as_fd(), errors.as_fd()])?;
    drop(streams);
    // The client says nothing more, so it is readable only once it has gone.
    let sources = [(true, init.as_fd(), PollFlags::IN), (false, client.as_fd(), PollFlags::IN)];
    while let [(true, _), ..] = wait_for_any(&sources, None)?[..] {
        match init.receive()?.0 {
            Reply::Ended(exit, _) => return client.send(&exit, &[]),
            Reply::Started => {}
            _ => break,
        }
    }
    Ok(())
}
