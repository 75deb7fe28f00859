//! The process that follows a project's changes.
//!
//! Each project has one monitor, outside every sandbox. It scans the project once and then follows
//! inotify, and so is the one source of "what has changed": for checkpoints, for the guards, and
//! for the search for files that need a mount. A call reaches it through a [`Monitor`].
//!
//! Any call starts it. One that was killed or stopped, or is of another version, is replaced, and
//! its successor misses nothing. It ends after ten idle minutes, or when its project or its socket
//! is gone.

mod connection;
mod guard;
mod hand_over;
mod monitor;
mod notable;
mod protocol;
mod server;
mod start;

pub use guard::Guard;
pub use hand_over::hand_over;
pub use monitor::Monitor;
pub use pari_undo::Bounds;
pub use protocol::{Begun, Ended, HostRun, Released, Settings};
pub use start::{Launch, take_role};
