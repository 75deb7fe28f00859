//! What can be at a path.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

/// The name of some content. For content that was read it is git's blob id, so that the store and
/// the project's repository can stand in for each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ContentId(pub(crate) [u8; 20]);

impl ContentId {
    pub(crate) fn of(content: &[u8]) -> Self {
        Self::finish(Self::hasher(content.len() as u64).chain_update(content))
    }

    /// A hasher that is ready for content of this size.
    pub(crate) fn hasher(size: u64) -> Sha1 {
        Sha1::new_with_prefix(format!("blob {size}\0"))
    }

    pub(crate) fn finish(hasher: Sha1) -> Self {
        Self(hasher.finalize().into())
    }

    /// The name of a file that is not read. It lasts through a rename, but not through a write.
    pub(crate) fn of_inode(status: &Stat) -> Self {
        let Stat { st_ino, st_size, st_mtime, st_mtime_nsec, .. } = status;
        let text = format!("inode {st_ino} {st_size} {st_mtime} {st_mtime_nsec}");
        Self::finish(Sha1::new_with_prefix(text))
    }

    /// The name of one of git's object files. git never rewrites one, but does refresh its mtime.
    pub(crate) fn of_object_file(status: &Stat, name: &[u8]) -> Self {
        let text = format!("object {} {} ", status.st_ino, status.st_size);
        Self::finish(Sha1::new_with_prefix(text).chain_update(name))
    }

    pub(crate) fn parse(hex: &[u8]) -> Option<Self> {
        let mut bytes = [0; 20];
        if hex.len() != 2 * bytes.len() {
            return None;
        }
        for (byte, digits) in bytes.iter_mut().zip(hex.chunks(2)) {
            *byte = u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        }
        Some(Self(bytes))
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How a file's content was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Keep {
    /// The repository's index lists it, so git has the object.
    Git,
    /// The store has a copy.
    Copy,
    /// The store holds the inode itself. That survives deletion, but not a write in place.
    Inode,
    /// The same for one of git's object files, which are never written in place.
    ObjectFile,
    /// It could not be kept.
    Lost,
}

/// One version of a file's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub(crate) id: ContentId,
    /// In bytes.
    pub size: u64,
    pub(crate) keep: Keep,
}

/// What is recorded of the entries in a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Coverage {
    /// Everything.
    Whole,
    /// A git folder: everything but lock files.
    Git,
    /// git's object database, whose files are kept by inode.
    Objects,
    /// Only folders and notable paths, because a tool rebuilds the rest. Changes are recorded only
    /// for the notable files whose content is kept.
    Names,
}

/// An entry of a folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Node {
    /// A regular file.
    File {
        /// Its permission bits.
        mode: u16,
        /// What it holds.
        content: Content,
    },
    /// A symlink, with its target.
    Symlink(#[serde(with = "pari_os::path_bytes")] PathBuf),
    /// A folder.
    Folder {
        /// Its permission bits.
        mode: u16,
        /// What is recorded of its entries.
        coverage: Coverage,
        /// Whether it could be listed.
        is_listed: bool,
    },
    /// A FIFO, socket or device, or a notable file whose content is not kept. It is never restored.
    Other,
}

impl Node {
    /// Whether it is a folder that its owner cannot enter, or that could not be listed.
    pub(crate) fn is_locked(&self) -> bool {
        matches!(self, Self::Folder { mode, is_listed, .. } if mode & 0o100 == 0 || !is_listed)
    }

    /// Whether this is a folder.
    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// Whether this is a folder that a tool rebuilds, whose content is left out.
    pub fn is_rebuilt(&self) -> bool {
        matches!(self, Self::Folder { coverage: Coverage::Names, .. })
    }

    /// A regular file's content.
    pub fn content(&self) -> Option<Content> {
        match self {
            Self::File { content, .. } => Some(*content),
            _ => None,
        }
    }

    /// Whether the two look alike on disk, however they are kept. `None` is a missing entry.
    pub fn same(one: Option<&Self>, other: Option<&Self>) -> bool {
        match (one, other) {
            (Some(Self::File { mode, content }), Some(Self::File { mode: m, content: c })) => {
                mode == m && content.id == c.id
            }
            (Some(Self::Folder { mode, .. }), Some(Self::Folder { mode: m, .. })) => mode == m,
            _ => one == other,
        }
    }
}

/// A digest of the part of a file's status that every write changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Stamp(u64);

impl Stamp {
    /// Matches no file, which is therefore read again.
    pub(crate) const UNKNOWN: Self = Self(0);

    /// From ctime and mtime in seconds and nanoseconds, inode and size, as git's index has them.
    pub(crate) fn of_fields(fields: [u32; 6]) -> Self {
        let mut hasher = DefaultHasher::new();
        fields.hash(&mut hasher);
        Self(hasher.finish() | 1)
    }

    pub(crate) fn of_file(status: &Stat) -> Self {
        Self::of_fields([
            status.st_ctime as u32,
            status.st_ctime_nsec as u32,
            status.st_mtime as u32,
            status.st_mtime_nsec as u32,
            status.st_ino as u32,
            status.st_size as u32,
        ])
    }

    /// Changes when a folder is replaced, or its mode or owner changes, but not with its entries.
    pub(crate) fn of_folder(status: &Stat) -> Self {
        Self::of_fields([status.st_ino as u32, status.st_mode, status.st_uid, 0, 0, 0])
    }

    /// The stamp to remember. A second write within one tick of the file system's clock would
    /// leave the status as it is, so a file that has only just changed gets none.
    pub(crate) fn once_settled(status: &Stat) -> Self {
        let tick = Duration::from_millis(if status.st_ctime_nsec == 0 { 2000 } else { 20 });
        let changed = Duration::new(status.st_ctime as u64, status.st_ctime_nsec as u32);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        if now.abs_diff(changed) > tick { Self::of_file(status) } else { Self::UNKNOWN }
    }
}

/// A node, and the status that it was read with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) node: Node,
    pub(crate) stamp: Stamp,
}
