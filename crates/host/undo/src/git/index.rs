//! The entries of git's index.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::node::{ContentId, Stamp};

const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;
/// An entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const EXTENDED: u16 = 0x4000;
const STAGE: u16 = 0x3000;
const NAME_LENGTH: u16 = 0x0fff;
const REGULAR_FILE: u32 = 0o10;

pub(crate) struct IndexEntry<'a> {
    pub(crate) name: &'a [u8],
    stat: &'a [u8],
    hash: &'a [u8],
    flags: u16,
    /// "Skip work tree" and "intent to add".
    extended_flags: u16,
}

impl IndexEntry<'_> {
    /// The blob, if this is a regular file whose content was added.
    pub(crate) fn blob(&self) -> Option<ContentId> {
        let is_plain = self.field(6) >> 12 == REGULAR_FILE && self.extended_flags == 0;
        self.hash.try_into().ok().filter(|_| is_plain).map(ContentId)
    }

    /// The file's status when git last saw it hold the blob.
    pub(crate) fn stamp(&self) -> Stamp {
        Stamp::of_fields([0, 1, 2, 3, 5, 9].map(|number| self.field(number)))
    }

    /// The file's ctime, in seconds and nanoseconds.
    pub(crate) fn changed(&self) -> (u32, u32) {
        (self.field(0), self.field(1))
    }

    fn field(&self, number: usize) -> u32 {
        self.stat[4 * number..].first_chunk().map_or(0, |bytes| u32::from_be_bytes(*bytes))
    }
}

/// Visits each entry of a SHA-1 index. `None` means that it is malformed.
pub(crate) fn read(index: &[u8], visit: impl FnMut(&IndexEntry<'_>)) -> Option<()> {
    read_with(index, SHA1_BYTES, visit)
}

/// Whether two versions of an index stage the same things. `git status` rewrites the index to
/// refresh the files' times, which is no change.
pub(crate) fn stage_the_same(one: &[u8], other: &[u8]) -> bool {
    let digest = |index, hash_bytes| {
        let mut hasher = DefaultHasher::new();
        read_with(index, hash_bytes, |entry| {
            let staged = (entry.name, entry.hash, entry.field(6), entry.flags & STAGE);
            (staged, entry.extended_flags).hash(&mut hasher);
        })?;
        Some(hasher.finish())
    };
    [SHA1_BYTES, SHA256_BYTES].into_iter().any(|hash_bytes| {
        digest(one, hash_bytes).is_some_and(|it| Some(it) == digest(other, hash_bytes))
    })
}

fn read_with(
    mut rest: &[u8],
    hash_bytes: usize,
    mut visit: impl FnMut(&IndexEntry<'_>),
) -> Option<()> {
    let [b'D', b'I', b'R', b'C', 0, 0, 0, version @ 2..=4] = take(&mut rest)? else { return None };
    let mut name = Vec::new();
    for _ in 0..u32::from_be_bytes(take(&mut rest)?) {
        let length_before = rest.len();
        let stat = rest.split_off(..STAT_BYTES)?;
        let hash = rest.split_off(..hash_bytes)?;
        let flags = u16::from_be_bytes(take(&mut rest)?);
        let extended_flags =
            if flags & EXTENDED == 0 { 0 } else { u16::from_be_bytes(take(&mut rest)?) };

        // Version 4 gives a name as what to cut from the one before it, and what to add.
        let kept = if version == 4 { name.len().checked_sub(offset(&mut rest)?)? } else { 0 };
        name.truncate(kept);
        let end = rest.iter().position(|&byte| byte == 0)?;
        name.extend_from_slice(&rest.split_off(..=end)?[..end]);
        if version < 4 {
            let length = length_before - rest.len();
            rest.split_off(..length.next_multiple_of(8) - length)?;
        }
        if usize::from(flags & NAME_LENGTH) != name.len().min(NAME_LENGTH.into()) {
            return None;
        }
        visit(&IndexEntry { name: &name, stat, hash, flags, extended_flags });
    }
    Some(())
}

pub(super) fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

/// git's "offset" encoding: seven bits a byte, and one more for each further byte.
pub(super) fn offset(rest: &mut &[u8]) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let [byte] = take(rest)?;
        number |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(128)?;
    }
}
