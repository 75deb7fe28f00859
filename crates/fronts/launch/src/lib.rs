//! Running an agent itself in a sandbox, with a grant for each of its commands.
//!
//! The agent is one line that the engine runs, with a private home of its own. One Unix socket is
//! bind-mounted into that sandbox and no other. Through it, the agent's hook and commands reach the
//! launcher, which judges and runs them outside, as it would under `pari setup`.
//!
//! | Module | Job |
//! |---|---|
//! | `launcher` | The sequence, from the user's words to the summary |
//! | `sandbox` | What the agent's sandbox has that a command's has not |
//! | `client` | A known client's settings, login, conversations and hosts |
//! | `inside`, `protocol`, `server` | The two ends of the socket |
//! | `terminal` | pari's prompt, on a screen that the agent draws on |
//!
//! Everything in the agent's sandbox can use the socket, so nothing from there approves anything.
//! Of what the sandbox writes, only the project, conversations and a login's values reach the host.

mod client;
mod error;
mod inside;
mod launcher;
mod protocol;
mod sandbox;
mod server;
mod socket;
mod summary;
mod terminal;

pub use error::Error;
pub use inside::{is_in_agents_sandbox, take_role};
pub use launcher::{Ended, Launch, Program};
pub use protocol::Request;
