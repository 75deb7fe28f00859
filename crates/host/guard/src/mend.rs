//! Moving planted files away and putting the old ones back, through no symlink.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_os::{AtomicWrite, Ownership, create_private_folder, make_owner_writable};
use rustix::fs::{
    AtFlags, CWD, Mode, OFlags, mkdirat, openat, renameat, statat, symlinkat, unlinkat,
};
use rustix::io::Errno;

use crate::report::Outcome;
use crate::snapshot::{Body, Folder, HELD, Item, SET_ASIDE, Snapshot, is_linked};

/// Where a planted file goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    /// To `set-aside/` in the project's state folder.
    StateFolder,
    /// To `NAME.pari-held`.
    Beside,
}

pub(crate) struct Mender<'a> {
    pub(crate) root: &'a Folder,
    pub(crate) root_path: &'a Utf8Path,
    pub(crate) state_dir: &'a Utf8Path,
    pub(crate) accepted: &'a Snapshot,
    pub(crate) destination: Destination,
}

impl Mender<'_> {
    /// Replaces `planted` by `mended`, or else by what was accepted at and below `path`.
    pub(crate) fn undo(
        &self,
        path: &Path,
        planted: Option<&Item>,
        mended: Option<Vec<u8>>,
    ) -> io::Result<Outcome> {
        let Some(planted) = planted else { return self.put_back(path).map(|()| Outcome::PutBack) };
        if let (Some(mended), Body::File { content, mode }) = (mended, &planted.body) {
            let kept = new_place(self.state_dir, path)?;
            fs::write(&kept, content)?;
            self.write(path, &mended, *mode)?;
            return Ok(Outcome::Edited(kept));
        }
        let outcome = match self.destination {
            Destination::StateFolder => Outcome::Moved(self.move_away(path, planted)?),
            Destination::Beside => Outcome::Held(self.hold(path)?),
        };
        // The same symlink again would lead to the same harm.
        let old_link = self.accepted.get(path.as_os_str()).and_then(|old| old.link.as_ref());
        if old_link.zip(planted.link.as_ref()).is_none_or(|(old, new)| old.target != new.target) {
            self.put_back(path)?;
        }
        Ok(outcome)
    }

    fn hold(&self, path: &Path) -> io::Result<PathBuf> {
        let parent = self.parent(path)?;
        let mut held = last_name(path).to_owned();
        held.push(HELD);
        if statat(&parent, &held, AtFlags::SYMLINK_NOFOLLOW).is_ok() {
            clear_away(&parent, &held, self.state_dir)?;
        }
        renameat(&parent, last_name(path), &parent, &held)?;
        Ok(self.root_path.as_std_path().join(path).with_file_name(held))
    }

    fn move_away(&self, path: &Path, planted: &Item) -> io::Result<PathBuf> {
        let kept = new_place(self.state_dir, path)?;
        let parent = self.parent(path)?;
        let name = last_name(path);
        match renameat(&parent, name, CWD, &kept) {
            Ok(()) => return Ok(kept),
            // Another file system, or a folder that may not be written.
            Err(Errno::XDEV | Errno::ACCESS) => {}
            Err(errno) => return Err(errno.into()),
        }
        match (&planted.link, planted.content()) {
            (Some(link), _) => symlink(&link.target, &kept)?,
            (None, Some(content)) => fs::write(&kept, content)?,
            (None, None) => {
                let beside = unused_name();
                renameat(&parent, name, &parent, &beside)?;
                kept.parent().map(fs::remove_dir).transpose()?;
                return Ok(self.root_path.as_std_path().join(path).with_file_name(beside));
            }
        }
        unlinkat(&parent, name, AtFlags::empty())?;
        Ok(kept)
    }

    fn put_back(&self, top: &Path) -> io::Result<()> {
        for (path, item) in self.accepted {
            let path = Path::new(path);
            // What was seen through a symlink belongs elsewhere, and may be private.
            if !path.starts_with(top)
                || path.parent().is_some_and(|up| is_linked(up, self.accepted))
            {
                continue;
            }
            match (&item.link, &item.body) {
                (Some(link), _) => symlinkat(&link.target, self.parent(path)?, last_name(path))?,
                (None, Body::File { content, mode }) => self.write(path, content, *mode)?,
                (None, Body::Folder) => drop(self.folder(path)?),
                (None, Body::Nothing | Body::Opaque(_)) => {}
            }
        }
        Ok(())
    }

    fn write(&self, path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
        AtomicWrite::new(Ownership::Exactly(mode)).write_at(
            self.parent(path)?,
            last_name(path),
            content,
        )
    }

    fn parent(&self, path: &Path) -> io::Result<File> {
        self.folder(path.parent().unwrap_or(path))
    }

    /// Opens a folder so that it can be changed, making it if it is missing.
    fn folder(&self, path: &Path) -> io::Result<File> {
        let mut folder = self.root.file.try_clone()?;
        for name in path {
            let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            let open = |parent: &File| openat(parent, name, flags, Mode::empty());
            if matches!(open(&folder), Err(Errno::NOENT | Errno::ACCESS)) {
                make_owner_writable(&folder)?;
                mkdirat(&folder, name, Mode::from(0o777)).or_else(|_| open(&folder).map(drop))?;
            }
            folder = open(&folder)?.into();
        }
        make_owner_writable(&folder)?;
        Ok(folder)
    }
}

/// Moves an entry that is in the way to the state folder, or else to an unused name beside it.
pub(crate) fn clear_away(folder: &File, name: &OsStr, state_dir: &Utf8Path) -> io::Result<()> {
    let moved =
        new_place(state_dir, name.as_ref()).and_then(|kept| Ok(renameat(folder, name, CWD, kept)?));
    moved.or_else(|_| Ok(renameat(folder, name, folder, unused_name())?))
}

/// A path with the same last name, in a new private folder.
fn new_place(state_dir: &Utf8Path, path: &Path) -> io::Result<PathBuf> {
    let all = state_dir.join("set-aside");
    create_private_folder(&all)?;
    let folder = tempfile::Builder::new().prefix("").rand_bytes(8).tempdir_in(all)?;
    Ok(folder.keep().join(last_name(path)))
}

fn last_name(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

fn unused_name() -> OsString {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}{SET_ASIDE}", RandomState::new().hash_one(())).into()
}
