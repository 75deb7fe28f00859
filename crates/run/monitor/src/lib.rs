//! The process that follows a project's changes.
//!
//! Each project has one monitor, outside every sandbox. It scans the project once and then follows
//! inotify, and so is the one source of "what has changed": for checkpoints, for the guards, and
//! for the search for files that need a mount.
//!
//! Any call starts it. One that was killed or stopped, or is of another version, is replaced, and
//! its successor misses nothing. It ends after ten idle minutes, or when its project or its socket
//! is gone.

mod checkpoint;
mod client;
pub mod commands;
mod landmarks;
mod notes;
mod protocol;
mod server;
mod start;

pub use checkpoint::{Checkpoint, Ended, announce_write};
pub use pari_undo::LineId;
pub use start::take_role;
