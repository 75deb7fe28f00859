//! Filling a private folder with symlinks to the host's downloads.
//!
//! This runs outside every sandbox, in a folder where commands can plant anything. So it goes from
//! one open folder to the next, follows no symlink, and opens no file that it has not just made.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use pari_os::{AtomicWrite, FileLock, Ownership, list_folder, open_folder};
use rustix::fs::{
    AtFlags, CWD, FileType, Mode, OFlags, fstat, mkdirat, openat, readlinkat, statat, symlinkat,
    unlinkat,
};

use crate::pattern::{Step, Take, step};
use crate::tools::Store;

/// A symlink whose text says how the host's store stood when it was last taken from. It lies in the
/// private store, so a command that empties that gets it filled again.
pub(crate) const STAMP: &str = ".pari-seeded";

/// No store is deeper, and a command could make the private one bottomless.
const MAX_DEPTH: usize = 32;

/// With more entries than this, it is quicker to download what one install needs.
const WORTH_IT_ONLINE: usize = 20_000;

/// One store, on both sides.
pub(crate) struct Seed<'a> {
    pub(crate) store: &'a Store,
    /// The host's store. It need not exist.
    pub(crate) host: &'a Path,
    /// Where a sandbox sees that.
    pub(crate) seen_at: &'a Path,
    /// A folder that no command can replace, and the way from there to the private store.
    pub(crate) private: (&'a Path, &'a Path),
    /// Whether the command could download the same by itself.
    pub(crate) is_online: bool,
}

impl Seed<'_> {
    /// Brings the private store up to date. `lock` is a folder that no command can see.
    pub(crate) fn refresh(&self, lock: &Path) -> io::Result<()> {
        let Some(state) = self.state() else {
            // Links to a store that has gone would stand in the way of new downloads.
            return if self.stamp().as_os_str().is_empty() { Ok(()) } else { self.take(None) };
        };
        let declined = format!("{state}, too large");
        let is_current = |stamp: &Path| *stamp == *state || (self.is_online && *stamp == *declined);
        if is_current(&self.stamp()) {
            return Ok(());
        }
        let _lock = FileLock::acquire(lock)?;
        if is_current(&self.stamp()) {
            Ok(())
        } else if self.is_online && !self.has_links() && is_large(self.host, &mut 0) {
            set_stamp(&self.open_private()?, Some(&declined))
        } else {
            self.take(Some(&state))
        }
    }

    /// Whether the private store holds symlinks to the host's, which a sandbox then has to mount.
    pub(crate) fn has_links(&self) -> bool {
        let stamp = self.stamp();
        !stamp.as_os_str().is_empty() && !stamp.to_string_lossy().contains(',')
    }

    fn stamp(&self) -> std::path::PathBuf {
        let (root, way) = self.private;
        std::fs::read_link(root.join(way).join(STAMP)).unwrap_or_default()
    }

    /// A digest that changes when the host's store does.
    fn state(&self) -> Option<String> {
        let mut digest = DefaultHasher::new();
        let (witness, depth) = self.store.witness;
        (self.host.metadata().ok()?.ino(), self.seen_at).hash(&mut digest);
        hash_times(&self.host.join(witness), depth, &mut digest);
        Some(format!("{:x}", digest.finish()))
    }

    fn take(&self, state: Option<&str>) -> io::Result<()> {
        let private = self.open_private()?;
        mirror(
            open_folder(CWD, self.host).ok(),
            &private,
            self.seen_at,
            self.store.takes,
            MAX_DEPTH,
        )?;
        set_stamp(&private, state)
    }

    fn open_private(&self) -> io::Result<OwnedFd> {
        let (root, way) = self.private;
        way.iter().try_fold(open_folder(CWD, root)?, |folder, name| enter(&folder, name))
    }
}

fn folders_in(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path())
}

fn hash_times(folder: &Path, depth: usize, digest: &mut DefaultHasher) {
    folder.metadata().ok().map(|status| (status.mtime(), status.mtime_nsec())).hash(digest);
    if depth > 0 {
        for inner in folders_in(folder) {
            hash_times(&inner, depth - 1, digest);
        }
    }
}

fn is_large(folder: &Path, count: &mut usize) -> bool {
    std::fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        *count += 1;
        *count > WORTH_IT_ONLINE
            || (entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_large(&entry.path(), count))
    })
}

fn set_stamp(private: &OwnedFd, state: Option<&str>) -> io::Result<()> {
    let _ = unlinkat(private, STAMP, AtFlags::empty());
    Ok(state.map_or(Ok(()), |state| symlinkat(state, private, STAMP))?)
}

/// Adds what only the host has, and drops the links to what it has no longer.
fn mirror(
    host: Option<OwnedFd>,
    private: &OwnedFd,
    seen_at: &Path,
    patterns: &[(Take, &'static str)],
    depth: usize,
) -> io::Result<()> {
    let theirs = host.as_ref().map(entries).transpose()?.unwrap_or_default();
    let ours = entries(private)?;
    let only_ours = ours.iter().filter(|(name, _)| !theirs.contains_key(*name));
    for (name, &kind) in theirs.iter().chain(only_ours) {
        let (source, target) =
            (host.as_ref().filter(|_| theirs.contains_key(name)), seen_at.join(name));
        let is_ours = || {
            readlinkat(private, name, [])
                .is_ok_and(|it| it.as_bytes() == target.as_os_str().as_bytes())
        };
        // What cannot be taken is left for the tool to download.
        let _ = match (step(patterns, name.as_bytes(), kind == FileType::Directory), source) {
            (Step::Enter(below), _) if depth > 0 => enter(private, name).and_then(|inner| {
                let source = source.and_then(|host| open_folder(host, name).ok());
                mirror(source, &inner, &target, &below, depth - 1)
            }),
            (Step::Take(Take::Link), Some(_)) if !ours.contains_key(name) => {
                symlinkat(&target, private, name).map_err(Into::into)
            }
            (Step::Take(Take::Copy), Some(host)) if kind == FileType::RegularFile => {
                copy(host, private, name)
            }
            (Step::Take(Take::Objects), Some(_)) => add_objects(private, name, &target),
            (_, None) if kind == FileType::Symlink && is_ours() => {
                unlinkat(private, name, AtFlags::empty()).map_err(Into::into)
            }
            _ => Ok(()),
        };
    }
    Ok(())
}

fn copy(host: &OwnedFd, private: &OwnedFd, name: &OsStr) -> io::Result<()> {
    let changed = |folder| {
        statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).map(|it| (it.st_mtime, it.st_mtime_nsec))
    };
    if changed(private).is_ok_and(|ours| changed(host).is_ok_and(|theirs| theirs < ours)) {
        return Ok(());
    }
    let source = openat(host, name, OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
    let is_program = fstat(&source)?.st_mode & 0o100 != 0;
    replace(private, name, if is_program { 0o755 } else { 0o644 }, File::from(source))
}

fn add_objects(private: &OwnedFd, name: &OsStr, host: &Path) -> io::Result<()> {
    let objects = enter(private, name)?;
    enter(&objects, "pack".as_ref())?;
    replace(
        &enter(&objects, "info".as_ref())?,
        "alternates".as_ref(),
        0o644,
        host.as_os_str().as_bytes(),
    )
}

/// A command that reads the file meanwhile gets the old one or the new one, whole.
fn replace(folder: &OwnedFd, name: &OsStr, mode: u32, mut content: impl Read) -> io::Result<()> {
    let write = AtomicWrite::new(Ownership::Exactly(mode));
    let mut draft = write.begin(folder)?;
    io::copy(&mut content, draft.file())?;
    write.commit(draft, folder, name)
}

fn entries(folder: &OwnedFd) -> io::Result<BTreeMap<OsString, FileType>> {
    Ok(list_folder(folder)?.into_iter().collect())
}

fn enter(folder: &OwnedFd, name: &OsStr) -> io::Result<OwnedFd> {
    // If it can be neither made nor found, opening it says so.
    let _ = mkdirat(folder, name, Mode::from(0o755));
    Ok(open_folder(folder, name)?)
}

#[cfg(test)]
mod tests;
