//! What the supervisor and a sandbox's first process say to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::net::SocketAddr;
use std::os::fd::RawFd;

use rustix::process::WaitStatus;
use serde::{Deserialize, Serialize};

/// A command's environment.
pub type Variables = BTreeMap<OsString, OsString>;

/// The first message to a new sandbox. A named session's socket comes with it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    /// The supervisor's own description of this sandbox, kept for those who join it.
    pub label: Vec<u8>,
    /// Whether the network is the host's, and with it the host's abstract sockets.
    pub host_network: bool,
    /// The host's sockets that may be reached.
    pub sockets: Vec<OsString>,
    /// The writable places in which the host may make sockets too.
    pub shared: Vec<OsString>,
    /// Masks with nothing behind them. If the host knocks one off, every process ends at once.
    pub vital: Vec<OsString>,
    /// What the next command is expected to have as [`LandlockRules::hidden`].
    pub hidden: Vec<OsString>,
}

/// What a supervisor asks of the first process.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Describe the sandbox, and check that each path is a mount point that shows the given file.
    Inspect(Vec<(OsString, Option<FileId>)>),
    /// Serve the channel that comes with this too.
    Attach,
    /// Make a TCP socket in the sandbox's network.
    Socket {
        /// For IPv6, not IPv4.
        v6: bool,
    },
    /// List the TCP ports on which commands listen.
    Servers,
    /// Make a pseudo-terminal.
    Terminal,
    /// Start this channel's one command, with the descriptors that come with this.
    Start(Box<Job>),
    /// Signal that command's process group.
    Signal(i32),
    /// As hanging up, in a sandbox that is no session's, but with a last word on who was left.
    Finish,
}

/// What the first process answers or reports.
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The answer to [`Request::Inspect`]. An IPv4 socket comes with it, since most calls want one.
    Inspected(Inspection),
    /// What was asked for comes with this.
    Made,
    /// The answer to [`Request::Servers`].
    Servers(BTreeSet<u16>),
    /// The command has started.
    Started,
    /// The host has replaced this hidden file, so the sandbox is ending.
    Exposed(OsString),
    /// The request could not be met.
    Failed(String),
    /// The command was suspended from its terminal.
    Stopped,
    /// The command has ended. The channel closes once all that it started has too.
    Ended(Exit, Observations),
    /// The names of the processes that did not end by themselves, and are about to be killed.
    Left(BTreeSet<String>),
}

/// The state of a sandbox.
#[derive(Debug, Serialize, Deserialize)]
pub struct Inspection {
    /// As it was set up.
    pub label: Vec<u8>,
    /// Whether a process runs here or another call has joined.
    pub busy: bool,
    /// The mounts that are not, or no longer, what was planned.
    pub stale: Vec<OsString>,
    /// The hidden file for whose sake all its processes were ended. It starts no more.
    pub exposed: Option<OsString>,
}

/// One command to start.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    /// The program, looked up on the job's own `PATH` unless it has a slash.
    pub program: OsString,
    /// The arguments, the program's name first.
    pub argv: Vec<OsString>,
    /// The whole environment.
    pub variables: Variables,
    /// The working folder.
    pub folder: OsString,
    /// The mask for new files' modes.
    pub umask: u32,
    /// The number for each descriptor that comes with the request.
    pub descriptors: Vec<RawFd>,
    /// Which of those is to be the controlling terminal.
    pub terminal: Option<RawFd>,
    /// What the command is held to, beyond the mounts. `None` where there is no sandbox.
    pub bounds: Option<LandlockRules>,
}

/// The second layers around one command.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LandlockRules {
    /// Paths that cannot be read, even if they come to exist or lose their mask.
    pub hidden: Vec<OsString>,
    /// Exceptions at or below those.
    pub shown: Vec<OsString>,
    /// Hidden files that a harmless one stands in for.
    pub stand_ins: Vec<OsString>,
    /// The stand-ins and links whose use is worth a note.
    pub hints: Vec<OsString>,
    /// Read-only folders that a busy session has no mount for. The watcher refuses changes to
    /// them, which stops accidents. No promise rests on that.
    pub unmounted: Vec<OsString>,
    /// All that can be written.
    pub writable: Vec<OsString>,
    /// Whether the network is the host's, so that no connection is blocked.
    pub host_network: bool,
}

/// Tells one file from another, whatever their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileId {
    /// The file system.
    pub device: (u32, u32),
    /// The file in it.
    pub inode: u64,
}

impl From<&rustix::fs::Statx> for FileId {
    fn from(status: &rustix::fs::Statx) -> Self {
        Self { device: (status.stx_dev_major, status.stx_dev_minor), inode: status.stx_ino }
    }
}

/// What a command was seen to try. It feeds notes, and no promise rests on it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Observations {
    /// Whether it may have left processes running.
    pub left_processes: bool,
    /// Read-only paths that it tried to change, each with the words of the process that tried.
    pub writes: BTreeMap<OsString, Vec<String>>,
    /// Addresses beyond the sandbox that it tried to reach directly.
    pub addresses: BTreeSet<SocketAddr>,
    /// Ports of its loopback that it tried, and on which nothing listened.
    pub closed_ports: BTreeSet<u16>,
    /// The [`LandlockRules::hints`] that it used.
    pub hints: BTreeSet<OsString>,
    /// Absolute paths that it reported as not found, and that do not exist in the sandbox.
    pub missing: BTreeSet<OsString>,
    /// The mount points that it tried to move.
    pub pinned: BTreeSet<OsString>,
    /// Each `.env*` and `.git` that it made or changed.
    pub made: BTreeSet<OsString>,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    /// With this status.
    Code(u8),
    /// By this signal.
    Signal(i32),
}

impl Exit {
    /// pari itself could not proceed.
    pub const FAILED: Self = Self::Code(125);
    /// pari refused.
    pub const REFUSED: Self = Self::Code(126);

    /// The status as a shell reports it.
    pub fn code(self) -> i32 {
        match self {
            Self::Code(code) => code.into(),
            Self::Signal(signal) => 128 + signal,
        }
    }

    /// Ends this process in the same way.
    pub fn mirror(self) -> ! {
        match self {
            Self::Code(code) => std::process::exit(code.into()),
            Self::Signal(signal) => pari_sys::die_of(signal),
        }
    }

    /// How a child ended, unless it has only stopped.
    pub fn of(status: WaitStatus) -> Option<Self> {
        let code = status.exit_status().map(|code| Self::Code(code as u8));
        code.or(status.terminating_signal().map(Self::Signal))
    }
}
