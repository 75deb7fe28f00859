//! Which files git tracks.

use std::io::{self, BufRead, BufReader, Read};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use rustix::fs::{CWD, OFlags};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::{Repository, View, open_regular};

/// Past these, an index is not one that git wrote.
const MAX_INDEX: u64 = 1 << 30;
const MAX_NAME: usize = 1 << 16;

/// An entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const EXTENDED: u8 = 0x40;
const INTENT_TO_ADD: u8 = 0x20;

/// If the index holds the content of `path`: when the file had last changed as git added it.
/// The path is absolute, or relative to the work tree.
///
/// Doubt reads as untracked: an unreadable index, an entry in the shared half of a split one or
/// below a sparse folder, and a file that `git add -N` only announced.
pub fn tracked(repository: &Repository, path: &Utf8Path, view: View<'_>) -> Option<SystemTime> {
    Some(search(repository, path, view).ok()??.modified)
}

/// Whether the index holds this very `content` for `path`. Doubt reads as for [`tracked`].
pub fn is_staged(repository: &Repository, path: &Utf8Path, content: &[u8], view: View<'_>) -> bool {
    let Ok(Some(Entry { hash, .. })) = search(repository, path, view) else { return false };
    let blob = [format!("blob {}\0", content.len()).as_bytes(), content].concat();
    hash == Sha1::digest(&blob)[..] || hash == Sha256::digest(&blob)[..]
}

struct Entry {
    modified: SystemTime,
    hash: Vec<u8>,
}

fn search(repository: &Repository, path: &Utf8Path, view: View<'_>) -> io::Result<Option<Entry>> {
    let root = repository.work_tree.as_deref().unwrap_or(&repository.git_dir);
    let name = path.strip_prefix(root).unwrap_or(path).as_str().as_bytes();
    let path = view(&repository.git_dir.join("index"));
    let (file, _) = open_regular(CWD, path.as_str(), OFlags::empty())?;
    let mut input = BufReader::new(file.take(MAX_INDEX));
    let [b'D', b'I', b'R', b'C', 0, 0, 0, version @ 2..=4] = bytes(&mut input)? else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let count = u32::from_be_bytes(bytes(&mut input)?);
    let hash_bytes = match repository.own_setting("extensions.objectformat", view).as_deref() {
        Some("sha256") => 32,
        _ => 20,
    };
    let mut index = Index { input, version, hash: vec![0; hash_bytes], name: Vec::new() };
    for _ in 0..count {
        let modified = index.advance()?;
        // Entries are sorted, and the files asked about mostly start with a dot.
        if index.name.as_slice() >= name {
            let modified = modified.filter(|_| index.name == name);
            return Ok(modified.map(|modified| Entry { modified, hash: index.hash }));
        }
    }
    Ok(None)
}

struct Index<R> {
    input: R,
    version: u8,
    hash: Vec<u8>,
    name: Vec<u8>,
}

impl<R: BufRead> Index<R> {
    /// Moves to the next entry, and gives its file's time if it has content.
    fn advance(&mut self) -> io::Result<Option<SystemTime>> {
        let mut length = STAT_BYTES + self.hash.len();
        self.skip(8)?;
        let seconds = u32::from_be_bytes(bytes(&mut self.input)?);
        let nanoseconds = u32::from_be_bytes(bytes(&mut self.input)?);
        self.skip(STAT_BYTES - 16)?;
        self.input.read_exact(&mut self.hash)?;
        let [flags, _] = bytes(&mut self.input)?;
        let [more_flags, _] = if flags & EXTENDED == 0 { [0, 0] } else { bytes(&mut self.input)? };
        length += if flags & EXTENDED == 0 { 2 } else { 4 };

        // Version 4 gives a name as what to cut from the one before it, and what to add.
        let kept = match self.version {
            4 => self.number().map(|cut| self.name.len().checked_sub(cut))?,
            _ => Some(0),
        };
        self.name.truncate(kept.ok_or(io::ErrorKind::InvalidData)?);
        let room = MAX_NAME.saturating_sub(self.name.len());
        length += self.input.by_ref().take(room as u64).read_until(0, &mut self.name)?;
        if self.name.pop() != Some(0) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        if self.version < 4 {
            self.skip(length.next_multiple_of(8) - length)?;
        }
        let modified = SystemTime::UNIX_EPOCH + Duration::new(seconds.into(), nanoseconds);
        Ok((more_flags & INTENT_TO_ADD == 0).then_some(modified))
    }

    fn skip(&mut self, count: usize) -> io::Result<()> {
        self.input.read_exact(&mut [0; STAT_BYTES][..count])
    }

    /// git's variable-length number: seven bits a byte, and one more for each further byte.
    fn number(&mut self) -> io::Result<usize> {
        let mut number = 0;
        while number <= MAX_NAME {
            let [byte] = bytes(&mut self.input)?;
            number += usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Ok(number);
            }
            number = (number + 1) << 7;
        }
        Err(io::ErrorKind::InvalidData.into())
    }
}

fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
