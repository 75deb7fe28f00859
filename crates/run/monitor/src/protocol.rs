//! What a call and its monitor say to each other.
//!
//! A frame is its length in four bytes, and then [`VERSION`] and a message in postcard's encoding.
//! That much never changes, so any two versions can tell that they differ.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use camino::Utf8PathBuf;
use pari_grant::PathPattern;
use pari_guard::{Approval, Lease, LeaseId};
use pari_init::{receive_frame, send_frame};
use pari_paths::NotablePath;
use pari_undo::{Bounds, Content, Line, LineId, Mode, Plan, Selection, Summary};
use rustix::process::Pid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The number after the slash changes with the messages.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/6");

const MAX_FRAME: u32 = 1 << 30;

/// The monitor's socket, in the project's state folder.
pub(crate) const SOCKET: &str = "monitor.socket";

/// What comes with every request, since the user can change it at any time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// The project and its further roots.
    pub roots: Vec<Utf8PathBuf>,
    /// pari's own folders among them.
    pub excluded: Vec<Utf8PathBuf>,
    /// `None` if undo is switched off.
    pub bounds: Option<Bounds>,
    /// The wildcard rules whose matches have to be found.
    pub patterns: Vec<PathPattern>,
}

/// The methods of [`Monitor`](crate::Monitor) say what each means, and what answers it. An answer is
/// a `Result` whose error is text. Any request may be sent twice, if the monitor is replaced before
/// it has answered.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    NotablePaths,
    Begin(Line, Option<HostRun>),
    AllowGit {
        id: LineId,
        pushes: bool,
    },
    Touched(LineId),
    /// Ends the line if it has touched no notable path, which saves most lines a request.
    EndUntouched {
        id: LineId,
        leaves_processes: bool,
    },
    End {
        id: LineId,
        leaves_processes: bool,
    },
    Began(LineId),
    Plan(Selection),
    Read(Content),
    Undo {
        id: LineId,
        command: String,
        plan: Plan,
        mode: Mode,
        is_users: bool,
    },
    Guard(LeaseId, Lease),
    /// Without an `approval`, changes that need one keep the lease open, and are the answer.
    Finish {
        id: LeaseId,
        approval: Option<Approval>,
    },
    PlanGitWrite(LineId),
    Held,
    Release,
    /// A pidfd comes with this. There is no answer.
    AwaitSandbox,
    /// Its descriptors come with this. There is no answer.
    KeepSpare,
    /// Its descriptors come with the answer, if there is one.
    TakeSpare,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Paths(#[serde(with = "pari_os::path_bytes::list")] pub(crate) Vec<PathBuf>);

/// For each root, the scripts and folders of hooks that the host runs, relative to it.
pub type HostRun = Vec<(Utf8PathBuf, Vec<String>)>;

/// A held file's path, and why it was not put back if that failed.
pub type Released = (Utf8PathBuf, Result<(), String>);

/// A checkpoint that has been made.
#[derive(Serialize, Deserialize)]
pub struct Begun {
    /// As [`Monitor::notable_paths`](crate::Monitor::notable_paths) gives them.
    pub notable_paths: Vec<NotablePath>,
    /// Why something could not be recorded, such as a full disk.
    pub trouble: Option<String>,
}

/// A line that has ended.
#[derive(Serialize, Deserialize)]
pub struct Ended {
    /// What it has changed.
    pub summary: Summary,
    /// What the guards have done since a line last ended, for the user.
    pub notices: Vec<String>,
    /// Why something could not be recorded.
    pub trouble: Option<String>,
}

pub(crate) fn send(
    socket: &UnixStream,
    message: &impl Serialize,
    descriptors: &[BorrowedFd<'_>],
) -> io::Result<()> {
    send_frame(socket, &(VERSION, message), descriptors)
}

/// Another version's message is an error of the kind `InvalidData`.
pub(crate) fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let foreign = || io::Error::new(io::ErrorKind::InvalidData, "it is of another version");
    let (bytes, descriptors) = receive_frame(socket, MAX_FRAME)?;
    match postcard::take_from_bytes::<&str>(&bytes) {
        Ok((VERSION, message)) => {
            Ok((postcard::from_bytes(message).map_err(|_| foreign())?, descriptors))
        }
        _ => Err(foreign()),
    }
}

/// The process that connected, or that listens, on the other end. `SO_PEERCRED` tells.
pub(crate) fn peer_of(socket: &UnixStream) -> Option<Pid> {
    rustix::net::sockopt::socket_peercred(socket).ok().map(|peer| peer.pid)
}
