//! Telling a project from an earlier one at the same path.

use camino::Utf8Path;
use rustix::fs::{AtFlags, CWD, FileType, Mode, StatxFlags, statx};
use serde::{Deserialize, Serialize};

const OVERLAYFS_MAGIC: i128 = 0x794c_7630;

/// Seconds and nanoseconds since 1970.
type Time = (i64, u32);

/// When a project's folder and its `.git` folder were made, as far as the file system says. Inode
/// numbers would not do, since a new folder often gets the number of one that was just removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Birth {
    folder: Option<Time>,
    git: Option<Time>,
}

impl Birth {
    /// That of the project that is at `root` now.
    pub fn of(root: &Utf8Path) -> Self {
        Self { folder: made_at(root), git: made_at(&root.join(".git")) }
    }

    /// The same, to be saved. An overlay gives a folder of its lower layer a new time at the first
    /// write, so a `chmod` that changes nothing makes that happen now.
    pub fn to_save(root: &Utf8Path) -> Self {
        for folder in [root.to_owned(), root.join(".git")] {
            if let Ok(system) = rustix::fs::statfs(folder.as_std_path())
                && i128::from(system.f_type) == OVERLAYFS_MAGIC
                && let Ok(status) = rustix::fs::lstat(folder.as_std_path())
                && FileType::from_raw_mode(status.st_mode).is_dir()
            {
                let _ =
                    rustix::fs::chmod(folder.as_std_path(), Mode::from_raw_mode(status.st_mode));
            }
        }
        Self::of(root)
    }

    /// Whether the two are known to be folders that were made at the same moment.
    pub(crate) fn is_same_moment(self, other: Self) -> bool {
        self.folder.is_some() && self.folder == other.folder
    }

    /// Whether the two are known to be different folders.
    pub fn is_other_folder(self, other: Self) -> bool {
        differ(self.folder, other.folder)
    }

    /// Whether they are different folders or repositories. `git init` makes no other project.
    pub fn is_other_project(self, other: Self) -> bool {
        self.is_other_folder(other) || differ(self.git, other.git)
    }
}

fn differ(one: Option<Time>, other: Option<Time>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

fn made_at(folder: &Utf8Path) -> Option<Time> {
    let wanted = StatxFlags::BTIME | StatxFlags::TYPE;
    let status = statx(CWD, folder.as_std_path(), AtFlags::SYMLINK_NOFOLLOW, wanted).ok()?;
    let is_known = StatxFlags::from_bits_retain(status.stx_mask).contains(wanted);
    let is_folder = FileType::from_raw_mode(status.stx_mode.into()).is_dir();
    (is_known && is_folder).then_some((status.stx_btime.tv_sec, status.stx_btime.tv_nsec))
}
