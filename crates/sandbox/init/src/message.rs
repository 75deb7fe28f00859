//! The messages between a supervisor and a sandbox's PID 1.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::net::SocketAddr;
use std::os::fd::RawFd;
use std::time::Duration;

use rustix::process::WaitStatus;
use serde::{Deserialize, Serialize};

/// A command's environment.
pub type Variables = BTreeMap<OsString, OsString>;

/// How long a session's processes get to act on `SIGTERM` when it is stopped.
pub const STOP_GRACE: Duration = Duration::from_secs(5);

/// The first message to a new sandbox. The two descriptors of a [`PidMax`](crate::PidMax) may come
/// with it, and then a named session's socket.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    /// The supervisor's own description of this sandbox, kept for those who join it.
    pub label: Vec<u8>,
    /// A digest of all the mounts, which spares a later call the list if it needs the same.
    pub layout: u64,
    /// Whether the network is the host's, and with it the host's abstract sockets.
    pub host_network: bool,
    /// The host's sockets that may be reached.
    pub sockets: Vec<OsString>,
    /// The writable places in which the host may make sockets too.
    pub shared: Vec<OsString>,
    /// Whether a writable copy is mounted over a repository's `config`, so that git's rename onto
    /// it has to be emulated.
    pub has_config_copy: bool,
    /// The mounts that the sandbox has, kept for the supervisors that join it later.
    pub mounts: Vec<MountRecord>,
    /// The hidden files that only their mask hides. No process runs while one of them has none.
    pub vital: Vec<OsString>,
    /// The files that are mounted read-only in a writable folder. Processes pause for these too, but
    /// go on if the mount cannot be put back.
    pub protected: Vec<OsString>,
}

/// One mount of a running sandbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MountRecord {
    /// Where it is.
    pub path: OsString,
    /// A digest of what it shows, or 0 if it may not have been mounted.
    pub digest: u64,
    /// Whether it is a real mount, and not a symlink in a tmpfs.
    pub is_mount_point: bool,
    /// Whether it only keeps a writable folder from being renamed.
    pub is_pin: bool,
    /// Whether it covers a folder that a rule no longer gives, and so must never be removed.
    pub is_cover: bool,
    /// Whether the sandbox would be unsafe or wrong if this differed from a later plan.
    pub is_required: bool,
}

/// What a supervisor asks of PID 1.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Describe the sandbox, check its mounts, and check that each of these shows the given file.
    Inspect(Vec<(OsString, FileId)>),
    /// List the mounts, and send the mount namespace.
    Mounts,
    /// Replace the setup, because the mounts change. The network and the sockets cannot.
    Update(Box<Setup>),
    /// Serve the channel that comes with this too.
    Attach,
    /// Get ready for another command, while none runs. There is no answer.
    Prepare,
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
    /// The answer to [`Reply::Exited`]: an excerpt of what the command wrote to its terminal.
    TerminalText(Vec<u8>),
    /// The answer to [`Reply::Remove`]: the error number, if the removal failed.
    Removed(Option<i32>),
    /// End a sandbox that is no session's, and answer with [`Reply::Left`].
    Finish,
    /// End the session: send every process `SIGTERM`, and exit when they have or the time is up.
    Stop,
}

/// What PID 1 answers or reports.
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The answer to [`Request::Inspect`]. An IPv4 socket comes with it, since most calls want one.
    Inspected(Inspection),
    /// The answer to [`Request::Mounts`].
    Mounts(Vec<MountRecord>),
    /// The request was met. Any descriptors that it asked for come with this.
    Done,
    /// The answer to [`Request::Servers`], and each change under [`Job::reports_servers`].
    Servers(BTreeSet<u16>),
    /// The command has started.
    Started,
    /// These files have lost their mounts, and nothing runs until they are mounted again. The mount
    /// namespace comes with this.
    Unmasked(LostMounts),
    /// This hidden file did not get its mask back in time, so all processes were killed.
    Exposed(OsString),
    /// A process waits for this removal, and PID 1 for [`Request::Removed`].
    Remove(Removal),
    /// The request could not be met.
    Failed(String),
    /// The command was suspended from its terminal.
    Stopped,
    /// A command on a terminal has ended, and PID 1 waits for [`Request::TerminalText`].
    Exited,
    /// The command has ended. The channel closes once all that it started has too.
    Ended(Exit, Observations),
    /// The names of the processes that did not end by themselves, and are about to be ended.
    Left(BTreeSet<String>),
    /// PID 1's first message: it waits for its [`Setup`]. A sandbox's mount namespace comes with this.
    Ready,
}

/// The removal of one of [`LandlockRules::removable`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Removal {
    /// The mount point.
    pub path: OsString,
    /// Whether the call was `rmdir`, and not `unlink`.
    pub is_folder: bool,
}

/// The files that the host has replaced, which took their mounts off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LostMounts {
    /// Those of [`Setup::vital`].
    pub hidden: Vec<OsString>,
    /// Those of [`Setup::protected`].
    pub protected: Vec<OsString>,
}

/// The state of a sandbox.
#[derive(Debug, Serialize, Deserialize)]
pub struct Inspection {
    /// As it was set up.
    pub label: Vec<u8>,
    /// As it was set up.
    pub layout: u64,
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
    /// Whether the supervisor is told each time that the sandbox's listening ports change.
    pub reports_servers: bool,
    /// Whether stdout may hold error text, and so is read for the note as stderr is.
    pub errors_on_stdout: bool,
    /// How long the command may go on before `SIGTERM`, once its supervisor has gone.
    pub time_to_finish: Duration,
    /// What the command is held to, beyond the mounts. `None` where there is no sandbox.
    pub bounds: Option<LandlockRules>,
}

/// What one command is held to beyond the mounts, and what PID 1 looks at for its note.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LandlockRules {
    /// The redacted copies whose use is worth a note.
    pub hints: Vec<OsString>,
    /// All that can be written.
    pub writable: Vec<OsString>,
    /// The mount points that the supervisor removes when the command tries to.
    pub removable: Vec<OsString>,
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

/// What a command was kept from, as far as its error text shows and the sandbox's state confirms.
/// It feeds notes, and no promise rests on it. Paths are absolute.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Observations {
    /// Whether it may have left processes running.
    pub left_processes: bool,
    /// Paths on read-only mounts that it tried to change.
    pub writes: BTreeSet<OsString>,
    /// Hidden paths that it tried to open, and the [`LandlockRules::hints`] that it read.
    pub hints: BTreeSet<OsString>,
    /// Paths that it reported as not found, and that do not exist in the sandbox.
    pub missing: BTreeSet<OsString>,
    /// Mount points that it tried to move, replace or remove.
    pub pinned: BTreeSet<OsString>,
    /// Hidden files that git refused to add or to stash.
    pub unstored: BTreeSet<OsString>,
    /// Its attempt to leave the network namespace without the proxy.
    pub unrouted: Option<Unrouted>,
    /// Ports of its loopback that it tried, and on which nothing listens.
    pub closed_ports: BTreeSet<u16>,
    /// Whether it ran out of space, and the disk that holds the private `/tmp` is full.
    pub disk_is_full: bool,
}

/// An attempt to use the network without the proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unrouted {
    /// A name lookup.
    Lookup,
    /// A connection, with its address if the error text names that.
    Connection(Option<SocketAddr>),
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
