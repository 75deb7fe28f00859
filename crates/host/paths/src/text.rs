//! Paths compared and printed as text, with no look at the file system.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

/// [`Path::starts_with`] for paths without `.`, `..` or doubled slashes, at a tenth of its cost.
pub fn is_within(real: &Path, folder: &Path) -> bool {
    let rest = real.as_os_str().as_bytes().strip_prefix(folder.as_os_str().as_bytes());
    rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder == Path::new("/"))
}

/// A path as text, for matching and for messages. Never open the result of a name that is not UTF-8.
pub fn lossy(path: PathBuf) -> Utf8PathBuf {
    Utf8PathBuf::from_path_buf(path)
        .unwrap_or_else(|path| path.to_string_lossy().into_owned().into())
}
