//! Plain paths, compared as bytes. That takes a tenth of the time of [`Path`]'s own methods, which
//! parse them.
//!
//! A plain path is absolute, and has no `.`, `..`, doubled slash or slash at its end.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// [`Path::starts_with`] for plain paths.
#[inline]
pub fn is_within(real: &Path, folder: &Path) -> bool {
    inner_path(real, folder).is_some()
}

/// [`Path::strip_prefix`] for plain paths.
#[inline]
pub fn inner_path<'a>(real: &'a Path, folder: &Path) -> Option<&'a Path> {
    match bytes(real).strip_prefix(bytes(folder))? {
        [b'/', inner @ ..] | inner @ [] => Some(from_bytes(inner)),
        inner => (bytes(folder) == b"/").then(|| from_bytes(inner)),
    }
}

/// [`Path::parent`] for a plain path.
#[inline]
pub fn parent_of(real: &Path) -> Option<&Path> {
    let slash = bytes(real).iter().rposition(|&byte| byte == b'/')?;
    (bytes(real).len() > 1).then(|| from_bytes(&bytes(real)[..slash.max(1)]))
}

/// The last name of a plain path.
#[inline]
pub fn name_of(real: &Path) -> &OsStr {
    OsStr::from_bytes(bytes(real).rsplit(|&byte| byte == b'/').next().unwrap_or_default())
}

#[inline]
fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

#[inline]
fn from_bytes(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}
