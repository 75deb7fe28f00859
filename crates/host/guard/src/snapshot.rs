//! What the watched files hold at one moment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, ResolveFlags};
use rustix::fs::{openat, openat2, readlinkat, statat};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

/// Past these, a file or folder is [`Body::Opaque`].
const MAX_BYTES: u64 = 16 << 20;
const MAX_ENTRIES: usize = 100_000;
const MAX_DEPTH: usize = 32;

/// Ends the name of a git folder that had to be set aside where it was. No program looks for it.
pub(crate) const SET_ASIDE: &str = ".set-aside";
/// Ends the name of settings that were held back.
pub(crate) const HELD: &str = ".pari-held";

/// The watched paths that exist, relative to their root. A folder comes before what it holds.
pub(crate) type Snapshot = BTreeMap<OsString, Item>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Item {
    pub(crate) role: Role,
    pub(crate) link: Option<Link>,
    /// What is there, or what the symlink leads to.
    pub(crate) body: Body,
}

/// What a path means to the program that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    /// A folder on the way to others.
    Passage,
    Hook,
    GitConfig,
    CommonDir,
    RebaseTodo,
    /// A work tree's `.git`.
    Pointer,
    /// An agent's settings file.
    Settings,
    /// A script, or a folder of them.
    Code,
    /// A folder too large to read around every line. Once it exists, a mount protects it.
    Library,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) target: OsString,
    pub(crate) leaves_root: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Body {
    /// Behind a symlink that dangles or is not followed.
    Nothing,
    Folder,
    File {
        content: Vec<u8>,
        mode: u32,
    },
    /// Anything that cannot be read, known by its inode, size and time of last change.
    Opaque([i64; 4]),
}

impl Item {
    pub(crate) fn content(&self) -> Option<&[u8]> {
        match &self.body {
            Body::File { content, .. } => Some(content),
            _ => None,
        }
    }

    pub(crate) fn is_plain_folder(&self) -> bool {
        self.link.is_none() && self.body == Body::Folder
    }
}

/// An open folder, and its path from the root.
pub(crate) struct Folder {
    pub(crate) file: File,
    pub(crate) path: OsString,
}

impl Folder {
    pub(crate) fn has(&self, name: &str) -> bool {
        statat(&self.file, name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
    }
}

/// Takes a snapshot. It goes from one open folder to the next, so that a symlink which is swapped in
/// meanwhile cannot pass off another file as a watched one.
pub(crate) struct Scanner<'a> {
    root: BorrowedFd<'a>,
    follows_links: bool,
    bytes_left: u64,
    entries_left: usize,
    pub(crate) snapshot: Snapshot,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(root: &'a Folder, follows_links: bool) -> Self {
        Self {
            root: root.file.as_fd(),
            follows_links,
            bytes_left: MAX_BYTES,
            entries_left: MAX_ENTRIES,
            snapshot: Snapshot::new(),
        }
    }

    /// Records `name`, and returns it if it is a folder.
    pub(crate) fn visit(
        &mut self,
        parent: &Folder,
        name: impl AsRef<OsStr>,
        role: Role,
    ) -> Option<Folder> {
        let name = name.as_ref();
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let open = |more| openat(&parent.file, name, flags | more, Mode::empty()).map(File::from);
        let mut opened = open(OFlags::NOFOLLOW);
        if matches!(opened, Err(Errno::NOENT)) {
            return None;
        }
        let path = Path::new(&parent.path).join(name).into_os_string();
        let mut link = None;
        if matches!(opened, Err(Errno::LOOP)) {
            link = Some(self.link(parent, name, &path));
            opened = if self.follows_links { open(OFlags::empty()) } else { Err(Errno::NOENT) };
        }
        let (body, file) = match opened {
            Err(Errno::NOENT) => (Body::Nothing, None),
            opened => (opened.ok().and_then(|file| self.read(file)))
                .unwrap_or_else(|| (opaque(&parent.file, name), None)),
        };
        self.snapshot.insert(path.clone(), Item { role, link, body });
        file.map(|file| Folder { file, path })
    }

    /// Records `name` and everything below it that `keeps` accepts.
    pub(crate) fn tree(
        &mut self,
        parent: &Folder,
        name: &OsStr,
        role: Role,
        keeps: fn(&[u8]) -> bool,
    ) {
        let Some(folder) = self.visit(parent, name, role) else { return };
        for (name, _) in self.list(&folder) {
            if keeps(name.as_bytes()) {
                self.tree(&folder, &name, role, keeps);
            }
        }
    }

    /// The names in a folder, less what was set aside there.
    pub(crate) fn list(&mut self, folder: &Folder) -> Vec<(OsString, FileType)> {
        let mut names = self.list_all(folder);
        names.retain(|(name, kind)| {
            let ends_with = |suffix: &str| name.as_bytes().ends_with(suffix.as_bytes());
            // A client would still look into a folder of such a name.
            !(ends_with(SET_ASIDE) || (ends_with(HELD) && !kind.is_dir()))
        });
        names
    }

    /// The names in a folder, in order. One that cannot be listed in full becomes opaque.
    pub(crate) fn list_all(&mut self, folder: &Folder) -> Vec<(OsString, FileType)> {
        self.entries(folder).unwrap_or_else(|| {
            if let Some(item) = self.snapshot.get_mut(&folder.path) {
                item.body = opaque(&folder.file, ".".as_ref());
            }
            Vec::new()
        })
    }

    fn entries(&mut self, folder: &Folder) -> Option<Vec<(OsString, FileType)>> {
        if Path::new(&folder.path).components().count() >= MAX_DEPTH {
            return None;
        }
        let mut entries = Vec::new();
        for entry in Dir::read_from(&folder.file).ok()? {
            let entry = entry.ok()?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            self.entries_left = self.entries_left.checked_sub(1)?;
            if name != "." && name != ".." {
                entries.push((name.to_owned(), entry.file_type()));
            }
        }
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        Some(entries)
    }

    fn read(&mut self, file: File) -> Option<(Body, Option<File>)> {
        let metadata = file.metadata().ok()?;
        if metadata.is_dir() {
            return Some((Body::Folder, Some(file)));
        }
        if !metadata.is_file() || metadata.len() > pari_git::MAX_FILE {
            return None;
        }
        self.bytes_left = self.bytes_left.checked_sub(metadata.len())?;
        let content = pari_git::read_bounded((file, metadata.len())).ok()?;
        Some((Body::File { content, mode: metadata.mode() & 0o777 }, None))
    }

    fn link(&self, parent: &Folder, name: &OsStr, path: &OsStr) -> Link {
        let target = readlinkat(&parent.file, name, Vec::new()).unwrap_or_default();
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let beneath = || openat2(self.root, path, flags, Mode::empty(), ResolveFlags::BENEATH);
        // The kernel gives up on `..` while anything on the machine is being mounted or renamed.
        let mut answers = std::iter::repeat_with(|| beneath().err()).take(16);
        let answer = answers.find(|answer| *answer != Some(Errno::AGAIN));
        let leaves_root = self.follows_links && !matches!(answer, Some(None | Some(Errno::NOENT)));
        Link { target: OsString::from_vec(target.into_bytes()), leaves_root }
    }
}

fn opaque(folder: &File, name: &OsStr) -> Body {
    let stat = statat(folder, name, AtFlags::empty());
    Body::Opaque(stat.map_or([0; 4], |stat| {
        [stat.st_ino as i64, stat.st_size, stat.st_ctime, stat.st_ctime_nsec as i64]
    }))
}

/// Whether `path` is a symlink, or is reached through one.
pub(crate) fn is_linked(path: &Path, snapshot: &Snapshot) -> bool {
    path.ancestors()
        .any(|above| snapshot.get(above.as_os_str()).is_some_and(|it| it.link.is_some()))
}
