//! Reading files that someone else may have planted.

use std::fs::{self, File};
use std::io::{self, Read};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use pari_os::{CWD, Symlinks, read_regular};

/// Maps a path as commands see it to the host's. They differ under the private `/tmp`.
pub type View<'a> = &'a dyn Fn(&Utf8Path) -> Utf8PathBuf;

/// The [`View`] of a command that sees the host as it is.
pub fn host_view(path: &Utf8Path) -> Utf8PathBuf {
    path.to_owned()
}

/// The most bytes that a settings file may hold.
pub const MAX_FILE: u64 = 4 << 20;

/// The kernel's own limit on the symlinks in one path (`MAXSYMLINKS`).
const MAX_SYMLINKS: usize = 40;

/// The content of an open file of this size, unless it is longer than [`MAX_FILE`].
pub fn read_bounded((file, size): (File, u64)) -> io::Result<Vec<u8>> {
    if size > MAX_FILE {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "larger than 4 MiB"));
    }
    let mut content = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut content)?;
    Ok(content)
}

/// The content of a regular file of at most [`MAX_FILE`] bytes.
pub fn read_file(path: &Utf8Path) -> io::Result<Vec<u8>> {
    read_regular(CWD, path, Symlinks::Follow, MAX_FILE)
}

/// A file that holds one line, such as `HEAD` or a pointer.
pub(crate) fn read_line(path: &Utf8Path, view: View<'_>) -> Option<String> {
    let text = String::from_utf8(read_file(&view(path)).ok()?).ok()?;
    Some(text.trim_end_matches(['\r', '\n']).to_owned())
}

/// Resolves `path` from the symlink-free folder `base`, following symlinks as a sandboxed command
/// would. Returns `None` for a symlink loop.
pub(crate) fn resolve(base: &Utf8Path, path: &Utf8Path, view: View<'_>) -> Option<Utf8PathBuf> {
    let mut real = base.to_owned();
    follow_symlinks(&mut real, path, view, &mut 0)?;
    Some(real)
}

fn follow_symlinks(
    real: &mut Utf8PathBuf,
    path: &Utf8Path,
    view: View<'_>,
    links: &mut usize,
) -> Option<()> {
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => {
                real.pop();
            }
            Utf8Component::Normal(name) => {
                real.push(name);
                if let Ok(target) = fs::read_link(view(real)) {
                    *links += 1;
                    if *links > MAX_SYMLINKS {
                        return None;
                    }
                    real.pop();
                    follow_symlinks(real, Utf8Path::from_path(&target)?, view, links)?;
                }
            }
            root => real.push(root),
        }
    }
    Some(())
}
