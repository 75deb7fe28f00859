//! Keeping one file's content, in the cheapest way that is safe.

use std::ffi::OsStr;
use std::io;
use std::os::fd::BorrowedFd;

use pari_os::{Symlinks, open_no_symlinks, open_regular};
use rustix::fs::{OFlags, Stat, fcntl_setfl, fstat};

use crate::git::source::GitSource;
use crate::node::{Content, ContentId, Keep};
use crate::store::contents::Contents;

/// A larger file is never read. It is kept by inode.
pub(super) const MAX_COPY: u64 = 64 << 20;

/// A file that shrinks while it is read is tried this often.
const ATTEMPTS: usize = 3;

/// A regular file, as a scan has found it.
#[derive(Clone, Copy)]
pub(super) struct FoundFile<'a> {
    pub(super) folder: BorrowedFd<'a>,
    pub(super) name: &'a OsStr,
    pub(super) status: &'a Stat,
}

impl FoundFile<'_> {
    pub(super) fn size(self) -> u64 {
        self.status.st_size as u64
    }

    /// Reads the file, and if it `may_copy`, does so unless git or the store has that content.
    pub(super) fn read(
        self,
        contents: &mut Contents,
        git: &GitSource,
        may_copy: bool,
    ) -> io::Result<Content> {
        let mut attempts = 0;
        loop {
            let (file, size) = open_regular(self.folder, self.name, Symlinks::RefuseLast)?;
            // Updating the time of the last read takes as long as reading. Only an owner may skip it.
            let _ = fcntl_setfl(&file, OFlags::NOATIME);
            if size > MAX_COPY {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            attempts += 1;
            match contents.add_file(&file, size, |id| !may_copy || git.holds(id)) {
                Err(error)
                    if error.kind() == io::ErrorKind::UnexpectedEof && attempts < ATTEMPTS => {}
                Err(error) => return Err(error),
                Ok(id) if git.holds(id) => return Ok(Content { id, size, keep: Keep::Git }),
                Ok(id) => return Ok(Content { id, size, keep: Keep::Copy }),
            }
        }
    }

    /// Keeps the file without reading it.
    pub(super) fn link(self, contents: &mut Contents) -> Content {
        let id = ContentId::of_inode(self.status);
        let keep = self.keep_inode(contents, id, false).map_or(Keep::Lost, |()| Keep::Inode);
        Content { id, size: self.size(), keep }
    }

    /// Keeps one of git's object files. A small one that cannot be linked is copied.
    pub(super) fn link_object(self, contents: &mut Contents) -> Content {
        let id = ContentId::of_object_file(self.status, self.name.as_encoded_bytes());
        let kept = self.keep_inode(contents, id, self.size() <= MAX_COPY);
        Content { id, size: self.size(), keep: kept.map_or(Keep::Lost, |()| Keep::ObjectFile) }
    }

    fn keep_inode(self, contents: &mut Contents, id: ContentId, may_copy: bool) -> io::Result<()> {
        if contents.contains(id, self.size()) {
            return Ok(());
        }
        let file = open_no_symlinks(self.folder, self.name, OFlags::PATH)?;
        if fstat(&file)?.st_ino != self.status.st_ino {
            return Err(io::ErrorKind::NotFound.into());
        }
        match contents.add_inode(id, &file, self.size()) {
            Err(_) if may_copy => contents.add_copy_as(id, &file),
            result => result,
        }
    }
}
