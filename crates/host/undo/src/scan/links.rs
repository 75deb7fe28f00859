//! Files that share their inode with a file outside the project.
//!
//! pnpm and uv fill `node_modules` and `.venv` with hard links into a store that other projects use
//! too. No mount can keep a write to such a file inside the project. So before a line may write, each
//! gets an inode of its own, as a reflink where the file system has them. The scanner says where to
//! look, so this costs nothing until the host adds files again.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{File, FileTimes};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use camino::Utf8PathBuf;
use pari_os::{AtomicWrite, CWD, Ownership, Symlinks, list_folder, open_folder, open_regular};
use rustix::fs::{Access, AtFlags, FileType, Mode, Stat, accessat, fchmod, fstat, statat};
use rustix::process::geteuid;

/// Beyond this many unchecked files, whole folders are remembered, which bounds the memory.
const MAX_NEW_FILES: usize = 4096;

/// A file's device and inode number.
type Inode = (u64, u64);

/// Finds the project's files that have a hard link elsewhere, and separates them from it.
#[derive(Default)]
pub(crate) struct HardLinks {
    /// The files, and the folders with all their files, that have not been checked yet.
    new_files: HashSet<PathBuf>,
    new_folders: HashSet<PathBuf>,
    /// The second of the last check.
    checked_at: i64,
    /// The names of each file whose links are all in the project, as those in cargo's `target` are.
    internal: HashMap<Inode, HashSet<PathBuf>>,
}

impl HardLinks {
    pub(crate) fn check_file(&mut self, path: PathBuf) {
        if self.new_files.len() < MAX_NEW_FILES {
            self.new_files.insert(path);
        } else if let Some(folder) = path.parent() {
            self.new_folders.insert(folder.into());
        }
    }

    /// A folder without a watch is listed at every checkpoint. It is checked again only if it `is_new`
    /// or has changed since the last check.
    pub(crate) fn check_folder(&mut self, path: &Path, folder: impl AsFd, is_new: bool) {
        // Some file systems keep times to two seconds.
        if is_new || !fstat(folder).is_ok_and(|status| status.st_ctime < self.checked_at - 2) {
            self.new_folders.insert(path.into());
        }
    }

    /// Gives each file in `roots` that has a link outside the project an inode of its own. The links
    /// in `own_links`, a folder of the undo store, do not count. What fails is tried again next time.
    /// It returns whether there was such a file.
    pub(crate) fn separate(&mut self, roots: &[Utf8PathBuf], own_links: &Path) -> io::Result<bool> {
        self.checked_at = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs().cast_signed());
        let linked = self.take_linked(roots);
        if linked.is_empty() {
            return Ok(false);
        }
        let mut stored = HashMap::<u64, usize>::new();
        for entry in own_links.read_dir().into_iter().flatten().flatten() {
            *stored.entry(entry.ino()).or_default() += 1;
        }
        let mut result = Ok(false);
        for (inode, (links, mut names)) in linked {
            let earlier = self.internal.remove(&inode).unwrap_or_default().into_iter();
            names.extend(
                earlier.filter(|name| status_of(name).is_some_and(|it| inode_of(&it) == inode)),
            );
            if names.len() + stored.get(&inode.1).unwrap_or(&0) >= links {
                self.internal.insert(inode, names);
                continue;
            }
            result = result.map(|_| true);
            for name in names {
                log::debug!("giving {name:?} an inode of its own");
                if let Err(error) = copy_in_place(&name)
                    && error.kind() != io::ErrorKind::NotFound
                {
                    let message =
                        format!("{name:?} still has a hard link outside the project: {error}");
                    result = Err(io::Error::new(error.kind(), message));
                    self.new_files.insert(name);
                }
            }
        }
        result
    }

    /// The unchecked files in `roots` that have several links: the count, and the names found.
    fn take_linked(&mut self, roots: &[Utf8PathBuf]) -> HashMap<Inode, (usize, HashSet<PathBuf>)> {
        let is_writable = |path: &PathBuf| roots.iter().any(|root| path.starts_with(root));
        // git never rewrites the object files that a local clone links, and `.git` is read-only.
        let is_outside_git = |path: &PathBuf| !path.iter().any(|name| name == ".git");
        let mut linked = HashMap::<Inode, (usize, HashSet<PathBuf>)>::new();
        let mut add = |status: Stat, path: PathBuf| {
            let (links, names) = linked.entry(inode_of(&status)).or_default();
            *links = status.st_nlink as usize;
            names.insert(path);
        };
        for path in self.new_files.extract_if(is_writable).filter(is_outside_git) {
            if let Some(status) = status_of(&path).filter(has_other_links) {
                add(status, path);
            }
        }
        for path in self.new_folders.extract_if(is_writable).filter(is_outside_git) {
            let Ok(folder) = open_folder(CWD, &path) else { continue };
            for (name, kind) in list_folder(&folder).unwrap_or_default() {
                if kind.is_file()
                    && let Ok(status) = statat(&folder, &name, AtFlags::SYMLINK_NOFOLLOW)
                    && has_other_links(&status)
                {
                    add(status, path.join(name));
                }
            }
        }
        linked
    }
}

fn status_of(path: &Path) -> Option<Stat> {
    statat(CWD, path, AtFlags::SYMLINK_NOFOLLOW).ok()
}

fn inode_of(status: &Stat) -> Inode {
    (status.st_dev, status.st_ino)
}

pub(super) fn has_other_links(status: &Stat) -> bool {
    status.st_nlink > 1 && FileType::from_raw_mode(status.st_mode).is_file()
}

/// Replaces a file by a copy with the same content, mode, owner and times.
fn copy_in_place(path: &Path) -> io::Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let folder = open_folder(CWD, parent)?;
    // No command can change another user's file that is not writable.
    let is_own = statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_uid == geteuid().as_raw();
    if !is_own && accessat(&folder, name, Access::WRITE_OK, AtFlags::empty()).is_err() {
        return Ok(());
    }
    // A command could make a read-only folder writable, so its files have to be copied too.
    let mode = fstat(&folder)?.st_mode & 0o7777;
    let was_unlocked = mode & 0o700 != 0o700 && pari_os::make_owner_writable(&folder).is_ok();
    let copied = copy_entry(&folder, name);
    if was_unlocked {
        fchmod(&folder, Mode::from(mode))?;
    }
    copied
}

fn copy_entry(folder: impl AsFd, name: &OsStr) -> io::Result<()> {
    let (mut old, _): (File, _) = open_regular(&folder, name, Symlinks::Refuse)?;
    let before = old.metadata()?;
    let write = AtomicWrite::new(Ownership::KeepOr(0o600));
    let mut draft = write.begin(&folder)?;
    io::copy(&mut old, draft.file())?;
    let times = FileTimes::new().set_accessed(before.accessed()?).set_modified(before.modified()?);
    draft.file().set_times(times)?;
    // A write that the host made meanwhile would be lost.
    let now = statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)?;
    if now.st_ino != before.ino() || old.metadata()?.modified()? != before.modified()? {
        return Err(io::Error::other("it changed while it was being copied"));
    }
    write.commit(draft, folder, name)
}
