//! Telling one installed build of a program from another.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// A digest that changes when a program is upgraded or replaced. It leaves out the ctime, which a
/// new hard link changes too.
pub fn version_of(program: &Path) -> io::Result<u64> {
    let status = program.metadata()?;
    let identity = (status.dev(), status.ino(), status.mtime(), status.mtime_nsec());
    Ok(BuildHasherDefault::<DefaultHasher>::default().hash_one(identity))
}
