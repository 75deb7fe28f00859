//! Writing in a user's home, so that all stays the user's even if root does it.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};

use camino::Utf8Path;
use pari_os::{AtomicWrite, Ownership};
use rustix::fs::{Mode, OFlags};

/// Each new folder belongs to the owner of the one around it.
pub(super) fn make_folder(folder: &Utf8Path) -> io::Result<()> {
    let Some(around) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    make_folder(around)?;
    pari_os::create_private_folder(folder)?;
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let made = rustix::fs::open(folder.as_std_path(), flags, Mode::empty())?;
    hand_over(&made.into(), &around.metadata()?);
    Ok(())
}

/// Replaces a file atomically, or removes it. Its owner, its mode and a symlink to it are kept.
pub(super) fn replace(path: &Utf8Path, text: Option<&str>) -> io::Result<()> {
    let Some(text) = text else { return std::fs::remove_file(path) };
    let real = path.canonicalize_utf8().unwrap_or_else(|_| path.into());
    let folder = real.parent().unwrap_or(&real);
    make_folder(folder)?;
    AtomicWrite::new(Ownership::KeepOrLikeFolder(0o600)).durable().write(&real, text.as_bytes())
}

/// Only root can give a file away, and what anyone else makes is rightly theirs.
fn hand_over(file: &File, like: &Metadata) {
    let _ = fchown(file, Some(like.uid()), Some(like.gid()));
}
