//! Carrying out an undo's tasks.
//!
//! Every path is opened through no symlink, and every file is replaced in one step. What is about
//! to be replaced is looked at once more, so the store has it. Removals come last, and are skipped
//! after a failure. So an undo that is killed or meets a full disk loses nothing, and can be run again.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pari_os::{AtomicWrite, CWD, Ownership, create_folders, descriptor_path, open_no_symlinks};
use rustix::fs::{
    AtFlags, Gid, Mode, OFlags, Uid, chownat, fstat, linkat, mkdirat, renameat, symlinkat, unlinkat,
};
use rustix::io::Errno;

use crate::judge::{Task, Verdict};
use crate::node::{Content, Node};
use crate::report::Reason;
use crate::retrieve::Retriever;
use crate::scan::scanner::Scanner;
use crate::store::contents::Source;

/// The name that a symlink or hard link has until it is renamed into place.
const DRAFT: &str = ".pari-draft";
const OWNER_RIGHTS: u32 = 0o700;

pub(crate) struct Restorer<'a> {
    scanner: &'a mut Scanner,
    retriever: &'a Retriever,
    force: bool,
    /// The store's folder, in which drafts get their temporary name.
    staging: OwnedFd,
    /// The modes that folders get at the end. Until then their owner can write them.
    final_modes: Vec<(PathBuf, u32)>,
}

impl<'a> Restorer<'a> {
    pub(crate) fn new(
        scanner: &'a mut Scanner,
        retriever: &'a Retriever,
        force: bool,
    ) -> io::Result<Self> {
        let staging = pari_os::open_folder(CWD, &scanner.options.store)?;
        Ok(Self { scanner, retriever, force, staging, final_modes: Vec::new() })
    }

    /// `tasks` are sorted by path. The verdict of each that cannot be carried out is changed.
    pub(crate) fn run(mut self, tasks: &mut [Task]) {
        // A folder that gives way to a file has to be emptied first.
        let swaps = tasks.iter().filter(|task| task.removes_folder() && task.target.is_some());
        let swaps: Vec<_> = swaps.map(|task| task.path.clone()).collect();
        let is_in_the_way = |task: &Task| swaps.iter().any(|swap| task.path.starts_with(swap));

        for task in
            tasks.iter_mut().filter(|task| task.current.as_ref().is_some_and(Node::is_folder))
        {
            self.attempt(task, |this, task| this.open_for_writing(&task.path).map(drop));
        }
        for task in
            tasks.iter_mut().rev().filter(|task| task.target.is_none() && is_in_the_way(task))
        {
            self.attempt(task, Self::remove);
        }
        for task in tasks.iter_mut().filter(|task| task.target.is_some()) {
            self.attempt(task, Self::put);
        }
        let failure = tasks
            .iter()
            .map(|task| &task.verdict)
            .find(|it| matches!(it, Verdict::Leave(Reason::Failed(_))));
        let failure = failure.cloned();
        for task in
            tasks.iter_mut().rev().filter(|task| task.target.is_none() && !is_in_the_way(task))
        {
            match &failure {
                Some(failure) if task.verdict == Verdict::Apply => task.verdict = failure.clone(),
                _ => self.attempt(task, Self::remove),
            }
        }

        // The sort is stable, so a folder's earlier mode is set after the one that it had just now.
        self.final_modes.sort_by(|one, other| other.0.cmp(&one.0));
        for (folder, mode) in &self.final_modes {
            let flags = OFlags::PATH | OFlags::DIRECTORY;
            if let Ok(folder) = open_no_symlinks(CWD, folder, flags) {
                let _ = set_mode(folder, *mode);
            }
        }
    }

    fn attempt(
        &mut self,
        task: &mut Task,
        work: impl FnOnce(&mut Self, &Task) -> Result<(), Reason>,
    ) {
        if task.verdict == Verdict::Apply
            && let Err(reason) = work(self, task)
        {
            log::debug!("undo: left {}: {reason}", task.path.display());
            task.verdict = Verdict::Leave(reason);
        }
    }

    fn remove(&mut self, task: &Task) -> Result<(), Reason> {
        let (folder, name) = self.prepare(task)?;
        let flags = if task.removes_folder() { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        match unlinkat(folder, name, flags) {
            Ok(()) | Err(Errno::NOENT) => Ok(()),
            Err(Errno::NOTEMPTY) => Err(Reason::NotEmpty),
            Err(errno) => Err(failed(errno)),
        }
    }

    fn put(&mut self, task: &Task) -> Result<(), Reason> {
        let was_folder = task.current.as_ref().is_some_and(Node::is_folder);
        let is_folder = task.target.as_ref().is_some_and(Node::is_folder);
        if task.current.is_some() && was_folder != is_folder {
            self.remove(task)?;
        }
        let (folder, name) =
            if was_folder == is_folder { self.prepare(task)? } else { self.parent(task)? };
        match &task.target {
            Some(Node::Folder { mode, .. }) => {
                match mkdirat(&folder, name, Mode::from(OWNER_RIGHTS)) {
                    Ok(()) => inherit_owner(&folder, name),
                    Err(Errno::EXIST) => {}
                    Err(errno) => return Err(failed(errno)),
                }
                let made = open_no_symlinks(&folder, name, OFlags::PATH | OFlags::DIRECTORY);
                set_mode(made.map_err(failed)?, u32::from(*mode) | OWNER_RIGHTS).map_err(failed)?;
                self.final_modes.push((task.path.clone(), u32::from(*mode)));
            }
            Some(Node::Symlink(target)) => {
                replace(&folder, name, || symlinkat(target, &folder, DRAFT)).map_err(failed)?;
                inherit_owner(&folder, name);
            }
            Some(Node::File { mode, content }) => {
                let present = task.current.as_ref().and_then(Node::content);
                if present.is_none_or(|present| present.id != content.id) {
                    self.write(&folder, name, *content, u32::from(*mode))?;
                }
                let file = open_no_symlinks(&folder, name, OFlags::PATH).map_err(failed)?;
                set_mode(file, u32::from(*mode)).map_err(failed)?;
            }
            Some(Node::Other) | None => {}
        }
        Ok(())
    }

    fn write(
        &self,
        folder: &OwnedFd,
        name: &OsStr,
        content: Content,
        mode: u32,
    ) -> Result<(), Reason> {
        let source = self.retriever.open(&self.scanner.contents, content).ok_or(Reason::NotKept)?;
        if let Source::Link(kept) = &source
            && replace(folder, name, || linkat(CWD, kept, folder, DRAFT, AtFlags::empty())).is_ok()
        {
            return Ok(());
        }
        let write = AtomicWrite::new(Ownership::Exactly(mode)).staged_in(self.staging.as_fd());
        let mut draft = write.begin(folder).map_err(failed)?;
        source.copy_to(draft.file()).map_err(failed)?;
        write.commit(draft, folder, name).map_err(failed)?;
        inherit_owner(folder, name);
        Ok(())
    }

    /// Checks that the path is still as it was judged, and that its content will outlast the undo.
    fn prepare<'t>(&mut self, task: &'t Task) -> Result<(OwnedFd, &'t OsStr), Reason> {
        if let Some(current) = task.current.as_ref().filter(|node| !node.is_folder()) {
            self.scanner.refresh(&task.path);
            if !Node::same(self.scanner.tree.node(&task.path), Some(current)) {
                return Err(Reason::ChangedSince);
            }
            let max_size = self.scanner.options.bounds.unwrap_or_default().bytes / 2;
            let secured = current.content().map(|it| self.scanner.contents.secure(it, max_size));
            if matches!(secured, Some(Err(_))) && !self.force {
                return Err(Reason::WouldLose);
            }
        }
        let (folder, name) = self.parent(task)?;
        if task.current.is_none()
            && rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
        {
            return Err(Reason::ChangedSince);
        }
        Ok((folder, name))
    }

    fn parent<'t>(&mut self, task: &'t Task) -> Result<(OwnedFd, &'t OsStr), Reason> {
        let (folder, name) =
            task.path.parent().zip(task.path.file_name()).ok_or(Reason::NotKept)?;
        Ok((self.open_for_writing(folder)?, name))
    }

    /// Opens a folder, making it if it is missing, and lets its owner write it until the end.
    fn open_for_writing(&mut self, path: &Path) -> Result<OwnedFd, Reason> {
        let folder = create_folders(CWD, path, 0o777).map_err(|errno| match errno {
            Errno::LOOP | Errno::NOTDIR => Reason::ChangedSince,
            errno => failed(errno),
        })?;
        let mode = fstat(&folder).map_err(failed)?.st_mode & 0o7777;
        let is_followed = self.scanner.tree.node(path).is_some();
        if mode & OWNER_RIGHTS != OWNER_RIGHTS
            && is_followed
            && set_mode(&folder, mode | OWNER_RIGHTS).is_ok()
        {
            self.final_modes.push((path.into(), mode));
        }
        Ok(folder)
    }
}

/// Has `make` create [`DRAFT`] in `folder`, and renames that to `name`.
fn replace(
    folder: &OwnedFd,
    name: &OsStr,
    make: impl FnOnce() -> Result<(), Errno>,
) -> Result<(), Errno> {
    let _ = unlinkat(folder, DRAFT, AtFlags::empty());
    let result = make().and_then(|()| renameat(folder, DRAFT, folder, name));
    let _ = unlinkat(folder, DRAFT, AtFlags::empty());
    result
}

/// `fchmod` takes no `O_PATH` descriptor.
fn set_mode(file: impl AsFd, mode: u32) -> io::Result<()> {
    if fstat(&file)?.st_mode & 0o7777 == mode {
        return Ok(());
    }
    std::fs::set_permissions(descriptor_path(&file), Permissions::from_mode(mode))
}

/// What root restores in a user's folder stays that user's.
fn inherit_owner(folder: &OwnedFd, name: &OsStr) {
    if rustix::process::geteuid().is_root()
        && let Ok(status) = fstat(folder)
        && status.st_uid != 0
    {
        let owner = Some(Uid::from_raw(status.st_uid));
        let group = Some(Gid::from_raw(status.st_gid));
        let _ = chownat(folder, name, owner, group, AtFlags::SYMLINK_NOFOLLOW);
    }
}

fn failed(error: impl Into<io::Error>) -> Reason {
    Reason::Failed(error.into().to_string())
}
