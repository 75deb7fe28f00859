//! Where a project's private home is kept, and what is known about it during one call.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Variables;
use pari_os::is_within;
use pari_paths::Paths;

use crate::concealed::concealed_folders;
use crate::shown::Shown;
use crate::toolchains;

/// The private home's name in a project's state folder.
pub(crate) const HOME: &str = "home";

/// One project's private home. Make one for each call: it remembers what it has found.
#[derive(Debug)]
pub struct HomeState {
    /// The project's state folder. No sandbox sees this folder itself.
    pub(crate) folder: Utf8PathBuf,
    /// The state folder whose home holds the downloads: the main work tree's.
    pub(crate) downloads: Utf8PathBuf,
    concealed: OnceLock<Vec<PathBuf>>,
    toolchains: OnceLock<Shown>,
    /// A shared `flock` that keeps other calls from removing this call's mount points.
    pub(crate) mount_points_lock: OnceLock<File>,
}

impl HomeState {
    /// The home in the state folder `folder`. It shares downloaded packages with the one in
    /// `downloads`, which may be the same. Nothing is read or written yet.
    pub fn new(folder: Utf8PathBuf, downloads: Utf8PathBuf) -> Self {
        Self {
            folder,
            downloads,
            concealed: OnceLock::new(),
            toolchains: OnceLock::new(),
            mount_points_lock: OnceLock::new(),
        }
    }

    /// The entries of a project's state folder that `pari clean` removes to empty its home.
    pub const ENTRIES: [&str; 5] = [HOME, "cache", "mount-points", "old-paths", "toolchains"];
}

/// A private home, with the machine and the caller that it is for.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    /// Where it is kept.
    pub state: &'a HomeState,
    /// The machine's paths.
    pub paths: &'a Paths,
    /// The caller's environment, which no command can have changed.
    pub variables: &'a Variables,
}

impl<'a> Home<'a> {
    /// The real home's path, which is also where commands find the private one.
    pub(crate) fn path(&self) -> &'a Utf8Path {
        &self.paths.roots().home
    }

    /// Where the host keeps the private home.
    pub(crate) fn private(&self) -> PathBuf {
        self.state.folder.join(HOME).into()
    }

    /// The folders that hold people's own files.
    pub(crate) fn concealed(&self) -> &'a [PathBuf] {
        self.state.concealed.get_or_init(|| concealed_folders(self.path().as_ref()))
    }

    /// Whether a command sees this path only if something shows it.
    pub(crate) fn is_concealed(&self, real: &Path) -> bool {
        self.concealed().iter().any(|folder| is_within(real, folder))
    }

    /// Checks the cached toolchains now, so that [`Self::add_mounts`] need not wait for that. A
    /// project's first search is left to it, because Bubblewrap is starting by then.
    pub fn check_toolchains(&self) {
        if self.state.folder.join(toolchains::CACHE_FILE).exists() {
            self.toolchains();
        }
    }

    /// The toolchains and skills that every command is shown.
    pub(crate) fn toolchains(&self) -> &'a Shown {
        self.state.toolchains.get_or_init(|| {
            toolchains::find(self.paths, self.variables, self.concealed(), &self.state.folder)
        })
    }
}
