//! Paths compared and printed as text, with no look at the file system.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

/// [`Path::starts_with`] for paths without `.`, `..` or doubled slashes, at a tenth of its cost.
#[inline]
pub fn is_within(real: &Path, folder: &Path) -> bool {
    inner_path(real, folder).is_some()
}

/// [`Path::strip_prefix`] for such paths.
#[inline]
pub fn inner_path<'a>(real: &'a Path, folder: &Path) -> Option<&'a Path> {
    match bytes(real).strip_prefix(bytes(folder))? {
        [b'/', inner @ ..] | inner @ [] => Some(from_bytes(inner)),
        inner => (bytes(folder) == b"/").then(|| from_bytes(inner)),
    }
}

/// [`Path::parent`] for such paths, if they are absolute.
pub fn parent_of(real: &Path) -> Option<&Path> {
    let slash = bytes(real).iter().rposition(|&byte| byte == b'/')?;
    (bytes(real).len() > 1).then(|| from_bytes(&bytes(real)[..slash.max(1)]))
}

/// The last name of such a path.
pub fn name_of(real: &Path) -> &OsStr {
    OsStr::from_bytes(bytes(real).rsplit(|&byte| byte == b'/').next().unwrap_or_default())
}

pub(crate) fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn from_bytes(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

/// A path as text, for matching and for messages. Never open the result of a name that is not UTF-8.
pub fn lossy(path: PathBuf) -> Utf8PathBuf {
    Utf8PathBuf::from_path_buf(path)
        .unwrap_or_else(|path| path.to_string_lossy().into_owned().into())
}
