//! Opening files without following a planted symlink or blocking on a FIFO.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, ResolveFlags, openat, openat2};
use rustix::io::Errno;

/// Which symlinks in a path are followed. A refused one fails the call with `ELOOP`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symlinks {
    /// All of them.
    Follow,
    /// Those in the folders, but not the last name (`O_NOFOLLOW`).
    RefuseLast,
    /// None (`RESOLVE_NO_SYMLINKS`).
    Refuse,
}

/// Opens an existing `path`, and fails with `ELOOP` if any part of it is a symlink. An empty path
/// is `base` itself. The descriptor is closed on exec.
pub fn open_no_symlinks(
    base: impl AsFd,
    path: impl AsRef<Path>,
    flags: OFlags,
) -> Result<OwnedFd, Errno> {
    let path = path.as_ref();
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    openat2(base, path, flags | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

/// Opens a folder for listing, through no symlink.
pub fn open_folder(base: impl AsFd, path: impl AsRef<Path>) -> Result<OwnedFd, Errno> {
    open_no_symlinks(base, path, OFlags::DIRECTORY)
}

/// Opens a regular file for reading, and returns it with its size. A folder, FIFO or device is an
/// error of the kind `InvalidInput`, and never blocks the caller.
pub fn open_regular(
    base: impl AsFd,
    path: impl AsRef<Path>,
    symlinks: Symlinks,
) -> io::Result<(File, u64)> {
    let path = path.as_ref();
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(match symlinks {
        Symlinks::Follow => openat(base, path, flags, Mode::empty())?,
        Symlinks::RefuseLast => openat(base, path, flags | OFlags::NOFOLLOW, Mode::empty())?,
        Symlinks::Refuse => open_no_symlinks(base, path, flags)?,
    });
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    Ok((file, metadata.len()))
}

/// Reads a regular file. One of more than `limit` bytes is an error of the kind `FileTooLarge`.
pub fn read_regular(
    base: impl AsFd,
    path: impl AsRef<Path>,
    symlinks: Symlinks,
    limit: u64,
) -> io::Result<Vec<u8>> {
    let (file, size) = open_regular(base, path, symlinks)?;
    if size <= limit {
        let mut content = Vec::with_capacity(size as usize + 1);
        // The file may have grown since it was opened.
        file.take(limit.saturating_add(1)).read_to_end(&mut content)?;
        if content.len() as u64 <= limit {
            return Ok(content);
        }
    }
    let message = match limit % (1 << 20) {
        0 => format!("larger than {} MiB", limit >> 20),
        _ => format!("larger than {limit} bytes"),
    };
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

/// The path in `/proc/self/fd` that leads to an open file, whatever has happened to its name.
pub fn descriptor_path(file: impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_fd().as_raw_fd()).into()
}
