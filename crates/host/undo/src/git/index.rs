//! What the entries of git's index mean for undo.

use std::hash::{DefaultHasher, Hash, Hasher};

use pari_git::{IndexEntry, ObjectFormat, visit_index_bytes};

use crate::node::{ContentId, Stamp};

const REGULAR_FILE: u32 = 0o10;

/// The entry's SHA-1 blob, if it is a regular file whose content was added.
pub(crate) fn blob(entry: &IndexEntry) -> Option<ContentId> {
    let is_plain = entry.mode >> 12 == REGULAR_FILE && entry.extended_flags == 0;
    entry.hash.as_slice().try_into().ok().filter(|_| is_plain).map(ContentId)
}

/// The file's status when git last saw it hold the blob.
pub(crate) fn stamp(entry: &IndexEntry) -> Stamp {
    let IndexEntry { changed, modified, inode, size, .. } = *entry;
    Stamp::of_fields([changed.0, changed.1, modified.0, modified.1, inode, size])
}

/// Whether two versions of an index stage the same things. `git status` rewrites the index to
/// refresh the files' times, which is no change.
pub(crate) fn stage_the_same(one: &[u8], other: &[u8]) -> bool {
    let digest = |index, format| {
        let mut hasher = DefaultHasher::new();
        let visited = visit_index_bytes(index, format, |it| {
            (&it.name, &it.hash, it.mode, it.stage, it.extended_flags).hash(&mut hasher);
        });
        visited.ok().map(|()| hasher.finish())
    };
    [ObjectFormat::Sha1, ObjectFormat::Sha256]
        .into_iter()
        .any(|format| digest(one, format).is_some_and(|it| Some(it) == digest(other, format)))
}
