//! Reads the entries of git's index, in versions 2 to 4, whole or split.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::ops::ControlFlow;

use pari_os::{CWD, Symlinks, open_regular};

use crate::binary::{invalid, read_array, read_bitmap, read_u32, read_varint};
use crate::file::View;
use crate::repository::Repository;

/// Past these, an index is not one that git wrote.
const MAX_INDEX: u64 = 1 << 30;
const MAX_NAME: usize = 1 << 16;
/// The two files of a split index are merged in memory, so each has a lower limit.
const MAX_SPLIT_ENTRIES: u32 = 1 << 22;
const MAX_SPLIT_NAMES: usize = 1 << 28;

const EXTENDED: u16 = 0x4000;
const STAGE: u16 = 0x3000;
const NAME_LENGTH: u16 = 0x0fff;
const INTENT_TO_ADD: u16 = 0x2000;
const SKIP_WORKTREE: u16 = 0x4000;

/// The hash that names a repository's objects.
#[derive(Clone, Copy, Debug)]
pub enum ObjectFormat {
    /// The usual one.
    Sha1,
    /// `extensions.objectFormat = sha256`.
    Sha256,
}

/// One file in the index.
#[derive(Clone, Debug, Default)]
pub struct IndexEntry {
    /// The path from the top of the work tree.
    pub name: Vec<u8>,
    /// The name of its object.
    pub hash: Vec<u8>,
    /// The file's ctime when git last saw it hold that object, in seconds and nanoseconds.
    pub changed: (u32, u32),
    /// Its mtime then.
    pub modified: (u32, u32),
    /// The low half of its inode number.
    pub inode: u32,
    /// Its type and permissions.
    pub mode: u32,
    /// The low half of its size.
    pub size: u32,
    /// Which side of a conflict it is, or 0.
    pub stage: u16,
    /// The bits for "skip work tree" and "intent to add".
    pub extended_flags: u16,
}

impl IndexEntry {
    /// Whether `git add -N` only announced the file.
    pub(crate) fn is_intent_to_add(&self) -> bool {
        self.extended_flags & INTENT_TO_ADD != 0
    }

    /// Whether git leaves the file in the work tree alone, as in a sparse checkout.
    pub(crate) fn skips_work_tree(&self) -> bool {
        self.extended_flags & SKIP_WORKTREE != 0
    }
}

/// Hands `visit` each entry in the bytes of one index file. A shared index is not read.
pub fn visit_index_bytes(
    bytes: &[u8],
    format: ObjectFormat,
    mut visit: impl FnMut(&IndexEntry),
) -> io::Result<()> {
    let mut index = IndexFile::new(bytes, format)?;
    while index.advance()? {
        visit(&index.entry);
    }
    Ok(())
}

/// Hands `visit` each entry of the repository's index in the order of their names, until it breaks.
pub fn visit_index(
    repository: &Repository,
    view: View<'_>,
    mut visit: impl FnMut(&IndexEntry) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut index = IndexFile::open(repository, "index", view)?;
    // Only the end of the file says whether it is split, and most callers stop long before that.
    let mut files = view(&repository.git_dir).read_dir_utf8()?.flatten();
    if files.any(|file| file.file_name().starts_with("sharedindex.")) {
        let _ = merged_entries(index, repository, view)?.iter().try_for_each(visit);
    } else {
        while index.advance()? && visit(&index.entry).is_continue() {}
    }
    Ok(())
}

/// The entries of an index that may be split. Its `link` extension then names a shared index, and
/// marks which of that one's entries are deleted and which are replaced.
fn merged_entries(
    mut index: IndexFile<impl BufRead>,
    repository: &Repository,
    view: View<'_>,
) -> io::Result<Vec<IndexEntry>> {
    let own = index.read_all()?;
    let Some(link) = index.link_extension()? else { return Ok(own) };
    let (hash, mut bitmaps) = link.split_at_checked(index.entry.hash.len()).ok_or_else(invalid)?;
    if hash.iter().all(|&byte| byte == 0) {
        return Ok(own);
    }
    let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    let shared = IndexFile::open(repository, &format!("sharedindex.{hash}"), view)?.read_all()?;
    let deleted = read_bitmap(&mut bitmaps, shared.len())?;
    let replaced = read_bitmap(&mut bitmaps, shared.len())?;

    // The replacements come first, in order and without their names. New entries follow them.
    let mut own = own.into_iter();
    let mut merged = Vec::new();
    for (at, mut entry) in shared.into_iter().enumerate() {
        if replaced[at] {
            entry = IndexEntry { name: entry.name, ..own.next().ok_or_else(invalid)? };
        }
        if !deleted[at] {
            merged.push(entry);
        }
    }
    merged.extend(own);
    merged.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(merged)
}

/// One index file, read an entry at a time.
struct IndexFile<R> {
    input: R,
    version: u8,
    entries_left: u32,
    /// The entry that was read last.
    entry: IndexEntry,
}

impl IndexFile<BufReader<Take<File>>> {
    fn open(repository: &Repository, file: &str, view: View<'_>) -> io::Result<Self> {
        let path = view(&repository.git_dir.join(file));
        let (file, _) = open_regular(CWD, path, Symlinks::Follow)?;
        let format = match repository.own_setting("extensions.objectformat", view).as_deref() {
            Some("sha256") => ObjectFormat::Sha256,
            _ => ObjectFormat::Sha1,
        };
        Self::new(BufReader::new(file.take(MAX_INDEX)), format)
    }
}

impl<R: BufRead> IndexFile<R> {
    fn new(mut input: R, format: ObjectFormat) -> io::Result<Self> {
        let [b'D', b'I', b'R', b'C', 0, 0, 0, version @ 2..=4] = read_array(&mut input)? else {
            return Err(invalid());
        };
        let entries_left = read_u32(&mut input)?;
        let hash_bytes = match format {
            ObjectFormat::Sha1 => 20,
            ObjectFormat::Sha256 => 32,
        };
        let entry = IndexEntry { hash: vec![0; hash_bytes], ..IndexEntry::default() };
        Ok(Self { input, version, entries_left, entry })
    }

    /// Reads the next entry. Returns false at the end.
    fn advance(&mut self) -> io::Result<bool> {
        let Self { input, entry, .. } = self;
        let Some(left) = self.entries_left.checked_sub(1) else { return Ok(false) };
        self.entries_left = left;

        // The fields are ctime, mtime, device, inode, mode, user, group and size.
        let mut status = [[0; 4]; 10];
        input.read_exact(status.as_flattened_mut())?;
        let fields = status.map(u32::from_be_bytes);
        entry.changed = (fields[0], fields[1]);
        entry.modified = (fields[2], fields[3]);
        entry.inode = fields[5];
        entry.mode = fields[6];
        entry.size = fields[9];
        input.read_exact(&mut entry.hash)?;
        let flags = u16::from_be_bytes(read_array(input)?);
        let mut length = size_of_val(&status) + entry.hash.len() + 2;
        entry.stage = (flags & STAGE) >> 12;
        entry.extended_flags = 0;
        if flags & EXTENDED != 0 {
            entry.extended_flags = u16::from_be_bytes(read_array(input)?);
            length += 2;
        }

        // Version 4 gives a name as what to cut from the one before it, and what to add.
        let cut = if self.version == 4 { read_varint(input)? } else { entry.name.len() };
        entry.name.truncate(entry.name.len().checked_sub(cut).ok_or_else(invalid)?);
        let room = MAX_NAME.saturating_sub(entry.name.len());
        length += input.take(room as u64).read_until(0, &mut entry.name)?;
        if entry.name.pop() != Some(0)
            || usize::from(flags & NAME_LENGTH) != entry.name.len().min(NAME_LENGTH.into())
        {
            return Err(invalid());
        }
        if self.version < 4 {
            input.read_exact(&mut [0; 8][..length.next_multiple_of(8) - length])?;
        }
        Ok(true)
    }

    fn read_all(&mut self) -> io::Result<Vec<IndexEntry>> {
        let mut entries = Vec::new();
        let mut name_bytes = 0;
        while self.advance()? {
            name_bytes += self.entry.name.len();
            if self.entries_left >= MAX_SPLIT_ENTRIES || name_bytes > MAX_SPLIT_NAMES {
                return Err(invalid());
            }
            entries.push(self.entry.clone());
        }
        Ok(entries)
    }

    /// The content of the `link` extension. Extensions follow the entries, and a checksum ends them.
    fn link_extension(&mut self) -> io::Result<Option<Vec<u8>>> {
        while let Ok(signature) = read_array(&mut self.input)
            && let Ok(size) = read_u32(&mut self.input)
        {
            let mut content = (&mut self.input).take(size.into());
            if signature == *b"link" {
                let mut link = Vec::new();
                content.read_to_end(&mut link)?;
                return Ok(Some(link));
            }
            io::copy(&mut content, &mut io::sink())?;
        }
        Ok(None)
    }
}
