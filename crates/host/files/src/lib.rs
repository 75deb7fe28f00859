//! The file tools: read, write, edit, list and search.
//!
//! Nothing is decided here. The caller resolves a path's symlinks, judges where they lead, and hands
//! that over as a [`ResolvedPath`]. It is then opened with `RESOLVE_NO_SYMLINKS`, so the file that is
//! opened is the file that was judged, whatever a command swaps in meanwhile.

mod edit;
mod error;
mod ignores;
mod list;
mod open;
mod path;
mod read;
mod search;
mod walk;
mod write;

pub use edit::{Edit, Edited};
pub use error::{Error, Fault, MAX_BYTES};
pub use list::{Entry, Kind, Listing};
pub use path::{Hides, ResolvedPath};
pub use read::{Content, Lines};
pub use search::{Found, Match, Query};
pub use walk::Scope;
pub use write::Written;
