//! Reading the user's settings files through no symlink that a command could swap in.

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::MAX_FILE;
use pari_os::{CWD, Symlinks, read_regular};

/// Whether the sandbox hides a path.
pub type Hidden<'a> = &'a dyn Fn(&Utf8Path) -> bool;

/// A redacted copy, to be bind-mounted over a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RedactedFile {
    /// The real file, with symlinks resolved.
    pub path: Utf8PathBuf,
    /// Its harmless settings.
    pub content: Vec<u8>,
}

/// A file's real path, with the content of the file at exactly that path: a symlink that is swapped
/// in meanwhile cannot pass off a hidden file as another. One too large to read is empty.
pub(crate) fn real_file(path: &Utf8Path) -> Option<(Utf8PathBuf, Vec<u8>)> {
    if !path.is_file() {
        return None;
    }
    let real = path.canonicalize_utf8().ok()?;
    let content = read_regular(CWD, &real, Symlinks::Refuse, MAX_FILE).unwrap_or_default();
    Some((real, content))
}
