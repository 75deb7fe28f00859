//! Replacing a file in one step, so that a kill leaves the old content or the new.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use pari_os::{AtomicWrite, CWD, Draft, FileLock, Ownership, create_folders, open_no_symlinks};
use rustix::fs::{Access, AtFlags, OFlags, accessat, statat};
use rustix::io::Errno;
use serde::Serialize;

use crate::error::{Error, Fault};
use crate::open::ensure_regular;
use crate::path::ResolvedPath;

const WRITE: AtomicWrite<'_> = AtomicWrite::new(Ownership::KeepOr(0o666)).durable();

/// What was written.
#[derive(Debug, Serialize)]
pub struct Written {
    /// The file.
    pub path: String,
    /// Its size.
    pub bytes: u64,
    /// Whether it is new.
    pub created: bool,
}

impl ResolvedPath {
    /// Creates or replaces the file, and creates the folders that it needs. A file keeps its mode and
    /// its owner. `staging` is a folder that no command can reach.
    pub fn write(&self, mut content: impl Read, staging: &Path) -> Result<Written, Error> {
        self.attempt("write", || {
            let mut replacement = Replacement::begin(&self.host)?;
            let bytes = io::copy(&mut content, replacement.file())?;
            let created = replacement.is_new;
            replacement.commit(&lock(staging)?)?;
            Ok(Written { path: self.shown(), bytes, created })
        })
    }
}

/// Locks the staging folder, so that one writer at a time uses it.
pub(crate) fn lock(staging: &Path) -> io::Result<FileLock> {
    pari_os::create_private_folder(staging)?;
    FileLock::acquire(staging)
}

/// A file's next content. Nothing in the project changes until it is committed.
pub(crate) struct Replacement<'a> {
    draft: Draft,
    /// The nearest folder that exists, and the folders that are missing below it.
    folder: OwnedFd,
    missing: &'a Path,
    name: &'a OsStr,
    is_new: bool,
}

impl<'a> Replacement<'a> {
    pub(crate) fn begin(path: &'a Path) -> Result<Self, Fault> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(Fault::Folder)?;
        let (folder, missing) = nearest_folder(parent)?;
        let is_new = !missing.as_os_str().is_empty() || !is_replaceable(&folder, name)?;
        Ok(Self { draft: WRITE.begin(&folder)?, folder, missing, name, is_new })
    }

    pub(crate) fn file(&mut self) -> &mut File {
        self.draft.file()
    }

    pub(crate) fn commit(self, staging: &FileLock) -> Result<(), Fault> {
        let folder = create_folders(&self.folder, self.missing, 0o777)?;
        // A command may have put something else there while the content was being read.
        is_replaceable(&folder, self.name)?;
        Ok(WRITE.staged_in(staging.as_fd()).commit(self.draft, folder, self.name)?)
    }
}

/// Whether there is a file to replace. It is an error if that is no regular file, or is read-only,
/// which `rename` itself would not mind.
fn is_replaceable(folder: &OwnedFd, name: &OsStr) -> Result<bool, Fault> {
    match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
        Err(Errno::NOENT) => return Ok(false),
        status => ensure_regular(status?.st_mode)?,
    }
    accessat(folder, name, Access::WRITE_OK, AtFlags::empty())?;
    Ok(true)
}

fn nearest_folder(path: &Path) -> Result<(OwnedFd, &Path), Errno> {
    for folder in path.ancestors() {
        match open_no_symlinks(CWD, folder, OFlags::PATH | OFlags::DIRECTORY) {
            Err(Errno::NOENT) => {}
            opened => return Ok((opened?, path.strip_prefix(folder).unwrap_or(path))),
        }
    }
    Err(Errno::NOENT)
}
