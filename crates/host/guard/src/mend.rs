//! Moving planted files away and putting the old ones back, through no link.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, mkdirat, openat, renameat, symlinkat, unlinkat};
use rustix::io::Errno;

use crate::Outcome;
use crate::ledger::make_private;
use crate::snapshot::{Body, Folder, Item, Snapshot};

/// Ends the name of what had to be set aside where it was. No program looks for such a name.
pub(crate) const SUFFIX: &str = ".set-aside";

pub(crate) struct Mender<'a> {
    root: &'a Folder,
    root_path: &'a Utf8Path,
    state_dir: &'a Utf8Path,
    accepted: &'a Snapshot,
}

impl<'a> Mender<'a> {
    pub(crate) fn new(
        root: &'a Folder,
        root_path: &'a Utf8Path,
        state_dir: &'a Utf8Path,
        accepted: &'a Snapshot,
    ) -> Self {
        Self { root, root_path, state_dir, accepted }
    }

    /// Replaces `planted` by `mended`, or else by what was accepted at and below `path`.
    pub(crate) fn undo(
        &self,
        path: &Path,
        planted: Option<&Item>,
        mended: Option<Vec<u8>>,
    ) -> io::Result<Outcome> {
        let Some(planted) = planted else { return self.put_back(path).map(|()| Outcome::PutBack) };
        let kept = self.new_place(path)?;
        if let (Some(mended), Body::File { content, mode }) = (mended, &planted.body) {
            fs::write(&kept, content)?;
            self.write(path, &mended, *mode)?;
            return Ok(Outcome::Edited(kept));
        }
        let kept = self.move_away(path, planted, kept)?;
        // The same link again would lead to the same harm.
        let old_link = self.accepted.get(path.as_os_str()).and_then(|old| old.link.as_ref());
        if old_link.zip(planted.link.as_ref()).is_none_or(|(old, new)| old.target != new.target) {
            self.put_back(path)?;
        }
        Ok(Outcome::Moved(kept))
    }

    /// A path with the same last name, in a new private folder.
    fn new_place(&self, path: &Path) -> io::Result<PathBuf> {
        let shelf = self.state_dir.join("set-aside");
        make_private(&shelf)?;
        let folder = tempfile::Builder::new().prefix("").rand_bytes(8).tempdir_in(shelf)?;
        Ok(folder.keep().join(last_name(path)))
    }

    fn move_away(&self, path: &Path, planted: &Item, kept: PathBuf) -> io::Result<PathBuf> {
        let (parent, name) = (self.parent(path)?, last_name(path));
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
            // What was seen through a link belongs elsewhere, and may be private.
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
        let (parent, draft) = (self.parent(path)?, unused_name());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(openat(&parent, &draft, flags, Mode::RUSR | Mode::WUSR)?);
        file.write_all(content)?;
        file.set_permissions(fs::Permissions::from_mode(mode))?;
        Ok(renameat(&parent, &draft, &parent, last_name(path))?)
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
                make_writable(&folder)?;
                mkdirat(&folder, name, Mode::from(0o777)).or_else(|_| open(&folder).map(drop))?;
            }
            folder = open(&folder)?.into();
        }
        make_writable(&folder)?;
        Ok(folder)
    }
}

/// Whether `path` is a link, or is reached through one.
pub(crate) fn is_linked(path: &Path, snapshot: &Snapshot) -> bool {
    path.ancestors()
        .any(|above| snapshot.get(above.as_os_str()).is_some_and(|it| it.link.is_some()))
}

/// A command may have taken the owner's rights away, to keep what it planted in place.
fn make_writable(folder: &File) -> io::Result<()> {
    match folder.metadata()?.permissions().mode() {
        mode if mode & 0o700 == 0o700 => Ok(()),
        mode => {
            let itself = format!("/proc/self/fd/{}", folder.as_raw_fd());
            fs::set_permissions(itself, fs::Permissions::from_mode(mode | 0o700))
        }
    }
}

fn last_name(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

fn unused_name() -> OsString {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}{SUFFIX}", RandomState::new().hash_one(())).into()
}
