//! Reading files that someone else may have planted.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsFd;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use rustix::fs::{CWD, Mode, OFlags, openat};
use rustix::path::Arg;

use crate::View;

/// The most bytes that a settings file may hold.
pub const MAX_FILE: u64 = 4 << 20;

/// The kernel's own limit on the links in one path.
const MAX_LINKS: usize = 40;

/// Opens a regular file to read, with its size. A pipe or a device is an error, never a wait.
pub fn open_regular(folder: impl AsFd, path: impl Arg, flags: OFlags) -> io::Result<(File, u64)> {
    let flags = flags | OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(openat(folder, path, flags, Mode::empty())?);
    match file.metadata()? {
        metadata if metadata.is_file() => Ok((file, metadata.len())),
        _ => Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file")),
    }
}

/// The content of what [`open_regular`] opened, unless it is longer than [`MAX_FILE`].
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
    read_bounded(open_regular(CWD, path.as_str(), OFlags::empty())?)
}

/// A file that holds one line, such as `HEAD` or a pointer.
pub(crate) fn read_line(path: &Utf8Path, view: View<'_>) -> Option<String> {
    let text = String::from_utf8(read_file(&view(path)).ok()?).ok()?;
    Some(text.trim_end_matches(['\r', '\n']).to_owned())
}

/// `path` from the link-free folder `base`, with links followed as a command would follow them.
pub(crate) fn resolve(base: &Utf8Path, path: &Utf8Path, view: View<'_>) -> Option<Utf8PathBuf> {
    let mut real = base.to_owned();
    follow(&mut real, path, view, &mut 0)?;
    Some(real)
}

fn follow(
    real: &mut Utf8PathBuf,
    path: &Utf8Path,
    view: View<'_>,
    links: &mut usize,
) -> Option<()> {
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => drop(real.pop()),
            Utf8Component::Normal(name) => {
                real.push(name);
                if let Ok(target) = fs::read_link(view(real)) {
                    *links += 1;
                    (*links <= MAX_LINKS).then(|| real.pop())?;
                    follow(real, Utf8Path::from_path(&target)?, view, links)?;
                }
            }
            root => real.push(root),
        }
    }
    Some(())
}
