//! A path that a command reads or writes, with its symlinks followed.

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Grant, Place};

/// What is done to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It is read, listed or searched.
    Read,
    /// It is made, changed or removed.
    Write,
}

/// A path that a command reads or writes.
pub(crate) struct ResolvedPath {
    pub access: Access,
    /// The absolute path as the command spells it, with no symlink followed.
    pub written: Utf8PathBuf,
    /// The path with every symlink followed.
    pub real: Utf8PathBuf,
    pub place: Place,
}

impl ResolvedPath {
    /// The grant that gives this access, for the path as it is written.
    pub fn need(&self) -> Grant {
        self.grant(&self.written)
    }

    /// The grant that gives this kind of access to `path`.
    pub fn grant(&self, path: &Utf8Path) -> Grant {
        match self.access {
            Access::Read => Grant::Read(path.to_owned().into()),
            Access::Write => Grant::Write(path.to_owned().into()),
        }
    }
}
