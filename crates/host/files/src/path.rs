//! The path that a tool works on.

use std::path::{Path, PathBuf};

use crate::error::{Error, Fault};

/// A path that has been judged. None of its forms has a symlink in it.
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

    pub(crate) fn shown_below(&self, real: &Path) -> String {
        let rest = real.strip_prefix(&self.real).unwrap_or(real);
        let name: PathBuf = self.name.iter().chain(rest).collect();
        if name.as_os_str().is_empty() { ".".to_owned() } else { name.display().to_string() }
    }

    /// Does some work, and names this path in its error.
    pub(crate) fn attempt<T>(
        &self,
        action: &'static str,
        work: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Error> {
        work().map_err(|fault| Error { action, path: self.shown(), fault })
    }
}
