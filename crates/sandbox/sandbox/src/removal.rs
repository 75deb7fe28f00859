//! Removing a mount point from outside, for a command that may remove it.

use std::ffi::OsString;
use std::path::Path;

use log::debug;
use pari_init::message::Removal;
use pari_os::{CWD, open_no_symlinks};
use rustix::fs::{AtFlags, OFlags, unlinkat};
use rustix::io::Errno;

/// Carries out a removal. The request comes from inside, so it is checked against `removable`.
pub(crate) fn carry_out(removal: &Removal, removable: &[OsString]) -> Result<(), Errno> {
    if !removable.contains(&removal.path) {
        return Err(Errno::BUSY);
    }
    let path = Path::new(&removal.path);
    debug!("removing the mount point {}", path.display());
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::BUSY)?;
    let folder = open_no_symlinks(CWD, folder, OFlags::PATH | OFlags::DIRECTORY)?;
    unlinkat(folder, name, if removal.is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() })
}
