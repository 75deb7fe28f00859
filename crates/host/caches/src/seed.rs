//! Filling a private folder with links to the host's downloads.
//!
//! This runs outside every sandbox, in a folder where commands can plant anything. So it goes from
//! one open folder to the next, follows no link, and opens no file that it has not just made.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{
    AtFlags, CWD, Dir, FileType, Mode, OFlags, mkdirat, openat, readlinkat, renameat, statat,
    symlinkat, unlinkat,
};

use crate::pattern::{Step, Take, step};
use crate::tools::Store;

/// A link whose text says how the host's store stood when it was last taken from. It lies in the
/// private store, so a command that empties that gets it filled again.
const STAMP: &str = ".pari-seeded";

/// No store is deeper, and a command could make the private one bottomless.
const DEEPEST: usize = 32;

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
        let (root, way) = self.private;
        let stamped = || std::fs::read_link(root.join(way).join(STAMP)).unwrap_or_default();
        let Some(state) = self.state() else {
            // Links to a store that has gone would stand in the way of new downloads.
            return if stamped().as_os_str().is_empty() { Ok(()) } else { self.take(None) };
        };
        let declined = format!("{state}, too large");
        let is_current = |stamp: &Path| *stamp == *state || (self.is_online && *stamp == *declined);
        if is_current(&stamped()) {
            return Ok(());
        }
        let lock = File::open(lock)?;
        lock.lock()?;
        let stamp = stamped();
        let has_links = !stamp.as_os_str().is_empty() && !stamp.to_string_lossy().contains(',');
        if is_current(&stamp) {
            Ok(())
        } else if self.is_online && !has_links && is_large(self.host, &mut 0) {
            set_stamp(&self.open_private()?, Some(&declined))
        } else {
            self.take(Some(&state))
        }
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
        mirror(open(CWD, self.host).ok(), &private, self.seen_at, self.store.takes, DEEPEST)?;
        set_stamp(&private, state)
    }

    fn open_private(&self) -> io::Result<OwnedFd> {
        let (root, way) = self.private;
        way.iter().try_fold(open(CWD, root)?, |folder, name| enter(&folder, name))
    }
}

fn folders_in(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path())
}

fn hash_times(folder: &Path, depth: usize, digest: &mut DefaultHasher) {
    folder.metadata().ok().map(|status| (status.mtime(), status.mtime_nsec())).hash(digest);
    if depth > 0 {
        folders_in(folder).for_each(|inner| hash_times(&inner, depth - 1, digest));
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
                let source = source.and_then(|host| open(host, name).ok());
                mirror(source, &inner, &target, &below, depth - 1)
            }),
            (Step::Take(Take::Link), Some(_)) if !ours.contains_key(name) => {
                symlinkat(&target, private, name).map_err(Into::into)
            }
            (Step::Take(Take::Copy), Some(host)) if kind == FileType::RegularFile => {
                copy(host, private, name)
            }
            (Step::Take(Take::Site), Some(_)) => add_site(private, name, &target),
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
    replace(private, name, File::from(source))
}

/// Python runs a `.pth` line that starts with `import`. In hex, the path cannot be taken for code.
fn add_site(private: &OwnedFd, name: &OsStr, host: &Path) -> io::Result<()> {
    let hex: String = host.as_os_str().as_bytes().iter().map(|it| format!("{it:02x}")).collect();
    let line = format!("import os, site; site.addsitedir(os.fsdecode(bytes.fromhex('{hex}')))\n");
    replace(&enter(private, name)?, "pari-host.pth".as_ref(), line.as_bytes())
}

fn add_objects(private: &OwnedFd, name: &OsStr, host: &Path) -> io::Result<()> {
    let objects = enter(private, name)?;
    enter(&objects, "pack".as_ref())?;
    replace(&enter(&objects, "info".as_ref())?, "alternates".as_ref(), host.as_os_str().as_bytes())
}

/// A command that reads the file meanwhile gets the old one or the new one, whole.
fn replace(folder: &OwnedFd, name: &OsStr, mut content: impl Read) -> io::Result<()> {
    const DRAFT: &str = ".pari-draft";
    let _ = unlinkat(folder, DRAFT, AtFlags::empty());
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    io::copy(&mut content, &mut File::from(openat(folder, DRAFT, flags, Mode::from(0o644))?))?;
    Ok(renameat(folder, DRAFT, folder, name)?)
}

fn entries(folder: &OwnedFd) -> io::Result<BTreeMap<OsString, FileType>> {
    let mut entries = BTreeMap::new();
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            FileType::Unknown => {
                FileType::from_raw_mode(statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode)
            }
            kind => kind,
        };
        entries.extend((name != "." && name != "..").then(|| (name.to_owned(), kind)));
    }
    Ok(entries)
}

fn enter(folder: &OwnedFd, name: &OsStr) -> io::Result<OwnedFd> {
    // If it can be neither made nor found, opening it says so.
    let _ = mkdirat(folder, name, Mode::from(0o755));
    open(folder, name)
}

fn open(folder: impl AsFd, path: impl rustix::path::Arg) -> io::Result<OwnedFd> {
    Ok(openat(folder, path, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?)
}

#[cfg(test)]
mod tests;
