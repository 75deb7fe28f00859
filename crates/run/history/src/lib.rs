//! The checkpoint round each line, and the commands `pari diff` and `pari undo`.
//!
//! The project's monitor does the work. This crate says which lines and paths are meant, keeps a
//! part of a line to what that line may see and change, and puts the results into words.

mod background;
mod broken_rules;
mod checkpoint;
mod diff;
mod invocation;
mod notes;
mod output;
mod part;
mod select;
mod undo;

pub use broken_rules::trace_broken_rules;
pub use checkpoint::{Checkpoint, Ended, GitWrite, announce_write};
pub use diff::Diff;
pub use invocation::Invocation;
pub use output::Output;
pub use pari_undo::LineId;
pub use part::run_as_part;
pub use undo::Undo;
