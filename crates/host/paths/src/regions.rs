//! What one sandbox shows at each path.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::region_map::RegionMap;

/// What a sandbox shows at a path, and below it until another region begins.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// This host path, read-only.
    Read(PathBuf),
    /// This host path, writable.
    Write(PathBuf),
    /// A folder that cannot be listed and holds nothing.
    HiddenFolder,
    /// A file that cannot be opened.
    HiddenFile,
    /// A file with this harmless content.
    StandIn(Vec<u8>),
    /// A stand-in whose reading earns a note.
    Hint(Vec<u8>),
    /// A read-only tmpfs that holds only the regions below it.
    Empty,
    /// A writable tmpfs, which ends with the sandbox.
    Scratch,
    /// A symlink, in a folder of the sandbox's own.
    Link(PathBuf),
}

/// A sandbox's file system, laid over the read-only machine.
#[derive(Clone, Debug, Default)]
pub struct Regions {
    /// Where each region begins.
    pub at: RegionMap,
    /// The paths that are hidden or replaced, or would be if they existed.
    pub hidden: Vec<PathBuf>,
    /// The places of the deny set that no grant has opened, whether or not they exist.
    pub credentials: Vec<PathBuf>,
    /// The host's symlinks on the way to what grants show.
    pub symlinks: Vec<PathBuf>,
    /// The regions that only add something harmless, and are not worth restarting a session for.
    pub optional: Vec<PathBuf>,
    /// The host's sockets that no command can reach even without their masks.
    pub brokered: Vec<PathBuf>,
    /// The files that git tracks, and that stay hidden although the sandbox is for git.
    pub unseen: Vec<PathBuf>,
    /// The project's files with secrets, in whose place a copy or a mask stands.
    pub redacted: Vec<PathBuf>,
    /// Those of them that the command may remove, though it cannot read them.
    pub removable: Vec<PathBuf>,
    /// The credentials that a grant has opened.
    pub opened: Vec<PathBuf>,
    /// The host's sockets that a grant has opened.
    pub sockets: Vec<PathBuf>,
}

impl Regions {
    /// Shows a host path that exists. It stays writable if it already was.
    pub fn show(&mut self, path: PathBuf, writable: bool) {
        if !self.is_shared(&path) && path.exists() {
            let access =
                if writable { Access::Write(path.clone()) } else { Access::Read(path.clone()) };
            self.at.insert(path, access);
        }
    }

    /// Shows `content` in place of a file, unless a grant has opened the real one.
    pub fn stand_in(&mut self, path: PathBuf, content: Vec<u8>) {
        let in_hidden_folder = path.parent().is_some_and(|folder| self.is_hidden(folder));
        if !in_hidden_folder && !self.opened.iter().any(|opened| path.starts_with(opened)) {
            self.hidden.push(path.clone());
            self.at.insert(path, Access::StandIn(content));
        }
    }

    /// Hides a path and all that is below it.
    pub fn hide(&mut self, path: &Path) {
        self.at.remove_within(path);
        self.hidden.push(path.into());
        self.cover(
            path,
            |is_folder| if is_folder { Access::HiddenFolder } else { Access::HiddenFile },
        );
    }

    /// Takes the copy or the mask off a file, for a program that only removes it.
    pub fn uncover(&mut self, path: &Path) {
        self.at.remove(path);
        self.hidden.retain(|hidden| hidden != path);
        self.redacted.retain(|redacted| redacted != path);
    }

    /// Makes a path and all that is below it read-only.
    pub(crate) fn freeze(&mut self, path: &Path) {
        for access in self.at.within_mut(path) {
            if let Access::Write(source) = access {
                *access = Access::Read(std::mem::take(source));
            }
        }
        if self.is_shared(path) {
            self.cover(path, |_| Access::Read(path.into()));
        }
    }

    /// Begins a region at a path that exists, given whether that is a folder.
    fn cover(&mut self, path: &Path, access: impl Fn(bool) -> Access) {
        // A command can unlock a folder that it has locked, so that folder goes out of sight whole.
        let is_writable = |folder: &&Path| folder.parent().is_some_and(|it| self.is_shared(it));
        let is_locked = |folder: &&Path| {
            folder
                .symlink_metadata()
                .is_ok_and(|status| status.is_dir() && status.mode() & 0o100 == 0)
        };
        if let Some(locked) = path.ancestors().skip(1).take_while(is_writable).find(is_locked) {
            self.hide(locked);
        } else if let Ok(status) = path.symlink_metadata()
            && !status.is_symlink()
        {
            self.at.insert(path.into(), access(status.is_dir()));
        }
    }

    /// Whether commands write the host's own file at this path.
    fn is_shared(&self, path: &Path) -> bool {
        matches!(self.around(path), Some((start, Access::Write(source))) if start == source)
    }

    /// Where the regions begin in which commands write the host's own files.
    pub fn writable_host_paths(&self) -> impl Iterator<Item = &Path> {
        self.at.iter().filter_map(|(start, access)| match access {
            Access::Write(source) if source == start => Some(start.as_path()),
            _ => None,
        })
    }

    /// Whether commands see the host's own file at this path.
    pub(crate) fn shows_host_file(&self, path: &Path) -> bool {
        match self.around(path) {
            Some((start, Access::Read(source) | Access::Write(source))) => start == source,
            Some(_) => false,
            None => true,
        }
    }

    /// Whether the sandbox hides this path.
    pub fn is_hidden(&self, path: &Path) -> bool {
        matches!(self.around(path), Some((_, Access::HiddenFolder | Access::HiddenFile)))
    }

    /// The region that a path lies in, and where that begins.
    pub fn around(&self, path: &Path) -> Option<(&Path, &Access)> {
        self.at.around(path)
    }
}
