//! Reading the user's settings files, and collecting the redacted copies of them.

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::MAX_FILE;
use pari_os::{CWD, Symlinks, read_regular};

/// Whether the sandbox hides a path.
pub type Hidden<'a> = &'a dyn Fn(&Utf8Path) -> bool;

/// A redacted copy, to be bind-mounted over a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StandIn {
    /// The real file, with symlinks resolved.
    pub path: Utf8PathBuf,
    /// Its harmless settings.
    pub content: Vec<u8>,
}

/// The copies so far.
#[derive(Default)]
pub(crate) struct StandIns {
    pub(crate) files: Vec<StandIn>,
    /// The paths that were looked at, present or not.
    visited: Vec<Utf8PathBuf>,
}

impl StandIns {
    /// Notes `path`, and returns whether it is new.
    pub(crate) fn is_first_visit(&mut self, path: &Utf8Path) -> bool {
        let is_new = !self.visited.iter().any(|known| known.as_str() == path.as_str());
        if is_new {
            self.visited.push(path.to_owned());
        }
        is_new
    }

    pub(crate) fn add(&mut self, path: Utf8PathBuf, content: String) {
        if self.files.iter().all(|known| known.path != path) {
            self.files.push(StandIn { path, content: content.into_bytes() });
        }
    }
}

/// A file's real path, with the content of the file at exactly that path: a symlink that is swapped
/// in meanwhile cannot pass off a hidden file as another. One too large to read is empty.
pub(crate) fn real_file(path: &Utf8Path) -> Option<(Utf8PathBuf, Vec<u8>)> {
    if !path.is_file() {
        return None;
    }
    let real = path.canonicalize_utf8().ok()?;
    let content = read_regular(CWD, &real, Symlinks::Refuse, MAX_FILE).unwrap_or_default();
    Some((real, content))
}
