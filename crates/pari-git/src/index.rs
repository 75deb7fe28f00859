//! Which files git tracks.

use std::io::{self, BufRead, BufReader, Read};

use camino::Utf8Path;
use rustix::fs::{CWD, OFlags};

use crate::{Repository, View, open_regular};

/// Past these, an index is not one that git wrote.
const MAX_INDEX: u64 = 1 << 30;
const MAX_NAME: usize = 1 << 16;

/// An entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const EXTENDED: u8 = 0x40;
const INTENT_TO_ADD: u8 = 0x20;

/// For each path, absolute or relative to the work tree, whether the index holds its content.
///
/// Doubt reads as untracked: an unreadable index, an entry in the shared half of a split one or
/// below a sparse folder, and a file that `git add -N` only announced.
pub fn tracked(
    repository: &Repository,
    paths: &[impl AsRef<Utf8Path>],
    view: View<'_>,
) -> Vec<bool> {
    let root = repository.work_tree.as_deref().unwrap_or(&repository.git_dir);
    let names: Vec<&[u8]> = (paths.iter().map(AsRef::as_ref))
        .map(|path| path.strip_prefix(root).unwrap_or(path).as_str().as_bytes())
        .collect();
    search(repository, &names, view).unwrap_or_else(|_| vec![false; names.len()])
}

fn search(repository: &Repository, names: &[&[u8]], view: View<'_>) -> io::Result<Vec<bool>> {
    let mut found = vec![false; names.len()];
    let Some(&last) = names.iter().max() else { return Ok(found) };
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
    let mut index = Index { input, version, hash_bytes, name: Vec::new() };
    for _ in 0..count {
        let has_content = index.advance()?;
        // Entries are sorted, and the files asked about mostly start with a dot.
        if index.name.as_slice() > last {
            break;
        }
        for (found, name) in found.iter_mut().zip(names) {
            *found |= has_content && *name == index.name;
        }
    }
    Ok(found)
}

struct Index<R> {
    input: R,
    version: u8,
    hash_bytes: usize,
    name: Vec<u8>,
}

impl<R: BufRead> Index<R> {
    /// Moves to the next entry, and says whether it has content.
    fn advance(&mut self) -> io::Result<bool> {
        let mut length = STAT_BYTES + self.hash_bytes;
        self.skip(length)?;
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
        Ok(more_flags & INTENT_TO_ADD == 0)
    }

    fn skip(&mut self, count: usize) -> io::Result<()> {
        self.input.read_exact(&mut [0; STAT_BYTES + 32][..count])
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
