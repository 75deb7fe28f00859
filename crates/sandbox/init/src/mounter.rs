//! The mounter: a short-lived process that makes a new sandbox's mounts, or changes a running one's.
//!
//! Nothing inside a sandbox has a capability. The user who created its user namespace has all of
//! them there after `setns`, so the supervisor starts this process outside. It builds each new
//! mount in a private copy of the host's mount namespace, with all the mounts below it, and attaches
//! the finished tree in one step. Running commands never see a folder without its masks.

use std::ffi::{CString, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use pari_os::{CWD, create_folders, inner_path, open_no_symlinks};
use pari_sys::mount;
use rustix::fs::{
    AtFlags, FileType, Mode, OFlags, chmodat, fstat, lstat, mkdirat, openat, stat, symlinkat,
    unlinkat,
};
use rustix::fs::{StatVfsMountFlags, fstatvfs};
use rustix::io::Errno;
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use serde::{Deserialize, Serialize};

use crate::channel::Channel;
use crate::layout::{BINARY, INIT_CHANNEL};
use crate::masks::is_mounted;
use crate::message::Exit;

/// The argument that makes the binary a mounter.
pub const ROLE: &str = "--mounter";

/// What a mount shows.
#[derive(Debug, Serialize, Deserialize)]
pub enum Source {
    /// The host's file or folder at this path, which is reached through no symlink.
    Host(OsString),
    /// A new file with this content and mode.
    File(Vec<u8>, u32),
    /// A new empty folder with this mode.
    Folder(u32),
    /// No mount, but a symlink with this target. It has to lie in a new folder.
    Symlink(OsString),
}

/// One mount.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mount {
    /// The mount point in the sandbox.
    pub path: OsString,
    /// What it shows.
    pub source: Source,
    /// Whether it can be written.
    pub writable: bool,
    /// Whether the mount point is in a tmpfs of the sandbox's own, and so may be created.
    pub may_create: bool,
    /// Whether the mount point hides nothing, so that an older mount may be removed first.
    pub may_uncover: bool,
}

/// One step. The mounter receives a list of them, with the sandbox's mount namespace, and answers
/// with the index and the error of each that failed.
#[derive(Debug, Serialize, Deserialize)]
pub enum Change {
    /// Attaches a mount together with those below it, which are listed from the top down.
    Attach(Mount, Vec<Mount>),
    /// Attaches a mount, unless another supervisor has been quicker.
    AttachIfUnmounted(Mount),
    /// Removes every mount at a path, even if it is in use.
    Detach(OsString),
    /// Removes every mount at a path, unless it is in use.
    DetachIfUnused(OsString),
    /// Makes or replaces a symlink in a tmpfs of the sandbox's own.
    Symlink {
        /// Where it is.
        path: OsString,
        /// Where it leads.
        target: OsString,
    },
    /// Makes the mount at a path read-only, but not those below it.
    MakeReadOnly(OsString),
}

/// The mounter's answer.
pub type Failures = Vec<(usize, String)>;

pub(crate) fn serve() -> io::Result<Exit> {
    let channel = pari_sys::take_inherited(INIT_CHANNEL).ok_or(io::ErrorKind::NotConnected)?;
    let channel = Channel::from(channel);
    let (changes, mut descriptors) = channel.receive::<Vec<Change>>()?;
    let mut mounter = Mounter::enter(descriptors.pop().ok_or(io::ErrorKind::InvalidInput)?)?;
    let mut failures = Failures::new();
    for (index, change) in changes.iter().enumerate() {
        if let Err(error) = mounter.apply(change) {
            failures.push((index, error.to_string()));
        }
    }
    channel.send(&failures, &[])?;
    Ok(Exit::Code(0))
}

struct Mounter {
    sandbox_namespace: OwnedFd,
    /// A copy of the host's mount namespace that only this process is in.
    own_namespace: OwnedFd,
    /// A tmpfs there, for new files and for assembling trees. Its entries are numbered.
    scratch: OwnedFd,
    entries: usize,
}

impl Mounter {
    fn enter(sandbox_namespace: OwnedFd) -> io::Result<Self> {
        if fstat(&sandbox_namespace)?.st_ino == stat("/proc/self/ns/mnt")?.st_ino {
            return Err(io::Error::other("the sandbox has no mount namespace of its own"));
        }
        let owner = mount::owning_user_namespace(&sandbox_namespace)?;
        match move_into_link_name_space(owner.as_fd(), Some(LinkNameSpaceType::User)) {
            // Root's sandbox may have no user namespace of its own.
            Ok(()) | Err(Errno::INVAL) => {}
            Err(errno) => return Err(errno.into()),
        }
        mount::unshare_mounts()?;
        let own_namespace = File::open("/proc/self/ns/mnt")?.into();
        // The scratch tmpfs covers `/proc`, because that folder always exists and is never a source.
        mount::mount_tmpfs(c"/proc")?;
        let scratch = open_no_symlinks(CWD, "/proc", OFlags::PATH)?;
        Ok(Self { sandbox_namespace, own_namespace, scratch, entries: 0 })
    }

    fn apply(&mut self, change: &Change) -> io::Result<()> {
        match change {
            Change::Attach(top, below) => {
                enter_namespace(&self.own_namespace)?;
                let tree = self.assemble(top, below)?;
                enter_namespace(&self.sandbox_namespace)?;
                // Bubblewrap unlinks the files that it makes, and nothing can be mounted on those.
                if top.may_uncover && lstat(&top.path).is_ok_and(|status| status.st_nlink == 0) {
                    self.detach(&top.path, true)?;
                }
                attach(&tree, CWD, top.path.as_ref(), top.may_create)
            }
            Change::AttachIfUnmounted(file) => {
                enter_namespace(&self.own_namespace)?;
                let tree = self.detached(file, &[])?;
                enter_namespace(&self.sandbox_namespace)?;
                if is_mounted(&file.path, None) {
                    return Ok(());
                }
                attach(&tree, CWD, file.path.as_ref(), false)
            }
            Change::Detach(path) => self.detach(path, true),
            Change::DetachIfUnused(path) => self.detach(path, false),
            Change::Symlink { path, target } => {
                enter_namespace(&self.sandbox_namespace)?;
                replace_symlink(CWD, path.as_ref(), target.as_ref())
            }
            Change::MakeReadOnly(path) => {
                enter_namespace(&self.sandbox_namespace)?;
                mount::make_read_only(open_no_symlinks(CWD, path, OFlags::PATH)?)
            }
        }
    }

    fn detach(&self, path: &OsString, lazy: bool) -> io::Result<()> {
        enter_namespace(&self.sandbox_namespace)?;
        // A mount that has followed a rename is no longer at this path, and a symlink may be.
        if open_no_symlinks(CWD, path, OFlags::PATH).is_err() {
            return Ok(());
        }
        while is_mounted(path, None) {
            mount::unmount(&CString::new(path.as_bytes())?, lazy)?;
        }
        Ok(())
    }

    /// A detached tree of `top` and the mounts `below` it.
    fn assemble(&mut self, top: &Mount, below: &[Mount]) -> io::Result<OwnedFd> {
        let tree = self.detached(top, below)?;
        if below.is_empty() {
            return Ok(tree);
        }
        // Before Linux 6.15, only an attached mount can take further mounts.
        let stage = self.next_entry();
        attach(&tree, &self.scratch, stage.as_ref(), true)?;
        for (index, inner) in below.iter().enumerate() {
            if let Source::Symlink(_) = inner.source {
                continue;
            }
            let relative =
                Path::new(&inner.path).strip_prefix(&top.path).map_err(io::Error::other)?;
            let inner_tree = self.detached(inner, &below[index + 1..])?;
            attach(&inner_tree, &tree, relative, inner.may_create)?;
        }
        mount::clone_tree(&tree)
    }

    /// A detached mount of one source. A new folder gets the mount points and symlinks of
    /// `later` that lie in it, because it may be read-only by the time that they are attached.
    fn detached(&mut self, wanted: &Mount, later: &[Mount]) -> io::Result<OwnedFd> {
        let file = match &wanted.source {
            Source::Host(path) => open_no_symlinks(CWD, path, OFlags::PATH)?,
            Source::File(content, mode) => {
                let name = self.next_entry();
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let mut file = File::from(openat(&self.scratch, &name, flags, Mode::from(*mode))?);
                file.write_all(content)?;
                open_no_symlinks(&self.scratch, &name, OFlags::PATH)?
            }
            Source::Folder(mode) => {
                let name = self.next_entry();
                let folder = create_folders(&self.scratch, &name, 0o700)?;
                for inner in later.iter().filter(|inner| inner.may_create) {
                    let Some(path) = inner_path(inner.path.as_ref(), wanted.path.as_ref()) else {
                        break;
                    };
                    match &inner.source {
                        Source::Symlink(target) => replace_symlink(&folder, path, target.as_ref())?,
                        source => create_mount_point(&folder, path, source.is_folder())?,
                    }
                }
                chmodat(&self.scratch, &name, Mode::from(*mode), AtFlags::empty())?;
                folder
            }
            Source::Symlink(_) => return Err(Errno::INVAL.into()),
        };
        let tree = mount::clone_tree(&file)?;
        mount::restrict_tree(&tree, wanted.writable)?;
        Ok(tree)
    }

    fn next_entry(&mut self) -> String {
        self.entries += 1;
        (self.entries - 1).to_string()
    }
}

impl Source {
    fn is_folder(&self) -> bool {
        match self {
            Self::Host(path) => Path::new(path).is_dir(),
            Self::File(..) | Self::Symlink(_) => false,
            Self::Folder(_) => true,
        }
    }
}

fn enter_namespace(namespace: &OwnedFd) -> io::Result<()> {
    Ok(move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Mount))?)
}

/// Attaches `tree` at `path` below `base`. No symlink is followed on the way.
fn attach(tree: &OwnedFd, base: impl AsFd, path: &Path, may_create: bool) -> io::Result<()> {
    let mut target = open_no_symlinks(&base, path, OFlags::PATH);
    if may_create && matches!(target, Err(Errno::NOENT)) {
        create_mount_point(&base, path, FileType::from_raw_mode(fstat(tree)?.st_mode).is_dir())?;
        target = open_no_symlinks(&base, path, OFlags::PATH);
    }
    mount::attach_tree(tree, target?)
}

fn replace_symlink(base: impl AsFd, path: &Path, target: &Path) -> io::Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::INVAL)?;
    let parent = create_folders(base, parent, 0o755)?;
    match unlinkat(&parent, name, AtFlags::empty()) {
        Ok(()) | Err(Errno::NOENT) => Ok(symlinkat(target, &parent, name)?),
        Err(errno) => Err(errno.into()),
    }
}

fn create_mount_point(base: impl AsFd, path: &Path, is_folder: bool) -> io::Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::INVAL)?;
    let is_among_own_files = Path::new(BINARY).parent() == Some(parent);
    let mut parent = create_folders(base, parent, 0o755)?;
    if is_among_own_files && fstatvfs(&parent)?.f_flag.contains(StatVfsMountFlags::RDONLY) {
        // Without Landlock this tmpfs is mounted read-only. No command sees the writable clone.
        parent = mount::clone_tree(&parent)?;
        mount::make_writable(&parent)?;
    }
    let created = if is_folder {
        mkdirat(&parent, name, Mode::from(0o755))
    } else {
        openat(&parent, name, OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC, Mode::RUSR).map(drop)
    };
    match created {
        Ok(()) | Err(Errno::EXIST) => Ok(()),
        Err(errno) => Err(errno.into()),
    }
}
