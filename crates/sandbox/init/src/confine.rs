//! Landlock, the layer behind the mounts.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use landlock::{
    ABI, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    Scope, make_bitflags,
};
use pari_os::KernelSupport;
use rustix::fs::{CWD, FileType, Mode, OFlags, fcntl_getfl, fstat, openat};

use crate::message::LandlockRules;

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile});

/// Keeps this process, and all that it starts, from every socket that was made outside, but for
/// `granted`. One domain for the whole sandbox lets its commands reach each other's sockets.
pub(crate) fn close_host_sockets(granted: &[OsString]) -> io::Result<()> {
    if !KernelSupport::current().landlock_abstract_sockets {
        return Ok(());
    }
    // Any domain refuses moves between folders unless it says otherwise.
    let ruleset = Ruleset::default().handle_access(AccessFs::Refer | AccessFs::ResolveUnix);
    let mut rules =
        Rules::new(ruleset.and_then(|ruleset| ruleset.scope(Scope::AbstractUnixSocket)))?;
    rules.allow_path("/", AccessFs::Refer.into())?;
    for socket in granted {
        rules.allow_path(socket, AccessFs::ResolveUnix.into())?;
    }
    rules.enforce()
}

/// Holds this thread, and all that it starts, to `bounds`. Its own Landlock domain also keeps a
/// command from inspecting any other.
pub(crate) fn confine(bounds: &LandlockRules, streams: &[OwnedFd]) -> io::Result<()> {
    if !KernelSupport::current().landlock_files {
        return Ok(());
    }
    let mut rules = Rules::new(Ruleset::default().handle_access(read_and_write()))?;
    rules.allow_path("/", READ)?;
    for path in &bounds.writable {
        rules.allow_path(path, read_and_write())?;
    }
    // `> /dev/stdout` opens the caller's file anew, wherever it is.
    for stream in streams {
        if FileType::from_raw_mode(fstat(stream)?.st_mode) != FileType::Directory {
            let reads_only = fcntl_getfl(stream)? & OFlags::RWMODE == OFlags::RDONLY;
            let access = if reads_only { READ } else { AccessFs::WriteFile | AccessFs::Truncate };
            // A pipe or a socket takes no rule, and needs none.
            let _ = rules.allow(stream.as_fd(), access);
        }
    }
    rules.enforce()
}

fn read_and_write() -> BitFlags<AccessFs> {
    READ | AccessFs::from_write(ABI::V3)
}

/// A ruleset in the making. Rights that the kernel does not know are left to the mounts.
struct Rules(RulesetCreated);

impl Rules {
    fn new(ruleset: Result<Ruleset, landlock::RulesetError>) -> io::Result<Self> {
        ruleset.and_then(Ruleset::create).map(Self).map_err(io::Error::other)
    }

    fn allow(&mut self, file: BorrowedFd<'_>, access: BitFlags<AccessFs>) -> io::Result<()> {
        (&mut self.0).add_rule(PathBeneath::new(file, access)).map(drop).map_err(io::Error::other)
    }

    /// What cannot be opened gets no rule, and so stays closed.
    fn allow_path(&mut self, path: impl AsRef<Path>, access: BitFlags<AccessFs>) -> io::Result<()> {
        open(CWD, path.as_ref()).map_or(Ok(()), |file| self.allow(file.as_fd(), access))
    }

    fn enforce(self) -> io::Result<()> {
        match self.0.restrict_self().map_err(io::Error::other)?.ruleset {
            landlock::RulesetStatus::NotEnforced => {
                Err(io::Error::other("Landlock was not enforced"))
            }
            _ => Ok(()),
        }
    }
}

fn open(folder: impl AsFd, path: impl rustix::path::Arg) -> io::Result<OwnedFd> {
    Ok(openat(folder, path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?)
}
