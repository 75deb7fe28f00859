//! The gate: stands where a granted program would, and asks the supervisor to run it.
//!
//! A line's processes inherit one socket, the [`GateSocket`]. A gate passes a fresh channel through it,
//! and sends its request on that channel. The socket has no name, so no other line can find it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use pari_sys::Signals;
use rustix::event::PollFlags;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};
use rustix::process::{WaitOptions, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use serde::{Deserialize, Serialize};

use crate::channel::{Channel, receive_with, send_with, wait_for_any};
use crate::message::{Exit, Variables};
use crate::signals::PASSED_ON;
use crate::{job, line_runner};

/// The argument that makes the binary a gate.
pub const ROLE: &str = "--gate";

/// The argument after [`ROLE`] that stands for [`Subject::Line`].
pub const LINE: &str = "line";

/// Where a line's processes have the gate socket: below what bash keeps, and clear of the round numbers
/// that scripts choose, as in `flock 200`.
pub const GATE_FD: RawFd = 237;

/// What a gate stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    /// The line's part with this number.
    Part(usize),
    /// The ssh that git starts.
    Ssh,
    /// The signing program that git starts.
    Signer,
    /// The git that gh starts.
    Git,
    /// A command that git is told to run. Its one word is that command, as shell text.
    Line,
}

impl Subject {
    pub(crate) fn parse(word: &OsStr) -> io::Result<Self> {
        match word.to_str().unwrap_or_default() {
            "ssh" => Ok(Self::Ssh),
            LINE => Ok(Self::Line),
            number => number.parse().map(Self::Part).map_err(io::Error::other),
        }
    }
}

/// A gate's request. Any process of the line can forge one, so nothing in it is believed.
#[derive(Debug, Serialize, Deserialize)]
pub struct GateRequest {
    /// What the gate stands in for.
    pub subject: Subject,
    /// The real words.
    pub argv: Vec<OsString>,
    /// The gate's environment.
    pub variables: Variables,
    /// The gate's folder.
    pub folder: OsString,
    /// The gate's mask for new files' modes.
    pub umask: u32,
    /// The number of each descriptor that comes with the request.
    pub descriptors: Vec<RawFd>,
}

/// What the supervisor tells a gate.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// No grant is needed: become this command.
    RunInPlace(Vec<OsString>),
    /// The command ran elsewhere, and ended so.
    Ended(Exit),
    /// The same, but it has left processes. They last while the gate's channel stays open, and
    /// another answer follows when they have ended.
    Lingers(Exit),
    /// The command goes on, and the sockets that come with this lead to its servers. The gate holds
    /// them until the next such answer, so that it shows as their owner.
    Listens,
    /// The command did not run, for this reason.
    NotRun(Exit, String),
    /// The command is about to start, and will have others run. The descriptor that comes with this
    /// is the channel for their [`LineJob`](crate::LineJob)s. Another answer follows.
    RunsLines,
}

/// The supervisor's end of the socket through which a line's gates reach it.
pub struct GateSocket(OwnedFd);

impl GateSocket {
    /// A new socket, and its other end, which a command inherits at [`GATE_FD`].
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (outer, inner) =
            socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        Ok((Self(outer), inner))
    }

    /// The channel of the next gate, or `None` once no process holds the other end.
    pub fn admit(&self) -> Option<Channel> {
        receive_with(self.as_fd(), &mut [0]).ok()?.1.pop().map(Channel::from)
    }
}

impl AsFd for GateSocket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// This process's environment. No other sandbox has this one's `XDG_RUNTIME_DIR`, so a folder of
/// `PATH` that is reached through it, as `fnm use` leaves one, is named by its real path.
fn variables_for_another_sandbox() -> Variables {
    let mut variables: Variables = std::env::vars_os().collect();
    if let Some(path) = variables.get_mut(OsStr::new("PATH")) {
        let folders = std::env::split_paths(path).map(|folder| {
            if folder.starts_with("/run/user") {
                folder.canonicalize().unwrap_or(folder)
            } else {
                folder
            }
        });
        if let Ok(resolved) = std::env::join_paths(folders) {
            *path = resolved;
        }
    }
    variables
}

/// Sends this process's words to the supervisor, and ends as the command does.
pub(crate) fn request(subject: Subject, argv: &[OsString]) -> io::Result<Exit> {
    let signals = Signals::catch(&PASSED_ON)?;
    let inherited = pari_sys::inherited()?;
    let socket = inherited.iter().find(|fd| fd.as_raw_fd() == GATE_FD);
    let lost = || {
        io::Error::other(format!(
            "a granted command cannot start: its line has ended, or has taken descriptor {GATE_FD}"
        ))
    };
    let socket = socket.ok_or_else(lost)?;
    let (channel, far) = Channel::pair()?;
    send_with(socket.as_fd(), &[0], &[far.as_fd()]).map_err(|_| lost())?;
    drop(far);

    let streams = [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()];
    let others = inherited.iter().map(AsFd::as_fd).filter(|fd| fd.as_raw_fd() != GATE_FD);
    let descriptors: Vec<_> = streams.into_iter().chain(others).collect();
    let request = GateRequest {
        subject,
        argv: argv.to_vec(),
        variables: variables_for_another_sandbox(),
        folder: std::env::current_dir()?.into(),
        umask: umask(),
        descriptors: descriptors.iter().map(AsRawFd::as_raw_fd).collect(),
    };
    channel.send(&request, &descriptors)?;

    let mut listeners = Vec::new();
    let (mut answer, mut attached) = await_answer_holding(&channel, &signals, &mut listeners)?;
    if let (Answer::RunsLines, Some(jobs)) = (&answer, attached.pop()) {
        let Some(runner) = pari_sys::fork()? else {
            drop(channel);
            drop(signals);
            keep_open(&inherited)?;
            return Ok(line_runner::serve(&jobs.into()));
        };
        drop(jobs);
        (answer, _) = await_answer_holding(&channel, &signals, &mut listeners)?;
        // After a signal, the runner may be waiting for a command that never got it.
        if !matches!(answer, Answer::Ended(Exit::Signal(_))) {
            waitpid(Some(runner), WaitOptions::empty())?;
        }
    }
    match answer {
        Answer::Ended(exit) => Ok(exit),
        Answer::Listens | Answer::RunsLines => Ok(Exit::FAILED),
        Answer::Lingers(exit) => {
            drop(inherited);
            // A child stays in place of what the command has left in its own sandbox. So a session
            // is busy while those processes run, and a signal to the child reaches them.
            if pari_sys::fork()?.is_none() {
                release_streams()?;
                let _ = await_answer_holding(&channel, &signals, &mut listeners);
            }
            Ok(exit)
        }
        Answer::NotRun(exit, why) => writeln!(io::stderr(), "pari: {why}").map(|()| exit),
        Answer::RunInPlace(argv) => {
            let [program, arguments @ ..] = &argv[..] else { return Ok(Exit::Code(0)) };
            drop(signals);
            keep_open(&inherited)?;
            let error = Command::new(program).args(arguments).exec();
            Ok(job::not_started(program, &error, rustix::stdio::stderr()))
        }
    }
}

/// Passes these descriptors on to the programs that this process starts.
fn keep_open(inherited: &[OwnedFd]) -> io::Result<()> {
    Ok(inherited.iter().try_for_each(|fd| fcntl_setfd(fd, FdFlags::empty()))?)
}

/// Lets go of stdin, stdout and stderr, whose other ends wait for every copy.
pub fn release_streams() -> io::Result<()> {
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    Ok(dup2_stdin(&nothing).and(dup2_stdout(&nothing)).and(dup2_stderr(&nothing))?)
}

/// Passes signals on over `channel`, as plain numbers, until the answer comes.
pub fn await_answer(channel: &Channel, signals: &Signals) -> io::Result<Answer> {
    Ok(await_answer_holding(channel, signals, &mut Vec::new())?.0)
}

/// The same, with the answer's descriptors. It keeps the sockets of the latest [`Answer::Listens`]
/// in `listeners`.
fn await_answer_holding(
    channel: &Channel,
    signals: &Signals,
    listeners: &mut Vec<OwnedFd>,
) -> io::Result<(Answer, Vec<OwnedFd>)> {
    let sources = [(true, channel.as_fd(), PollFlags::IN), (false, signals.as_fd(), PollFlags::IN)];
    loop {
        while let [(false, _)] = wait_for_any(&sources, None)?[..] {
            // If the other end has gone, the next round reads why.
            let _ = channel.send(&signals.next()?.as_raw(), &[]);
        }
        match channel.receive().map_err(|_| io::Error::other("the supervisor has gone"))? {
            (Answer::Listens, sockets) => *listeners = sockets,
            answer => return Ok(answer),
        }
    }
}

/// This process's mask for new files' modes.
pub fn umask() -> u32 {
    // It can only be read by setting it. For that instant it errs on the private side.
    let mask = rustix::process::umask(rustix::fs::Mode::from(0o077));
    rustix::process::umask(mask);
    mask.bits()
}
