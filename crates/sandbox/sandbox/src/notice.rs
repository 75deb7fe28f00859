//! What joining a session can cost, as the user is told it.

use std::fmt;
use std::path::PathBuf;

use crate::session_name::SessionName;

/// Something that the user should know about a session.
#[derive(Debug, PartialEq, Eq)]
pub enum Notice {
    /// The session is busy under other options, so the command runs beside it.
    OwnSandbox(SessionName),
    /// The session was replaced, which ended its processes.
    Restarted(SessionName, RestartReason),
}

/// Why a session could not go on.
#[derive(Debug, PartialEq, Eq)]
pub enum RestartReason {
    /// Its PID 1 was stopped, or did not answer.
    Stuck,
    /// This hidden file lost its mask, and nobody could mount it again.
    Exposed(PathBuf),
    /// Its network or its access to the host's sockets has to change.
    Reach,
    /// The mount at this path has to change, and cannot while it runs.
    Mount(PathBuf),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OwnSandbox(name) => write!(
                f,
                "session {name} is busy under other options, so this command has a sandbox of its own"
            ),
            Self::Restarted(name, reason) => {
                write!(f, "session {name} was restarted and its processes ended, because {reason}")
            }
        }
    }
}

impl fmt::Display for RestartReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stuck => f.write_str("it had stopped answering"),
            Self::Exposed(path) => {
                write!(f, "the hidden file {path:?} was replaced outside the sandbox")
            }
            Self::Reach => f.write_str("access to the network or to a socket has changed"),
            Self::Mount(path) => write!(f, "access to {path:?} has changed"),
        }
    }
}
