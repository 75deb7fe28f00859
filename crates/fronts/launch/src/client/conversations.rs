//! Sharing a client's conversations with the host, as data only.

use std::io;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::{Conversations, HeldRecord, Naming};
use pari_os::CWD;
use pari_paths::Access;

use super::places::Places;
use super::sweep::Sweep;
use crate::error::Error;
use crate::sandbox::AgentSandbox;

/// Clients shorten a longer name with a hash of their own.
const LONGEST_NAME: usize = 200;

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

    /// Makes what the sandbox has left harmless, and returns a sentence for each entry that had to go.
    pub(super) fn sweep(&self, held_records: &'static [HeldRecord]) -> Vec<String> {
        let mut sweep = Sweep { since: self.since, held_records, notes: Vec::new() };
        let folder = pari_os::open_folder(CWD, &self.path).map_err(io::Error::from);
        match folder.and_then(|folder| sweep.folder(&folder, self.path.as_ref(), 0)) {
            Ok(()) => drop(std::fs::remove_file(&self.unswept)),
            Err(error) => sweep.notes.push(format!("cannot check {}: {error}", self.path)),
        }
        sweep.notes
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
