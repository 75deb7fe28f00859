//! Landlock, the layer behind the mounts.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use landlock::{
    ABI, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    Scope, make_bitflags,
};
use pari_os::KernelSupport;
use rustix::fs::{CWD, FileType, Mode, OFlags, RawDir, fcntl_getfl, fstat, openat};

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
    granted.iter().try_for_each(|socket| rules.allow_path(socket, AccessFs::ResolveUnix.into()))?;
    rules.enforce()
}

/// Holds this thread, and all that it starts, to `bounds`. Its own Landlock domain also keeps a
/// command from inspecting any other.
pub(crate) fn confine(
    draft: Option<Draft>,
    bounds: &LandlockRules,
    streams: &[OwnedFd],
) -> io::Result<()> {
    let draft = draft.filter(|draft| draft.holds_for(&bounds.hidden));
    match draft.map_or_else(|| Draft::new(&bounds.hidden), |draft| Ok(Some(draft)))? {
        Some(draft) => file_rules(draft.rules, bounds, streams)?.enforce(),
        None => Ok(()),
    }
}

/// Each name in a folder that is not a link's, with its inode.
type Listing = BTreeMap<Vec<u8>, u64>;

/// The rules that let all but the hidden paths be read. They are most of a command's rules, and can
/// be made before it comes.
pub(crate) struct Draft {
    rules: Rules,
    hidden: Vec<OsString>,
    /// The folders whose entries have a rule each.
    listed: Vec<(OwnedFd, Option<Listing>)>,
}

impl Draft {
    /// `None` where Landlock is of no use.
    pub(crate) fn new(hidden: &[OsString]) -> io::Result<Option<Self>> {
        if !KernelSupport::current().landlock_files {
            return Ok(None);
        }
        let rules = Rules::new(Ruleset::default().handle_access(read_and_write()))?;
        let mut draft = Self { rules, hidden: hidden.to_vec(), listed: Vec::new() };
        let hidden: Vec<&[u8]> = hidden.iter().map(|path| path.as_bytes()).collect();
        draft.allow_all_but(open(CWD, "/")?, &hidden)?;
        Ok(Some(draft))
    }

    /// Whether one that was made now would be the same. A rule follows its file through a rename.
    fn holds_for(&self, hidden: &[OsString]) -> bool {
        self.hidden == hidden && self.listed.iter().all(|(folder, then)| list(folder) == *then)
    }

    /// Landlock only allows, so hiding a path means allowing each of its neighbours. The `hidden`
    /// paths are relative to `folder`, with a slash before each name.
    fn allow_all_but(&mut self, folder: OwnedFd, hidden: &[&[u8]]) -> io::Result<()> {
        if hidden.is_empty() {
            return self.rules.allow(folder.as_fd(), READ);
        }
        let listing = list(&folder);
        let names: BTreeSet<&[u8]> = match &listing {
            Some(listing) => listing.keys().map(Vec::as_slice).collect(),
            // In a folder that cannot be listed, only the way to the hidden paths is known.
            None => hidden.iter().flat_map(|path| path.split(|&it| it == b'/').nth(1)).collect(),
        };
        for name in names {
            let rests = hidden.iter().filter_map(|path| path.get(1..)?.strip_prefix(name));
            let below: Vec<_> = rests.filter(|rest| matches!(rest, [] | [b'/', ..])).collect();
            if below.iter().all(|rest| !rest.is_empty())
                && let Ok(entry) = open(&folder, name)
            {
                self.allow_all_but(entry, &below)?;
            }
        }
        self.listed.push((folder, listing));
        Ok(())
    }
}

fn read_and_write() -> BitFlags<AccessFs> {
    READ | AccessFs::from_write(ABI::V3)
}

fn file_rules(mut rules: Rules, bounds: &LandlockRules, streams: &[OwnedFd]) -> io::Result<Rules> {
    bounds.shown.iter().try_for_each(|path| rules.allow_path(path, READ))?;
    bounds.writable.iter().try_for_each(|path| rules.allow_path(path, read_and_write()))?;

    // A stand-in has no name of its own, which tells it from a real file that has taken its place.
    for file in bounds.stand_ins.iter().filter_map(|path| open(CWD, path).ok()) {
        if fstat(&file)?.st_nlink == 0 {
            rules.allow(file.as_fd(), READ)?;
        }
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
    Ok(rules)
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

fn list(folder: &OwnedFd) -> Option<Listing> {
    let folder = openat(folder, ".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let (mut listing, mut buffer) = (Listing::new(), [MaybeUninit::uninit(); 4096]);
    let mut entries = RawDir::new(folder, &mut buffer);
    while let Some(entry) = entries.next().transpose().ok()? {
        let name = entry.file_name().to_bytes();
        if entry.file_type() != FileType::Symlink && name != b"." && name != b".." {
            listing.insert(name.to_vec(), entry.ino());
        }
    }
    Some(listing)
}

fn open(folder: impl AsFd, path: impl rustix::path::Arg) -> io::Result<OwnedFd> {
    Ok(openat(folder, path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?)
}
