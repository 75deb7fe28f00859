//! Listing one folder.

use pari_os::{list_folder, open_folder};
use rustix::fs::{AtFlags, CWD, FileType, statat};
use serde::Serialize;

use crate::error::Error;
use crate::path::{Hides, ResolvedPath};

/// A folder's entries, by name.
#[derive(Debug, Serialize)]
pub struct Listing {
    /// The folder.
    pub path: String,
    /// All but the hidden ones.
    pub entries: Vec<Entry>,
}

/// One entry of a folder.
#[derive(Debug, Serialize)]
pub struct Entry {
    /// What is not UTF-8 in it is shown as `U+FFFD`.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// A file's size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

/// What an entry is. No symlink is followed to find out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
    /// A pipe, a socket or a device.
    Other,
}

impl ResolvedPath {
    /// Lists the folder.
    pub fn list(&self, hides: Hides<'_>) -> Result<Listing, Error> {
        self.attempt("list", || {
            let folder = open_folder(CWD, &self.host)?;
            let mut entries = list_folder(&folder)?;
            entries.retain(|(name, _)| !hides(&self.real.join(name)));
            let entries = entries.into_iter().map(|(name, kind)| {
                let kind = match kind {
                    FileType::RegularFile => Kind::File,
                    FileType::Directory => Kind::Folder,
                    FileType::Symlink => Kind::Link,
                    _ => Kind::Other,
                };
                let mut bytes = None;
                if kind == Kind::File
                    && let Ok(status) = statat(&folder, &name, AtFlags::SYMLINK_NOFOLLOW)
                {
                    bytes = status.st_size.try_into().ok();
                }
                Entry { name: name.display().to_string(), kind, bytes }
            });
            Ok(Listing { path: self.shown(), entries: entries.collect() })
        })
    }
}

/// As `ls -F` marks it.
impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mark = match self.kind {
            Kind::Folder => "/",
            Kind::Link => "@",
            Kind::File | Kind::Other => "",
        };
        write!(f, "{}{mark}", self.name)
    }
}
