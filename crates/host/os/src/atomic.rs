//! Replacing a file in one step, so that a reader sees the old content or the new, never a part.
//!
//! The new content goes into an `O_TMPFILE` file, which has no name, so a writer that is killed
//! leaves nothing behind. Only `rename` replaces a file, and it needs a name. The finished draft
//! gets one just before that call.

use std::ffi::OsStr;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::fs::{
    AtFlags, CWD, FileType, Gid, MemfdFlags, Mode, OFlags, Stat, Uid, fchmod, fchown, fstat,
    linkat, memfd_create, openat, renameat, statat, unlinkat,
};
use rustix::io::Errno;

use crate::open::descriptor_path;

const DRAFT_NAME: &str = ".pari-draft";

/// The mode and the owner that a written file gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// Those of the regular file that is replaced, without its setuid, setgid and sticky bits. A
    /// new file is the writer's, with this mode less the umask.
    KeepOr(u32),
    /// The same, but a new file belongs to its folder's owner. What root writes in a user's home
    /// then stays that user's.
    KeepOrLikeFolder(u32),
    /// Exactly this mode, and the writer as the owner.
    Exactly(u32),
}

/// The options for replacing a file. A symlink at the file's name is replaced, never followed.
#[derive(Clone, Copy, Debug)]
pub struct AtomicWrite<'a> {
    ownership: Ownership,
    durable: bool,
    staging: Option<BorrowedFd<'a>>,
}

impl<'a> AtomicWrite<'a> {
    /// The options for pari's own caches and records: the mode 0600, and no wait for the disk.
    pub const PRIVATE: Self = Self::new(Ownership::Exactly(0o600));

    /// A write that does not wait for the disk.
    pub const fn new(ownership: Ownership) -> Self {
        Self { ownership, durable: false, staging: None }
    }

    /// Flushes the content to the disk before the rename, so that a crash cannot leave an empty file.
    pub const fn durable(self) -> Self {
        Self { durable: true, ..self }
    }

    /// Names the draft in `locked_folder`, a folder of pari's own on which the caller holds a lock,
    /// so that even a kill just before the rename leaves nothing beside the file. If that folder is
    /// on another mount, the draft gets a fixed name beside the file, which the next write clears.
    pub const fn staged_in(self, locked_folder: BorrowedFd<'a>) -> Self {
        Self { staging: Some(locked_folder), ..self }
    }

    /// Creates or replaces the file at `path`. Symlinks among its folders are followed.
    pub fn write(self, path: impl AsRef<Path>, content: &[u8]) -> io::Result<()> {
        let path = path.as_ref();
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::ISDIR)?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder = openat(CWD, Path::new(".").join(parent), flags, Mode::empty())?;
        self.write_at(folder, name, content)
    }

    /// Creates or replaces the entry `name` of `folder`.
    pub fn write_at(
        self,
        folder: impl AsFd,
        name: impl AsRef<OsStr>,
        content: &[u8],
    ) -> io::Result<()> {
        let mut draft = self.begin(&folder)?;
        draft.file().write_all(content)?;
        self.commit(draft, folder, name)
    }

    /// Starts a draft on the file system of `folder`, for content that is streamed.
    pub fn begin(self, folder: impl AsFd) -> io::Result<Draft> {
        match self.create(folder.as_fd(), ".", OFlags::TMPFILE) {
            Ok(file) => Ok(Draft { file, in_memory: false }),
            Err(Errno::OPNOTSUPP) => {
                let file = memfd_create(DRAFT_NAME, MemfdFlags::CLOEXEC)?.into();
                Ok(Draft { file, in_memory: true })
            }
            Err(errno) => Err(errno.into()),
        }
    }

    /// Makes `draft` the entry `name` of `folder`.
    pub fn commit(
        self,
        mut draft: Draft,
        folder: impl AsFd,
        name: impl AsRef<OsStr>,
    ) -> io::Result<()> {
        let folder = folder.as_fd();
        let name = name.as_ref();
        let old = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok();
        if !draft.in_memory {
            self.finish(&draft.file, folder, old)?;
            if old.is_none() && draft.link(folder, name).is_ok() {
                return Ok(());
            }
            if let Some(staging) = self.staging {
                let staged = self.reserve_name(staging);
                if draft.link(staging, staged.name.as_ref()).is_ok()
                    && staged.rename(folder, name).is_ok()
                {
                    return Ok(());
                }
            }
        }
        let beside = self.reserve_name(folder);
        if draft.link(folder, beside.name.as_ref()).is_err() {
            // The file system has no `O_TMPFILE` or no hard links, so the content is copied.
            let mut copy = self.create(folder, &beside.name, OFlags::CREATE | OFlags::EXCL)?;
            draft.file.rewind()?;
            io::copy(&mut draft.file, &mut copy)?;
            self.finish(&copy, folder, old)?;
        }
        beside.rename(folder, name)
    }

    fn reserve_name(self, folder: BorrowedFd<'_>) -> TemporaryName<'_> {
        if self.staging.is_none() {
            let name = format!("{DRAFT_NAME}-{:016x}", RandomState::new().hash_one(()));
            return TemporaryName { folder, name };
        }
        // The caller's lock keeps other writers away, so a file of this name is a killed writer's.
        let _ = unlinkat(folder, DRAFT_NAME, AtFlags::empty());
        TemporaryName { folder, name: DRAFT_NAME.to_owned() }
    }

    fn create(self, folder: BorrowedFd<'_>, name: &str, flags: OFlags) -> Result<File, Errno> {
        let mode = match self.ownership {
            Ownership::KeepOr(mode) | Ownership::KeepOrLikeFolder(mode) => mode,
            Ownership::Exactly(_) => 0o600,
        };
        let flags = flags | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(openat(folder, name, flags, Mode::from(mode))?.into())
    }

    /// Sets the owner and the mode of the new `file`, and flushes it if that was asked for.
    fn finish(self, file: &File, folder: BorrowedFd<'_>, old: Option<Stat>) -> io::Result<()> {
        let old = old.filter(|old| FileType::from_raw_mode(old.st_mode).is_file());
        match (self.ownership, old) {
            (Ownership::Exactly(mode), _) => fchmod(file, Mode::from(mode))?,
            (_, Some(old)) => {
                copy_owner(file, &old);
                fchmod(file, Mode::from(old.st_mode & 0o777))?;
            }
            (Ownership::KeepOrLikeFolder(_), None) => copy_owner(file, &fstat(folder)?),
            (Ownership::KeepOr(_), None) => {}
        }
        if self.durable {
            file.sync_data()?;
        }
        Ok(())
    }
}

/// A file's next content, which has no name yet. Dropping it leaves nothing behind.
#[derive(Debug)]
pub struct Draft {
    file: File,
    /// Whether `file` is a memfd, because the file system has no `O_TMPFILE`.
    in_memory: bool,
}

impl Draft {
    /// The file to write the content to.
    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    fn link(&self, folder: BorrowedFd<'_>, name: &OsStr) -> Result<(), Errno> {
        linkat(CWD, descriptor_path(&self.file), folder, name, AtFlags::SYMLINK_FOLLOW)
    }
}

/// The name that a draft has until it is renamed. Whatever is left under it is removed on drop.
struct TemporaryName<'a> {
    folder: BorrowedFd<'a>,
    name: String,
}

impl TemporaryName<'_> {
    fn rename(self, folder: BorrowedFd<'_>, name: &OsStr) -> io::Result<()> {
        Ok(renameat(self.folder, &self.name, folder, name)?)
    }
}

impl Drop for TemporaryName<'_> {
    fn drop(&mut self) {
        let _ = unlinkat(self.folder, &self.name, AtFlags::empty());
    }
}

/// Only root may give a file away, and only root is likely to need to, so a failure is ignored.
fn copy_owner(file: &File, model: &Stat) {
    let _ = fchown(file, Some(Uid::from_raw(model.st_uid)), Some(Gid::from_raw(model.st_gid)));
}
