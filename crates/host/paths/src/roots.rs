//! The folders that all other paths are measured from.

use std::path::Path;

use camino::Utf8PathBuf;
use pari_os::{inner_path, is_within};

use crate::region_map::plain;

/// The folder that commands share, and that is private to their project.
pub const TMP: &str = "/tmp";

/// Folders in the home in which many programs keep their files.
const SHARED_IN_HOME: &[&str] = &[
    ".cache",
    ".config",
    ".local",
    ".local/lib",
    ".local/opt",
    ".local/share",
    ".local/state",
    ".var",
    ".var/app",
    "Library",
    "snap",
];

/// The same outside the home.
const SHARED_IN_SYSTEM: &[&str] = &[
    "/usr/bin",
    "/usr/lib",
    "/usr/local",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/share",
    "/var/tmp",
];

/// Folders in the home whose files the host runs without being asked to, with all below them.
const RUN_BY_HOST: &[&str] = &[
    ".config/autostart",
    ".config/environment.d",
    ".config/systemd",
    ".local/bin",
    ".local/share/applications",
    ".local/share/systemd",
];

/// One project's folders. None has a symlink in it.
#[derive(Clone, Debug)]
pub struct Roots {
    /// The user's home.
    pub home: Utf8PathBuf,
    /// The project.
    pub project: Utf8PathBuf,
    /// The git folders of the project's repository, which may lie outside it.
    pub git: Vec<Utf8PathBuf>,
    /// pari's own folders.
    pub state: Vec<Utf8PathBuf>,
    /// Where the host keeps the project's private `/tmp`. `None` where commands see the host's.
    pub tmp: Option<Utf8PathBuf>,
}

impl Roots {
    /// Whether `folder` belongs to no single program or project: it is the home, a folder above
    /// it, or one such as `~/.config` or `/usr/local`.
    pub fn is_shared_folder(&self, folder: &Path) -> bool {
        let folder = plain(folder);
        let is_among = |path: &Path, table: &[&str]| table.iter().any(|it| path.as_os_str() == *it);
        is_within(self.home.as_ref(), &folder)
            || is_among(&folder, SHARED_IN_SYSTEM)
            || inner_path(&folder, self.home.as_ref())
                .is_some_and(|it| is_among(it, SHARED_IN_HOME))
    }

    /// Whether the host runs the files in `folder` by itself, as it does those in `~/.local/bin`.
    pub fn is_run_by_host(&self, folder: &Path) -> bool {
        let rest = folder.strip_prefix(&self.home);
        rest.is_ok_and(|rest| RUN_BY_HOST.iter().any(|top| rest.starts_with(top)))
    }
}
