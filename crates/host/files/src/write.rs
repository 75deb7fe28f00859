//! Replacing a file in one step.
//!
//! The new content is written to a file that has no name, so being killed leaves nothing behind.
//! Only a rename replaces a file, and that needs a name: the whole draft gets one in the
//! *workshop*, a folder of pari's own.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::{
    Access, AtFlags, CWD, Gid, Mode, OFlags, Uid, accessat, fchmod, fchown, linkat, mkdirat,
    openat, renameat, statat, unlinkat,
};
use rustix::io::Errno;
use serde::Serialize;

use crate::{Error, Fault, ResolvedPath, open};

const DRAFT: &str = ".pari-write";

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
    /// Makes or replaces the file, and makes the folders that it needs. A file keeps its mode and
    /// its owner. `workshop` is a folder that no command can reach.
    pub fn write(&self, mut content: impl Read, workshop: &Path) -> Result<Written, Error> {
        self.attempt("write", || {
            let mut draft = Draft::begin(&self.host)?;
            let (bytes, created) = (io::copy(&mut content, &mut draft.file)?, draft.is_new);
            draft.finish(&lock(workshop)?)?;
            Ok(Written { path: self.shown(), bytes, created })
        })
    }
}

/// The workshop, for one writer at a time.
pub(crate) fn lock(workshop: &Path) -> io::Result<File> {
    std::fs::create_dir_all(workshop)?;
    let workshop = File::open(workshop)?;
    workshop.lock().map(|()| workshop)
}

/// A file's next content.
pub(crate) struct Draft<'a> {
    pub(crate) file: File,
    /// The nearest folder that exists, and the way on from there.
    folder: OwnedFd,
    missing: &'a Path,
    name: &'a OsStr,
    is_new: bool,
    /// Whether `file` is in memory, because the file system has no files without a name.
    is_in_memory: bool,
}

impl<'a> Draft<'a> {
    pub(crate) fn begin(path: &'a Path) -> Result<Self, Fault> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(Fault::Folder)?;
        let (folder, missing) = nearest_folder(parent)?;
        let old = match statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            _ if !missing.as_os_str().is_empty() => None,
            Err(Errno::NOENT) => None,
            old => Some(old?),
        };
        if let Some(old) = old {
            open::regular(old.st_mode)?;
            // A rename would replace a file that is marked read-only too.
            accessat(&folder, name, Access::WRITE_OK, AtFlags::empty())?;
        }
        let (file, is_in_memory) = match create(&folder, ".", OFlags::TMPFILE) {
            Err(Errno::OPNOTSUPP) => {
                (rustix::fs::memfd_create(DRAFT, rustix::fs::MemfdFlags::CLOEXEC)?.into(), true)
            }
            file => (file?, false),
        };
        Ok(Self { file, folder, missing, name, is_new: old.is_none(), is_in_memory })
    }

    /// Puts the draft in the file's place.
    pub(crate) fn finish(mut self, workshop: &File) -> Result<(), Fault> {
        for name in self.missing {
            match mkdirat(&self.folder, name, Mode::from(0o777)) {
                Ok(()) | Err(Errno::EXIST) => {}
                Err(errno) => return Err(errno.into()),
            }
            self.folder = open::open(&self.folder, name.as_ref(), OFlags::PATH)?;
        }
        if self.is_in_memory {
            return self.rename_from(&self.folder, || {
                let mut copy = create(&self.folder, DRAFT, OFlags::CREATE | OFlags::EXCL)?;
                io::copy(&mut File::open(self.descriptor())?, &mut copy)?;
                self.fit(&copy)
            });
        }
        self.fit(&self.file)?;
        if self.is_new && self.link(&self.folder, self.name).is_ok() {
            return Ok(());
        }
        let by_way_of = |folder| self.rename_from(folder, || Ok(self.link(folder, DRAFT)?));
        // The workshop may be on another mount.
        by_way_of(workshop.as_fd()).or_else(|_| by_way_of(self.folder.as_fd()))
    }

    /// Gives `file` the old one's owner and mode, and gets it onto the disk.
    fn fit(&self, file: &File) -> Result<(), Fault> {
        if let Ok(old) = statat(&self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW) {
            open::regular(old.st_mode)?;
            // Only root may give a file away, and only root is likely to need to.
            let _ = fchown(file, Some(Uid::from_raw(old.st_uid)), Some(Gid::from_raw(old.st_gid)));
            // New content never inherits the right to run as the file's owner.
            fchmod(file, Mode::from(old.st_mode & 0o777))?;
        }
        Ok(file.sync_data()?)
    }

    /// Has `make` put [`DRAFT`] in `folder`, and renames that. What a killed writer left goes first.
    fn rename_from(
        &self,
        folder: impl AsFd,
        make: impl FnOnce() -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let clear = || unlinkat(&folder, DRAFT, AtFlags::empty()).unwrap_or_default();
        clear();
        let renamed = make().and_then(|()| Ok(renameat(&folder, DRAFT, &self.folder, self.name)?));
        renamed.inspect_err(|_| clear())
    }

    fn link(&self, folder: impl AsFd, name: impl AsRef<OsStr>) -> Result<(), Errno> {
        linkat(CWD, self.descriptor(), folder, name.as_ref(), AtFlags::SYMLINK_FOLLOW)
    }

    fn descriptor(&self) -> String {
        format!("/proc/self/fd/{}", self.file.as_raw_fd())
    }
}

fn create(folder: &OwnedFd, name: &str, flags: OFlags) -> Result<File, Errno> {
    Ok(openat(folder, name, flags | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666))?.into())
}

fn nearest_folder(path: &Path) -> Result<(OwnedFd, &Path), Errno> {
    for folder in path.ancestors() {
        match open::open(CWD, folder, OFlags::PATH | OFlags::DIRECTORY) {
            Err(Errno::NOENT) => {}
            opened => return Ok((opened?, path.strip_prefix(folder).unwrap_or(path))),
        }
    }
    Err(Errno::NOENT)
}
