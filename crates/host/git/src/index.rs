//! Which files git tracks.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use pari_os::{CWD, Symlinks, open_regular};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::file::View;
use crate::repository::Repository;

const INDEX: &str = "index";

/// Past these, an index is not one that git wrote.
const MAX_INDEX: u64 = 1 << 30;
const MAX_NAME: usize = 1 << 16;

/// An entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const EXTENDED: u8 = 0x40;
const INTENT_TO_ADD: u8 = 0x20;
const SKIP_WORKTREE: u8 = 0x40;

/// The modification time that the index records for `path`, if it holds that file's content.
/// The path is absolute, or relative to the work tree.
///
/// These count as untracked: an unreadable index, an entry in the shared half of a split one or
/// below a sparse folder, and a file that `git add -N` only announced.
pub fn tracked(repository: &Repository, path: &Utf8Path, view: View<'_>) -> Option<SystemTime> {
    Some(find_entry(repository, path, view).ok()??.modified)
}

/// Whether the index holds this very `content` for `path`. The cases in [`tracked`] give false.
pub fn is_staged(repository: &Repository, path: &Utf8Path, content: &[u8], view: View<'_>) -> bool {
    matches!(find_entry(repository, path, view), Ok(Some(staged)) if staged.is(content))
}

/// The files at or below `paths` that git compares with the work tree. It errs towards tracked:
/// the shared half of a split index may add entries that are out of date, and those come first.
pub fn staged_within(
    repository: &Repository,
    paths: &[&Path],
    view: View<'_>,
) -> Vec<(PathBuf, Staged)> {
    let mut found = Vec::new();
    let top = root_of(repository).as_std_path();
    let inner = paths.iter().filter_map(|path| path.strip_prefix(top).ok());
    let wanted: BTreeSet<_> = inner.map(|path| path.as_os_str().as_bytes()).collect();
    // Entries are sorted, and `0` comes just after the slash.
    let past_all = wanted.iter().map(|name| [name, &b"0"[..]].concat()).max().unwrap_or_default();
    let files = view(&repository.git_dir).read_dir_utf8().into_iter().flatten().flatten();
    let files = files.map(|file| file.file_name().to_owned());
    for file in files.filter(|name| name.starts_with("sharedindex.")).chain([INDEX.to_owned()]) {
        let Ok(mut index) = Index::open(repository, &file, view) else { continue };
        while let Ok(Some(entry)) = index.next_entry()
            && index.name < past_all
        {
            let name = &index.name[..];
            let mut ends =
                (1..=name.len()).filter(|&end| matches!(name.get(end), None | Some(b'/')));
            if entry.flags & SKIP_WORKTREE == 0 && ends.any(|end| wanted.contains(&name[..end])) {
                found.push((top.join(OsStr::from_bytes(name)), index.staged(&entry)));
            }
        }
    }
    found
}

/// What the index holds for one file.
pub struct Staged {
    modified: SystemTime,
    hash: Vec<u8>,
}

impl Staged {
    /// Whether that is this very `content`.
    pub fn is(&self, content: &[u8]) -> bool {
        let blob = [format!("blob {}\0", content.len()).as_bytes(), content].concat();
        self.hash == Sha1::digest(&blob)[..] || self.hash == Sha256::digest(&blob)[..]
    }
}

fn root_of(repository: &Repository) -> &Utf8Path {
    repository.work_tree.as_deref().unwrap_or(&repository.git_dir)
}

fn find_entry(
    repository: &Repository,
    path: &Utf8Path,
    view: View<'_>,
) -> io::Result<Option<Staged>> {
    let name = path.strip_prefix(root_of(repository)).unwrap_or(path).as_str().as_bytes();
    let mut index = Index::open(repository, INDEX, view)?;
    while let Some(entry) = index.next_entry()? {
        // Entries are sorted, and the files asked about mostly start with a dot.
        if index.name.as_slice() >= name {
            if index.name == name && entry.flags & INTENT_TO_ADD == 0 {
                return Ok(Some(index.staged(&entry)));
            }
            break;
        }
    }
    Ok(None)
}

/// Reads one entry after another. It keeps the name and the hash of the last.
struct Index {
    input: BufReader<Take<File>>,
    version: u8,
    entries_left: u32,
    hash: Vec<u8>,
    name: Vec<u8>,
}

struct Entry {
    modified: SystemTime,
    flags: u8,
}

impl Index {
    fn open(repository: &Repository, file: &str, view: View<'_>) -> io::Result<Self> {
        let path = view(&repository.git_dir.join(file));
        let (file, _) = open_regular(CWD, path, Symlinks::Follow)?;
        let mut input = BufReader::new(file.take(MAX_INDEX));
        let [b'D', b'I', b'R', b'C', 0, 0, 0, version @ 2..=4] = read_array(&mut input)? else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let entries_left = u32::from_be_bytes(read_array(&mut input)?);
        let hash_bytes = match repository.own_setting("extensions.objectformat", view).as_deref() {
            Some("sha256") => 32,
            _ => 20,
        };
        Ok(Self { input, version, entries_left, hash: vec![0; hash_bytes], name: Vec::new() })
    }

    fn staged(&self, entry: &Entry) -> Staged {
        Staged { modified: entry.modified, hash: self.hash.clone() }
    }

    fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        let Some(left) = self.entries_left.checked_sub(1) else { return Ok(None) };
        self.entries_left = left;
        let mut length = STAT_BYTES + self.hash.len();
        self.skip(8)?;
        let seconds = u32::from_be_bytes(read_array(&mut self.input)?);
        let nanoseconds = u32::from_be_bytes(read_array(&mut self.input)?);
        self.skip(STAT_BYTES - 16)?;
        self.input.read_exact(&mut self.hash)?;
        let [flags, _] = read_array(&mut self.input)?;
        let [more_flags, _] =
            if flags & EXTENDED == 0 { [0, 0] } else { read_array(&mut self.input)? };
        length += if flags & EXTENDED == 0 { 2 } else { 4 };

        // Version 4 gives a name as what to cut from the one before it, and what to add.
        let kept = match self.version {
            4 => self.read_varint().map(|cut| self.name.len().checked_sub(cut))?,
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
        Ok(Some(Entry { modified, flags: more_flags }))
    }

    fn skip(&mut self, count: usize) -> io::Result<()> {
        self.input.read_exact(&mut [0; STAT_BYTES][..count])
    }

    /// git's variable-length number: seven bits a byte, and one more for each further byte.
    fn read_varint(&mut self) -> io::Result<usize> {
        let mut number = 0;
        while number <= MAX_NAME {
            let [byte] = read_array(&mut self.input)?;
            number += usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Ok(number);
            }
            number = (number + 1) << 7;
        }
        Err(io::ErrorKind::InvalidData.into())
    }
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
