//! Paths as text, with no look at the file system.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

pub(crate) fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// A path as text, for matching and for messages. Never open the result of a name that is not UTF-8.
pub fn lossy(path: PathBuf) -> Utf8PathBuf {
    Utf8PathBuf::from_path_buf(path)
        .unwrap_or_else(|path| path.to_string_lossy().into_owned().into())
}
