//! What the project's monitor reports of an entry that pari has to know of.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A repository, an agent's settings, a file that may hold secrets, or a match of a wildcard rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NotablePath {
    /// It has no symlink above its last name.
    #[serde(with = "pari_os::path_bytes")]
    pub path: PathBuf,
    /// git's blob id for its content, if it is a regular file whose content undo keeps, and no
    /// folder above it is locked.
    pub blob: Option<[u8; 20]>,
}

impl From<PathBuf> for NotablePath {
    fn from(path: PathBuf) -> Self {
        Self { path, blob: None }
    }
}
