//! The file tools: read, write, edit, list and search.
//!
//! Nothing is decided here. The caller follows a path's links, judges where they lead, and hands
//! that place over as a [`ResolvedPath`]. It is then opened through no link at all, so the file that is
//! opened is the file that was judged, whatever a command swaps in meanwhile.

mod edit;
mod error;
mod ignores;
mod list;
mod open;
mod read;
mod search;
mod walk;
mod write;

use std::path::{Path, PathBuf};

pub use edit::{Edit, Edited};
pub use error::{Error, Fault};
pub use list::{Entry, Kind, Listing};
pub use read::{Content, Lines};
pub use search::{Found, Match, Query};
pub use walk::Scope;
pub use write::Written;

/// The most that is read into memory: of a file to edit, or of the lines to show.
pub const MOST_BYTES: u64 = 64 << 20;

/// A place that has been judged. None of its paths has a link in it.
#[derive(Clone, Debug)]
pub struct ResolvedPath {
    /// As commands know it.
    pub real: PathBuf,
    /// Where the host has it, which differs in the private `/tmp` and caches.
    pub host: PathBuf,
    /// As results and messages name it. It is empty for the project itself.
    pub name: PathBuf,
}

/// Whether a path, as commands know it, is to be left out of a listing or a search.
pub type Hides<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

impl ResolvedPath {
    /// Its name as text.
    pub fn shown(&self) -> String {
        self.shown_below(&self.real)
    }

    fn shown_below(&self, real: &Path) -> String {
        let rest = real.strip_prefix(&self.real).unwrap_or(real);
        let name: PathBuf = self.name.iter().chain(rest).collect();
        if name.as_os_str().is_empty() { ".".to_owned() } else { name.display().to_string() }
    }

    /// Does some work here, and names this place in its error.
    fn attempt<T>(
        &self,
        action: &'static str,
        work: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Error> {
        work().map_err(|fault| Error { action, path: self.shown(), fault })
    }
}
