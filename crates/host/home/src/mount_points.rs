//! The files, folders and symlinks that mounts need in the private home.
//!
//! Bubblewrap would make them, but a command may have left something else in their place, and
//! before 0.12 Bubblewrap follows a symlink there. So pari goes from one open folder to the next.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use pari_os::{AtomicWrite, CWD, is_within, make_owner_writable, open_no_symlinks};
use pari_paths::{Access, Nested, Regions};
use rustix::fs::{
    AtFlags, FileType, Mode, OFlags, mkdirat, openat, readlinkat, renameat, statat, symlinkat,
    unlinkat,
};
use rustix::io::Errno;

use crate::home::Home;
use crate::request::Request;

/// The list of empty files and symlinks that pari has put in the private home, with a NUL after each.
const LIST: &str = "mount-points";

const FOLDER: OFlags = OFlags::PATH.union(OFlags::DIRECTORY);

/// What has to be at a mount's path.
#[derive(Clone, Copy)]
enum Kind<'a> {
    Folder,
    File,
    Symlink(&'a Path),
}

impl Home<'_> {
    /// Makes the mount points that lie in a private folder. A symlink that belongs there is made
    /// too, and leaves `regions`.
    pub(crate) fn prepare_mount_points(
        &self,
        request: &Request<'_>,
        regions: &mut Regions,
    ) -> io::Result<()> {
        let private = self.private();
        let mut points = Vec::new();
        for Nested { path, access, parent } in regions.at.nested() {
            let Some((start, Access::Write(source))) = parent else { continue };
            if !is_within(source, self.state.folder.as_ref()) || source.ends_with("tmp") {
                continue;
            }
            let kept_at = source.join(path.strip_prefix(start).unwrap_or(path));
            let kind = match access {
                Access::Link(target) => Kind::Symlink(target),
                Access::Read(it) | Access::Write(it) if it.is_dir() => Kind::Folder,
                Access::Empty | Access::Scratch | Access::HiddenFolder => Kind::Folder,
                _ => Kind::File,
            };
            let root = if kept_at.starts_with(&private) { &private } else { source };
            points.push((path, root, kept_at.strip_prefix(root).unwrap_or(path).to_owned(), kind));
        }
        let is_litter = |root: &PathBuf, kind| *root == private && !matches!(kind, Kind::Folder);
        let litter = points.iter().filter(|(_, root, _, kind)| is_litter(root, *kind));
        let litter = litter.map(|(_, _, way, _)| way.clone()).collect();
        self.replace_litter(litter, request.role.has_private_home())?;

        let mut links = Vec::new();
        for (path, root, way, kind) in points {
            ensure(root, &way, kind)?;
            if let Kind::Symlink(_) = kind {
                links.push(path.to_owned());
            }
        }
        for link in links {
            regions.at.remove(&link);
        }
        Ok(())
    }

    /// Records what this sandbox needs, and removes what earlier ones have left: an empty `~/.npmrc`
    /// is not the same as none. Removing a mount point detaches its mounts everywhere, so that
    /// waits until no other call is under way.
    fn replace_litter(&self, wanted: BTreeSet<PathBuf>, may_remove: bool) -> io::Result<()> {
        let file = self.state.folder.join(LIST);
        let bytes = std::fs::read(&file).unwrap_or_default();
        let names = bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let before: BTreeSet<PathBuf> = names.map(|name| OsStr::from_bytes(name).into()).collect();
        let mut listed = &before | &wanted;
        if self.state.mount_points_lock.get().is_none() {
            let lock = File::create(self.state.folder.join("mount-points.lock"))?;
            if may_remove && listed != wanted && lock.try_lock().is_ok() {
                listed.retain(|way| wanted.contains(way) || !self.remove_litter(way));
            }
            lock.lock_shared()?;
            let _ = self.state.mount_points_lock.set(lock);
        }
        if listed != before {
            let names = listed.iter().flat_map(|way| way.as_os_str().as_bytes().iter().chain(&[0]));
            // On a full disk the command still has to run, since it may be the one that makes room.
            let _ = AtomicWrite::PRIVATE.write(&file, &names.copied().collect::<Vec<u8>>());
        }
        Ok(())
    }

    /// Whether nothing of pari's is at `way` any more. A symlink stays while the host has it too,
    /// since a server in a session may still find its toolchain through it.
    fn remove_litter(&self, way: &Path) -> bool {
        let path = self.private().join(way);
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return true };
        let Ok(folder) = open_no_symlinks(CWD, parent, FOLDER) else { return true };
        let Ok(status) = statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) else { return true };
        match FileType::from_raw_mode(status.st_mode) {
            FileType::Symlink if self.path().as_std_path().join(way).is_symlink() => false,
            FileType::RegularFile if status.st_size > 0 => true,
            FileType::RegularFile | FileType::Symlink => {
                unlinkat(&folder, name, AtFlags::empty()).is_ok()
            }
            _ => true,
        }
    }
}

/// Makes `way` a folder below `root` that its owner can use, whatever a command has done to it.
pub(crate) fn ensure_folder(root: &Path, way: &Path) -> io::Result<OwnedFd> {
    let mut folder = open_no_symlinks(CWD, root, FOLDER)?;
    make_owner_writable(&folder)?;
    for name in way {
        ensure_entry(&folder, name, Kind::Folder)?;
        folder = open_no_symlinks(&folder, name, FOLDER)?;
        make_owner_writable(&folder)?;
    }
    Ok(folder)
}

fn ensure(root: &Path, way: &Path, kind: Kind<'_>) -> io::Result<()> {
    let folder = ensure_folder(root, way.parent().unwrap_or(way))?;
    ensure_entry(&folder, way.file_name().unwrap_or_default(), kind)
}

fn ensure_entry(folder: &OwnedFd, name: &OsStr, kind: Kind<'_>) -> io::Result<()> {
    if let Ok(status) = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
        match (kind, FileType::from_raw_mode(status.st_mode)) {
            (Kind::Folder, FileType::Directory) | (Kind::File, FileType::RegularFile) => {
                return Ok(());
            }
            (Kind::Symlink(target), FileType::Symlink)
                if readlinkat(folder, name, [])?.as_bytes() == target.as_os_str().as_bytes() =>
            {
                return Ok(());
            }
            (_, found) => move_aside(folder, name, found, status.st_size == 0, status.st_ino)?,
        }
    }
    let made = match kind {
        Kind::Folder => mkdirat(folder, name, Mode::RWXU),
        Kind::File => {
            let flags = OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            openat(folder, name, flags, Mode::RUSR | Mode::WUSR).map(drop)
        }
        Kind::Symlink(target) => symlinkat(target, folder, name),
    };
    // Another call may have made it just now.
    Ok(made.or_else(|errno| if errno == Errno::EXIST { Ok(()) } else { Err(errno) })?)
}

/// Takes away what is in a mount's way. What holds a command's data is kept under another name.
fn move_aside(
    folder: &OwnedFd,
    name: &OsStr,
    kind: FileType,
    is_empty: bool,
    inode: u64,
) -> io::Result<()> {
    let removed = match kind {
        FileType::Directory => unlinkat(folder, name, AtFlags::REMOVEDIR),
        FileType::RegularFile if !is_empty => Err(Errno::NOTEMPTY),
        _ => unlinkat(folder, name, AtFlags::empty()),
    };
    if removed.is_err_and(|errno| errno != Errno::NOENT) {
        let mut aside = name.to_owned();
        aside.push(format!(".{inode}.old"));
        renameat(folder, name, folder, aside)?;
    }
    Ok(())
}
