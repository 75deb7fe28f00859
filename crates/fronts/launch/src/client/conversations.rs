//! Sharing a client's conversations with the host, as data only.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::{Conversations, Naming};
use pari_os::CWD;
use pari_paths::Access;
use rustix::fs::{AtFlags, FileType, renameat, statat, unlinkat};

use super::places::Places;
use crate::error::Error;
use crate::sandbox::AgentSandbox;

/// Clients shorten a longer name with a hash of their own.
const LONGEST_NAME: usize = 200;

/// The extensions of what conversations are made of. Any other file may be a program.
const DATA: &[&str] = &[
    "csv", "db", "db-shm", "db-wal", "gif", "jpeg", "jpg", "json", "jsonl", "lock", "log", "md",
    "pdf", "png", "tmp", "txt", "webp", "yaml", "zst",
];

const HELD: &str = "pari-held";

/// No client nests its folders this deep.
const DEEPEST: usize = 32;

/// A folder of the host's that the client's sandbox can write.
pub(super) struct SharedFolder {
    path: Utf8PathBuf,
    /// A file that exists from a launch's start until the folder has been swept.
    unswept: Utf8PathBuf,
    /// When that file was made, by the clock that the kernel gives files.
    since: i64,
}

impl SharedFolder {
    /// Mounts the folder with the conversations of a client that starts in `start`, if there is one.
    pub(super) fn mount(
        places: &Places<'_>,
        conversations: Conversations,
        start: &Utf8Path,
        sandbox: &mut AgentSandbox,
    ) -> Result<Option<Self>, Error> {
        let path = match conversations {
            Conversations::Database => return Ok(None),
            Conversations::Together(folder) => places.locate(&folder),
            Conversations::ByProject { parent, naming, inner } => {
                let parent = places.locate(&parent);
                let name = folder_name(naming, &parent, start);
                if name.len() > LONGEST_NAME {
                    return Ok(None);
                }
                let folder = parent.join(name);
                if let Naming::Marker(marker) = naming {
                    let marker = folder.join(marker);
                    if !marker.exists() {
                        pari_os::create_private_folder(&folder)
                            .and_then(|()| std::fs::write(&marker, start.as_str()))
                            .map_err(Error::at(&marker))?;
                    }
                    places.private_file(&marker)?.write(start.as_str())?;
                }
                folder.join(inner).components().collect()
            }
        };
        pari_os::create_private_folder(&path).map_err(Error::at(&path))?;
        let real = path.canonicalize_utf8().map_err(Error::at(&path))?;
        sandbox.mounts.insert(path.into(), Access::Write(real.clone().into()));

        // If it is there already, an earlier launcher was killed, and its time counts.
        let unswept = places.state.join("unswept");
        let file = std::fs::File::options().append(true).create(true).open(&unswept);
        let since = file.and_then(|file| file.metadata()).map_err(Error::at(&unswept))?.mtime();
        Ok(Some(Self { path: real, unswept, since }))
    }

    /// Removes the symlinks that the sandbox has left, through which the client would read or write
    /// other files outside, and renames what may be a program. Returns a sentence for each.
    pub(super) fn sweep(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let folder = pari_os::open_folder(CWD, &self.path).map_err(io::Error::from);
        match folder.and_then(|it| self.sweep_folder(&it, self.path.as_ref(), 0, &mut notes)) {
            Ok(()) => drop(std::fs::remove_file(&self.unswept)),
            Err(error) => notes.push(format!("cannot check {} for symlinks: {error}", self.path)),
        }
        notes
    }

    fn sweep_folder(
        &self,
        folder: &OwnedFd,
        path: &Path,
        depth: usize,
        notes: &mut Vec<String>,
    ) -> io::Result<()> {
        for (name, kind) in pari_os::list_folder(folder)? {
            let entry = path.join(&name);
            let extension = entry.extension().and_then(OsStr::to_str);
            if kind == FileType::RegularFile && extension.is_none_or(|it| DATA.contains(&it))
                || kind != FileType::Symlink && extension == Some(HELD)
            {
                continue;
            }
            if kind == FileType::Directory
                && depth < DEEPEST
                && let Ok(inner) = pari_os::open_folder(folder, &name)
                && self.sweep_folder(&inner, &entry, depth + 1, notes).is_ok()
            {
                continue;
            }
            if statat(folder, &name, AtFlags::SYMLINK_NOFOLLOW)?.st_ctime < self.since {
                continue;
            }
            if matches!(kind, FileType::RegularFile | FileType::Directory) {
                let mut held = name.clone();
                held.push(format!(".{HELD}"));
                renameat(folder, &name, folder, &held)?;
                notes.push(format!(
                    "renamed {} to {}: it may be a program",
                    entry.display(),
                    held.display()
                ));
            } else {
                unlinkat(folder, &name, AtFlags::empty())?;
                notes.push(format!("removed {}: it was no regular file", entry.display()));
            }
        }
        Ok(())
    }
}

fn folder_name(naming: Naming, parent: &Utf8Path, start: &Utf8Path) -> String {
    match naming {
        Naming::Dashes => dashes(start.as_str()),
        Naming::Enclosed => format!("--{}--", start.as_str()[1..].replace(['/', '\\', ':'], "-")),
        Naming::Marker(marker) => {
            for entry in parent.read_dir_utf8().into_iter().flatten().flatten() {
                let owner = std::fs::read_to_string(entry.path().join(marker));
                if owner.is_ok_and(|owner| owner.trim() == start) {
                    return entry.file_name().to_owned();
                }
            }
            dashes(&pari_store::project_key(start)).to_ascii_lowercase()
        }
    }
}

fn dashes(text: &str) -> String {
    let units = text.encode_utf16().map(|unit| u8::try_from(unit).ok());
    units.map(|unit| unit.filter(u8::is_ascii_alphanumeric).map_or('-', char::from)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_named_as_the_clients_name_it() {
        let name = |naming, start: &str| folder_name(naming, "/nowhere".into(), start.into());
        assert_eq!(name(Naming::Dashes, "/a/my_app.é😀"), "-a-my-app----");
        assert_eq!(name(Naming::Enclosed, "/a/my_app.x"), "--a-my_app.x--");
    }
}
