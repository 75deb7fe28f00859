//! Reads `HEAD` from a repository that keeps its refs in reftables.
//!
//! `tables.list` names the tables, oldest first, and the newest record of a ref counts. Records are
//! sorted by name and `HEAD` sorts before `refs/`, so only a table's first block is read.

use std::io::{self, Read};

use camino::Utf8Path;
use pari_os::{CWD, Symlinks, open_regular};

use crate::binary::{invalid, read_array, read_varint};
use crate::file::{View, read_line};

/// git merges tables as it goes, so a real stack is far lower than this.
const MAX_TABLES: usize = 256;

/// The kinds of record, by the low three bits of their second number.
const DELETION: usize = 0;
const SYMBOLIC: usize = 3;

enum Head {
    Symbolic(String),
    /// `HEAD` names a commit, or has been deleted.
    Detached,
}

/// The ref that `HEAD` names, such as `refs/heads/main`.
pub(crate) fn head_target(git_dir: &Utf8Path, view: View<'_>) -> Option<String> {
    let folder = git_dir.join("reftable");
    let list = read_line(&folder.join("tables.list"), view)?;
    for name in list.lines().rev().take(MAX_TABLES).filter(|name| !name.contains('/')) {
        let (table, _) = open_regular(CWD, view(&folder.join(name)), Symlinks::Follow).ok()?;
        match find_head(table).ok()? {
            Some(Head::Symbolic(target)) => return Some(target),
            Some(Head::Detached) => return None,
            None => {}
        }
    }
    None
}

fn find_head(mut table: impl Read) -> io::Result<Option<Head>> {
    let header: [u8; 24] = read_array(&mut table)?;
    let (header_bytes, hash_bytes) = match header[..5] {
        [b'R', b'E', b'F', b'T', 1] => (24, 20),
        [b'R', b'E', b'F', b'T', 2] if read_array(&mut table)? == *b"s256" => (28, 32),
        [b'R', b'E', b'F', b'T', 2] => (28, 20),
        _ => return Err(invalid()),
    };
    // A table that holds only logs starts with another kind of block.
    let [b'r', high, middle, low] = read_array(&mut table)? else { return Ok(None) };
    // The first block's length counts the file's header and the block's own.
    let length = u64::from(u32::from_be_bytes([0, high, middle, low]));
    let mut block = Vec::new();
    table.take(length.saturating_sub(header_bytes + 4)).read_to_end(&mut block)?;

    // The block ends with three bytes for each restart point, and then their count.
    let (block, restarts) = block.split_last_chunk().ok_or_else(invalid)?;
    let end = block.len().checked_sub(3 * usize::from(u16::from_be_bytes(*restarts)));
    let mut records = &block[..end.ok_or_else(invalid)?];
    let mut name = Vec::new();
    while !records.is_empty() && name.as_slice() < b"HEAD".as_slice() {
        name.truncate(read_varint(&mut records)?);
        let suffix_and_kind = read_varint(&mut records)?;
        name.extend(records.split_off(..suffix_and_kind >> 3).ok_or_else(invalid)?);
        let _update_index = read_varint(&mut records)?;
        let kind = suffix_and_kind & 7;
        let value_bytes = match kind {
            DELETION => 0,
            SYMBOLIC => read_varint(&mut records)?,
            hashes => hashes * hash_bytes,
        };
        let value = records.split_off(..value_bytes).ok_or_else(invalid)?;
        if name == b"HEAD" && kind == SYMBOLIC {
            return Ok(Some(Head::Symbolic(String::from_utf8_lossy(value).into_owned())));
        } else if name == b"HEAD" {
            return Ok(Some(Head::Detached));
        }
    }
    Ok(None)
}
