//! Reads the entries of git's index, in versions 2 to 4, whole or split.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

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

/// The bytes of an entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const EXTENDED: u8 = 0x40;
const INTENT_TO_ADD: u8 = 0x20;
const SKIP_WORKTREE: u8 = 0x40;

/// One file in the index.
#[derive(Clone)]
pub(crate) struct Entry {
    /// The path from the top of the work tree.
    pub name: Vec<u8>,
    pub hash: Vec<u8>,
    pub modified: SystemTime,
    extended_flags: u8,
}

impl Entry {
    /// Whether `git add -N` only announced the file.
    pub fn is_intent_to_add(&self) -> bool {
        self.extended_flags & INTENT_TO_ADD != 0
    }

    /// Whether git leaves the file in the work tree alone, as in a sparse checkout.
    pub fn skips_work_tree(&self) -> bool {
        self.extended_flags & SKIP_WORKTREE != 0
    }
}

/// Hands `visit` each entry in the order of their names, until it breaks.
pub(crate) fn visit_entries(
    repository: &Repository,
    view: View<'_>,
    mut visit: impl FnMut(&Entry) -> ControlFlow<()>,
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
    mut index: IndexFile,
    repository: &Repository,
    view: View<'_>,
) -> io::Result<Vec<Entry>> {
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
            entry = Entry { name: entry.name, ..own.next().ok_or_else(invalid)? };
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
struct IndexFile {
    input: BufReader<Take<File>>,
    version: u8,
    entries_left: u32,
    /// The entry that was read last.
    entry: Entry,
}

impl IndexFile {
    fn open(repository: &Repository, file: &str, view: View<'_>) -> io::Result<Self> {
        let path = view(&repository.git_dir.join(file));
        let (file, _) = open_regular(CWD, path, Symlinks::Follow)?;
        let mut input = BufReader::new(file.take(MAX_INDEX));
        let [b'D', b'I', b'R', b'C', 0, 0, 0, version @ 2..=4] = read_array(&mut input)? else {
            return Err(invalid());
        };
        let entries_left = read_u32(&mut input)?;
        let hash_bytes = match repository.own_setting("extensions.objectformat", view).as_deref() {
            Some("sha256") => 32,
            _ => 20,
        };
        let entry = Entry {
            name: Vec::new(),
            hash: vec![0; hash_bytes],
            modified: SystemTime::UNIX_EPOCH,
            extended_flags: 0,
        };
        Ok(Self { input, version, entries_left, entry })
    }

    /// Reads the next entry. Returns false at the end.
    fn advance(&mut self) -> io::Result<bool> {
        let Self { input, entry, .. } = self;
        let Some(left) = self.entries_left.checked_sub(1) else { return Ok(false) };
        self.entries_left = left;

        let _changed: [u8; 8] = read_array(input)?;
        let modified = Duration::new(read_u32(input)?.into(), read_u32(input)?);
        entry.modified = SystemTime::UNIX_EPOCH + modified;
        let _rest_of_stat: [u8; STAT_BYTES - 16] = read_array(input)?;
        input.read_exact(&mut entry.hash)?;
        let [flags, _] = read_array(input)?;
        let mut length = STAT_BYTES + entry.hash.len() + 2;
        entry.extended_flags = 0;
        if flags & EXTENDED != 0 {
            [entry.extended_flags, _] = read_array(input)?;
            length += 2;
        }

        // Version 4 gives a name as what to cut from the one before it, and what to add.
        let cut = if self.version == 4 { read_varint(input)? } else { entry.name.len() };
        entry.name.truncate(entry.name.len().checked_sub(cut).ok_or_else(invalid)?);
        let room = MAX_NAME.saturating_sub(entry.name.len());
        length += input.take(room as u64).read_until(0, &mut entry.name)?;
        if entry.name.pop() != Some(0) {
            return Err(invalid());
        }
        if self.version < 4 {
            input.read_exact(&mut [0; 8][..length.next_multiple_of(8) - length])?;
        }
        Ok(true)
    }

    fn read_all(&mut self) -> io::Result<Vec<Entry>> {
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
