//! What the search for files that the host runs has to know in advance, or keeps between calls.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pari_git::Variables;

/// Folders that an install replaces whole. Protecting a file in one would make that fail.
const INSTALLED: [&str; 3] = ["node_modules", "site-packages", ".venv"];

/// Whether `path` lies in a folder of installed packages.
pub(crate) fn is_installed(path: &Path) -> bool {
    path.iter().any(|name| INSTALLED.iter().any(|installed| name == *installed))
}

/// Those of the caller's variables that decide which settings git reads.
pub(crate) fn git_variables(all: &Variables) -> Variables {
    let is_wanted = |name: &OsString| {
        name.as_encoded_bytes().starts_with(b"GIT_CONFIG")
            || name == "XDG_CONFIG_HOME"
            || name == "PWD"
    };
    all.iter()
        .filter(|(name, _)| is_wanted(name))
        .map(|(name, it)| (name.clone(), it.clone()))
        .collect()
}

/// What git's settings say about one repository, which all its work trees share.
#[derive(Debug)]
pub(crate) struct GitHooks {
    /// `core.hooksPath`, which may be relative to the work tree.
    pub(crate) folder: Option<PathBuf>,
    /// The included settings files, and the hooks in `.git` that are symlinks.
    pub(crate) files: Vec<PathBuf>,
}
