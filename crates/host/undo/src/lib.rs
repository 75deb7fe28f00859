//! A project's checkpoints: storing, comparing and restoring them.
//!
//! A [`Timeline`] scans its folders once and then follows inotify, so it always knows every entry
//! and can get at every file's content. A checkpoint is therefore no copy of the tree. It is only
//! the moment from which changes are credited to a [`Line`].
//!
//! | Module | Job |
//! |---|---|
//! | `scan` | Keeps the tree in memory equal to the one on disk |
//! | `store` | Contents, the journal of the tree, and the history of changes |
//! | `git` | Reads the index and objects, so that clean tracked files need no copy |
//! | `timeline` | Credits each change to a line |
//! | `plan`, `judge`, `restore` | Choose changes, check them against the present, and take them back |
//!
//! One process at a time may open a store. `pari-monitor` is that process.

mod chores;
mod git;
mod judge;
mod judge_git;
mod line;
mod node;
mod options;
mod patch;
mod plan;
mod report;
mod restore;
mod retrieve;
mod scan;
mod store;
mod summary;
mod timeline;

pub use line::{Line, LineId, LineKind};
pub use node::{Content, Coverage, Node};
pub use options::{Bounds, IsNotable, Options};
pub use patch::{FilePatch, PatchLine};
pub use plan::{Lines, NetChange, Plan, Selection};
pub use report::{Action, Mode, Outcome, Reason, Report};
pub use store::relocate::relocate;
pub use summary::{Sample, Summary};
pub use timeline::Timeline;
