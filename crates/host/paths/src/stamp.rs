//! Change times, by which caches know that a file or a folder is still the same.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

/// Nanoseconds since 1970. Zero matches no file.
pub(crate) type Stamp = i128;

pub(crate) fn stamp(seconds: impl Into<i128>, nanoseconds: impl Into<i128>) -> Stamp {
    seconds.into() * 1_000_000_000 + nanoseconds.into()
}

/// A file's ctime, which no command can set.
pub(crate) fn changed_at(status: &Metadata) -> Stamp {
    stamp(status.ctime(), status.ctime_nsec())
}
