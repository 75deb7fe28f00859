//! Opening files through no link, and without waiting.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, ResolveFlags, openat2, statat};
use rustix::io::Errno;

use crate::Fault;

pub(crate) fn open(base: impl AsFd, path: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
    openat2(base, path, flags | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

/// A regular file, for reading.
pub(crate) fn file(base: impl AsFd, path: &Path) -> Result<File, Fault> {
    let file = open(base, path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)?;
    regular(rustix::fs::fstat(&file)?.st_mode).map(|()| file.into())
}

pub(crate) fn regular(mode: u32) -> Result<(), Fault> {
    match FileType::from_raw_mode(mode) {
        FileType::RegularFile => Ok(()),
        FileType::Directory => Err(Fault::Folder),
        FileType::Symlink => Err(Fault::Link),
        _ => Err(Fault::Special),
    }
}

/// A folder, with its entries in the order of their names.
pub(crate) fn folder(
    base: impl AsFd,
    path: &Path,
) -> Result<(Dir, Vec<(OsString, FileType)>), Errno> {
    let mut folder = Dir::new(open(base, path, OFlags::DIRECTORY)?)?;
    let mut entries = Vec::new();
    while let Some(entry) = folder.read().transpose()? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            FileType::Unknown => statat(folder.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)
                .map_or(FileType::Unknown, |status| FileType::from_raw_mode(status.st_mode)),
            kind => kind,
        };
        if name != "." && name != ".." {
            entries.push((name.to_owned(), kind));
        }
    }
    entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    Ok((folder, entries))
}
