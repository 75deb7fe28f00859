//! Creating, listing and removing folders.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags, fstat, mkdirat, openat, statat};
use rustix::io::Errno;

use crate::open::{descriptor_path, open_no_symlinks};

/// Creates a folder for pari's own state, and any that are missing above it, with the mode 0700.
/// Symlinks are followed, so no command may be able to write the path.
pub fn create_private_folder(path: impl AsRef<Path>) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates the missing folders of `path` below `base`, through no symlink, and returns an `O_PATH`
/// descriptor of the last. The umask applies to `mode`.
pub fn create_folders(
    base: impl AsFd,
    path: impl AsRef<Path>,
    mode: u32,
) -> Result<OwnedFd, Errno> {
    let path = path.as_ref();
    let flags = OFlags::PATH | OFlags::DIRECTORY;
    let opened = open_no_symlinks(&base, path, flags);
    let (Err(Errno::NOENT), Some(parent), Some(name)) = (&opened, path.parent(), path.file_name())
    else {
        return opened;
    };
    let parent = create_folders(base.as_fd(), parent, mode)?;
    match mkdirat(&parent, name, Mode::from(mode)) {
        Ok(()) | Err(Errno::EXIST) => open_no_symlinks(&parent, name, flags),
        Err(errno) => Err(errno),
    }
}

/// A folder's entries with their types, sorted by name. Symlinks are reported, not followed.
pub fn list_folder(folder: impl AsFd) -> Result<Vec<(OsString, FileType)>, Errno> {
    let readable = openat(&folder, ".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let mut entries = Vec::new();
    for entry in Dir::new(readable)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name == "." || name == ".." {
            continue;
        }
        // Some file systems leave the type out of their listings.
        let kind = match entry.file_type() {
            FileType::Unknown => statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)
                .map_or(FileType::Unknown, |status| FileType::from_raw_mode(status.st_mode)),
            kind => kind,
        };
        entries.push((name.to_owned(), kind));
    }
    entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    Ok(entries)
}

/// Gives a folder's owner the rights to list, enter and change it, which a command may have removed.
/// The descriptor may be an `O_PATH` one.
pub fn make_owner_writable(folder: impl AsFd) -> io::Result<()> {
    let mode = fstat(&folder)?.st_mode & 0o7777;
    if mode & 0o700 == 0o700 {
        return Ok(());
    }
    fs::set_permissions(descriptor_path(&folder), Permissions::from_mode(mode | 0o700))
}

/// Removes a file, a symlink or a whole folder, including read-only folders such as Go's module
/// cache. No symlink at or below `path` is followed. A missing path is not an error.
pub fn remove_tree(path: impl AsRef<Path>) -> io::Result<()> {
    let path = path.as_ref();
    let removed = match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            make_tree_writable(CWD, path);
            fs::remove_dir_all(path)
        }
        removed => removed,
    };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Failures are ignored here, because the removal that follows reports what is still in its way.
fn make_tree_writable(base: impl AsFd, path: &Path) {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let Ok(folder) = openat(base, path, flags, Mode::empty()) else { return };
    let _ = make_owner_writable(&folder);
    for (name, kind) in list_folder(&folder).unwrap_or_default() {
        if kind == FileType::Directory {
            make_tree_writable(folder.as_fd(), name.as_ref());
        }
    }
}
