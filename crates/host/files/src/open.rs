//! Opening a file through no symlink, and without blocking on a FIFO.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;

use rustix::fs::{FileType, OFlags, fstat};

use crate::error::Fault;

/// Opens a regular file for reading. The error says what else it is.
pub(crate) fn file(base: impl AsFd, path: &Path) -> Result<File, Fault> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = pari_os::open_no_symlinks(base, path, flags)?;
    ensure_regular(fstat(&file)?.st_mode)?;
    Ok(file.into())
}

pub(crate) fn ensure_regular(mode: u32) -> Result<(), Fault> {
    match FileType::from_raw_mode(mode) {
        FileType::RegularFile => Ok(()),
        FileType::Directory => Err(Fault::Folder),
        FileType::Symlink => Err(Fault::Symlink),
        _ => Err(Fault::Special),
    }
}
