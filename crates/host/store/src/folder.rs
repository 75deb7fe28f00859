//! Reading and replacing the files of one folder, without blocking on a FIFO or following a
//! planted symlink.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::DirBuilderExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_os::{AtomicWrite, Ownership};
use rustix::fs::{AtFlags, FileType, Mode, OFlags, openat, unlinkat};
use rustix::io::Errno;

use crate::error::Error;

const MAX_BYTES: u64 = 32 << 20;
const TOO_LARGE: &str = "is over the limit of 32 MiB";
const IS_A_LINK: &str =
    "is a link, and pari follows none in a project's settings; put the real thing in its place";

/// Whose folder it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    /// The user's or the administrator's. Symlinks are theirs, and new files are private.
    User,
    /// A project's. Anyone may have planted a symlink there.
    Project,
}

/// An open folder.
pub(crate) struct Folder {
    path: Utf8PathBuf,
    handle: OwnedFd,
    owner: Owner,
}

impl Folder {
    /// `None` if it is not there.
    pub(crate) fn open(path: &Utf8Path, owner: Owner) -> Result<Option<Self>, Error> {
        let mut flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, owner == Owner::Project);
        match rustix::fs::open(path.as_std_path(), flags, Mode::empty()) {
            Ok(handle) => Ok(Some(Self { path: path.to_owned(), handle, owner })),
            Err(Errno::NOENT) => Ok(None),
            Err(Errno::NOTDIR) if owner == Owner::Project && path.is_symlink() => {
                Err(Error::unfit(path, IS_A_LINK))
            }
            Err(Errno::NOTDIR) => Err(Error::unfit(path, "is not a folder; move it away")),
            Err(cause) => Err(Error::reading(path, cause)),
        }
    }

    /// Makes it if it is not there.
    pub(crate) fn create(path: &Utf8Path, owner: Owner) -> Result<Self, Error> {
        if let Some(folder) = Self::open(path, owner)? {
            return Ok(folder);
        }
        let mode = if owner == Owner::User { 0o700 } else { 0o777 };
        let made = DirBuilder::new().recursive(true).mode(mode).create(path);
        made.map_err(|cause| Error::writing(path, cause))?;
        Self::open(path, owner)?.ok_or_else(|| Error::writing(path, Errno::NOENT))
    }

    pub(crate) fn join(&self, name: &str) -> Utf8PathBuf {
        self.path.join(name)
    }

    /// Opens an entry without waiting, even if it is a FIFO.
    pub(crate) fn open_file(&self, name: &str, flags: OFlags) -> Result<File, Errno> {
        let flags = flags | OFlags::CLOEXEC | OFlags::NOCTTY | OFlags::NONBLOCK;
        Ok(openat(&self.handle, name, flags, self.new_file_mode())?.into())
    }

    fn new_file_mode(&self) -> Mode {
        Mode::from_raw_mode(if self.owner == Owner::User { 0o600 } else { 0o666 })
    }

    /// `None` if it is not there. A symlink that leads nowhere is an error: its rules would be lost.
    pub(crate) fn read_bytes(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        let opened = match self.open_file(name, OFlags::RDONLY | OFlags::NOFOLLOW) {
            Err(Errno::NOENT) => return Ok(None),
            Err(Errno::LOOP) if self.owner == Owner::User => self.open_file(name, OFlags::RDONLY),
            Err(Errno::LOOP) => return Err(Error::unfit(&self.join(name), IS_A_LINK)),
            opened => opened,
        };
        let path = self.join(name);
        let file = opened.map_err(|cause| match cause {
            Errno::NOENT => Error::unfit(&path, "is a link that leads nowhere; mend or remove it"),
            _ => Error::reading(&path, cause),
        })?;
        let metadata = file.metadata().map_err(|cause| Error::reading(&path, cause))?;
        if !metadata.is_file() {
            return Err(Error::unfit(&path, "is not a regular file; move it away"));
        }
        let mut bytes = Vec::new();
        if metadata.len() <= MAX_BYTES {
            bytes.reserve_exact(metadata.len() as usize + 1);
            let read = file.take(MAX_BYTES + 1).read_to_end(&mut bytes);
            read.map_err(|cause| Error::reading(&path, cause))?;
        }
        if metadata.len().max(bytes.len() as u64) > MAX_BYTES {
            return Err(Error::unfit(&path, TOO_LARGE));
        }
        Ok(Some(bytes))
    }

    /// A missing file is an empty one.
    pub(crate) fn read(&self, name: &str) -> Result<String, Error> {
        String::from_utf8(self.read_bytes(name)?.unwrap_or_default()).map_err(|error| {
            let before = error.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid());
            Error::after(&self.join(name), before, "this is not UTF-8; save the file as UTF-8")
        })
    }

    /// Replaces a file in one step, keeping its mode and owner, and a user's symlink to it.
    ///
    /// The draft is named in `staging`, which the caller has locked, so a kill leaves nothing here.
    pub(crate) fn replace(&self, name: &str, text: &str, staging: &Self) -> Result<(), Error> {
        let path = self.join(name);
        let failed = |cause: io::Error| Error::writing(&path, cause);
        if text.len() as u64 > MAX_BYTES {
            return Err(Error::unfit(&path, TOO_LARGE));
        }
        let old = rustix::fs::statat(&self.handle, name, AtFlags::SYMLINK_NOFOLLOW);
        if old.is_ok_and(|old| FileType::from_raw_mode(old.st_mode).is_symlink()) {
            if self.owner == Owner::Project {
                return Err(Error::unfit(&path, IS_A_LINK));
            }
            let real = path.canonicalize_utf8().map_err(failed)?;
            let folder = Self::create(real.parent().unwrap_or(&real), Owner::User)?;
            return folder.replace(real.file_name().unwrap_or(name), text, staging);
        }
        AtomicWrite::new(Ownership::KeepOr(self.new_file_mode().bits()))
            .durable()
            .staged_in(staging.handle.as_fd())
            .write_at(&self.handle, name, text.as_bytes())
            .map_err(failed)
    }

    /// Whether there was such a file.
    pub(crate) fn remove(&self, name: &str) -> Result<bool, Error> {
        match unlinkat(&self.handle, name, AtFlags::empty()) {
            Ok(()) => Ok(true),
            Err(Errno::NOENT) => Ok(false),
            Err(cause) => Err(Error::writing(&self.join(name), cause)),
        }
    }

    /// The names that do not start with a dot.
    pub(crate) fn names(&self) -> Result<Vec<String>, Error> {
        let failed = |cause| Error::reading(&self.path, cause);
        let entries = fs::read_dir(&self.path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let names =
            entries.map_err(failed)?.into_iter().flat_map(|it| it.file_name().into_string());
        Ok(names.filter(|name| !name.starts_with('.')).collect())
    }
}
