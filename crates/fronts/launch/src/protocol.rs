//! What a process in the agent's sandbox can ask of the launcher.
//!
//! A request comes with its sender's stdin, stdout and stderr. Signals follow as plain numbers, and
//! the reply is a gate's [`Answer`](pari_init::gate::Answer).

use serde::{Deserialize, Serialize};

/// Where the agent's sandbox, and no other, has the launcher's socket.
pub(crate) const SOCKET: &str = "/run/pari/agent/socket";

/// A symlink to pari that is an unknown agent's `SHELL`.
pub(crate) const SHELL: &str = "/run/pari/agent/bash";

/// A folder at the start of an agent's `PATH`. For an unknown agent, `git` there is a symlink to pari.
pub(crate) const PROGRAMS: &str = "/run/pari/agent/bin";

/// One request. Any process in the sandbox can send any, so none of them approves anything.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answer the event on stdin, as `pari hook` does.
    Hook {
        /// The client's name.
        client: String,
        /// Whether to answer each call, as an MCP server.
        serves: bool,
    },
    /// Run what the hook has approved.
    Ticket {
        /// The ticket's name.
        token: String,
        /// The line as the client's user was shown it.
        shown: String,
    },
    /// Judge a line, ask if needed, and run it.
    Line {
        /// The line.
        text: String,
        /// The folder that it starts in.
        folder: String,
        /// Whether the sender would rather run it itself, if it needs no grant.
        may_stay: bool,
    },
}
