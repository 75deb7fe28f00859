//! `pari diff` and `pari undo`, whether the user types them or they are parts of a line.

mod diff;
mod invocation;
mod output;
mod part;
mod select;
mod undo;

pub use diff::Diff;
pub use invocation::Invocation;
pub use output::Output;
pub use part::run_as_part;
pub use undo::Undo;
