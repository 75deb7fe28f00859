//! What a call and its monitor say to each other.
//!
//! A frame is its length in four bytes, and then [`VERSION`] and a message in postcard's encoding.
//! That much never changes, so any two versions can tell that they differ.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::time::SystemTime;

use camino::Utf8PathBuf;
use pari_grant::PathPattern;
use pari_undo::{Bounds, Content, Line, LineId, Mode, Plan, Report, Selection, Summary};
use rustix::net::SendFlags;
use rustix::process::Pid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The number after the slash changes with the messages.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");

const MAX_FRAME: usize = 1 << 30;

/// The monitor's socket, in the project's state folder.
pub(crate) const SOCKET: &str = "monitor.socket";

/// What comes with every request, since the user can change it at any time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// The project and its further roots.
    pub(crate) roots: Vec<Utf8PathBuf>,
    /// pari's own folders among them.
    pub(crate) excluded: Vec<Utf8PathBuf>,
    /// `None` if undo is switched off.
    pub(crate) bounds: Option<Bounds>,
    /// The wildcard rules whose matches have to be found.
    pub(crate) patterns: Vec<PathPattern>,
}

/// Any request may be sent twice, if the monitor is replaced before it has answered.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    /// Answered by [`Reply::Landmarks`].
    Landmarks,
    /// Answered by [`Reply::Landmarks`].
    Begin(Line),
    AllowGit {
        id: LineId,
        pushes: bool,
    },
    /// Answered by [`Reply::Touched`].
    Touched(LineId),
    /// Answered by [`Reply::Ended`]. If landmarks were touched and the caller `has_inspected` none,
    /// the line stays open and the answer is [`Reply::Touched`].
    End {
        id: LineId,
        leaves_processes: bool,
        has_inspected: bool,
    },
    Began(LineId),
    Plan(Selection),
    Read(Content),
    Undo {
        id: LineId,
        command: String,
        plan: Plan,
        mode: Mode,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Done,
    Failed(String),
    /// `trouble` is why something could not be recorded.
    Landmarks {
        paths: Vec<OsString>,
        trouble: Option<String>,
    },
    Touched(Vec<OsString>),
    Ended {
        summary: Summary,
        trouble: Option<String>,
    },
    Began(Option<SystemTime>),
    Plan(Plan),
    Content(Option<Vec<u8>>),
    Undone(Report),
}

pub(crate) fn send(socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut frame =
        postcard::to_extend(&(VERSION, message), vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    let mut rest = &frame[..];
    while !rest.is_empty() {
        let sent =
            rustix::io::retry_on_intr(|| rustix::net::send(socket, rest, SendFlags::NOSIGNAL))?;
        rest = &rest[sent..];
    }
    Ok(())
}

/// Another version's message is an error of the kind `InvalidData`.
pub(crate) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let foreign = || io::Error::new(io::ErrorKind::InvalidData, "it is of another version");
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_FRAME {
        return Err(foreign());
    }
    let mut bytes = vec![0; length];
    socket.read_exact(&mut bytes)?;
    match postcard::take_from_bytes::<&str>(&bytes) {
        Ok((VERSION, message)) => postcard::from_bytes(message).map_err(|_| foreign()),
        _ => Err(foreign()),
    }
}

/// The process that connected, or that listens, on the other end. `SO_PEERCRED` tells.
pub(crate) fn peer_of(socket: &UnixStream) -> Option<Pid> {
    rustix::net::sockopt::socket_peercred(socket).ok().map(|peer| peer.pid)
}
