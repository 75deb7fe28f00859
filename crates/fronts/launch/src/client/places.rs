//! Where a client's files are: on the host, and in the private folders that its sandbox has instead.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::{HomePath, Record};
use pari_engine::Project;
use pari_os::{AtomicWrite, CWD, Symlinks};

use crate::error::Error;

const LARGEST_FILE: u64 = 64 << 20;

/// One client's places in one project.
pub(super) struct Places<'a> {
    pub(super) project: &'a Project,
    /// pari's state for this client, which no sandbox sees.
    pub(super) state: &'a Utf8Path,
    /// Each private folder, after the path that it has in the sandbox. The home is last.
    pub(super) private: Vec<(Utf8PathBuf, Utf8PathBuf)>,
}

impl<'a> Places<'a> {
    pub(super) fn new(record: &Record, project: &'a Project, state: &'a Utf8Path) -> Self {
        let mut places = Self { project, state, private: Vec::new() };
        let home = &project.roots.home;
        for folder in [&record.user_folder].into_iter().chain(record.launch.state_folders) {
            let path = places.locate(folder);
            // A variable has moved it out of the home, so the private home does not cover it.
            if !path.starts_with(home) {
                places.private.push((path, state.join("moved").join(folder.in_home())));
            }
        }
        places.private.push((home.clone(), state.join("home")));
        places
    }

    pub(super) fn variable(&self, name: &str) -> Option<&'a str> {
        pari_git::variable(&self.project.surroundings.variables, name)
    }

    /// The path that the client uses, both on the host and in its sandbox.
    pub(super) fn locate(&self, path: &HomePath) -> Utf8PathBuf {
        let variable = |name: &str| self.variable(name).map(str::to_owned);
        self.in_real_home(path.locate(self.project.roots.home.as_str(), &variable).as_ref())
    }

    /// `$HOME` may lead through a symlink, and mounts are made at the real path.
    pub(super) fn in_real_home(&self, path: &Utf8Path) -> Utf8PathBuf {
        let path = pari_grant::normalize(path);
        match self.variable("HOME").and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) => self.project.roots.home.join(rest),
            None => path,
        }
    }

    /// The file that the sandbox has at `path`.
    pub(super) fn private_file(&self, path: &Utf8Path) -> Result<PrivateFile, Error> {
        for (start, folder) in &self.private {
            if let Ok(rest) = path.strip_prefix(start) {
                return Ok(PrivateFile { folder: folder.clone(), path: rest.into() });
            }
        }
        Err(Error::File(path.into(), io::Error::other("it is in none of the client's folders")))
    }
}

/// A file in a folder that the sandbox can write, and so is reached through no symlink.
pub(super) struct PrivateFile {
    folder: Utf8PathBuf,
    path: Utf8PathBuf,
}

impl PrivateFile {
    pub(super) fn on_host(&self) -> Utf8PathBuf {
        self.folder.join(&self.path)
    }

    /// Its text, if it is a regular file that holds text.
    pub(super) fn read(&self) -> Option<String> {
        let bytes = pari_os::read_regular(CWD, self.on_host(), Symlinks::Refuse, LARGEST_FILE);
        String::from_utf8(bytes.ok()?).ok()
    }

    pub(super) fn write(&self, text: &str) -> Result<(), Error> {
        let write = || {
            pari_os::create_private_folder(&self.folder)?;
            let top = pari_os::open_folder(CWD, &self.folder)?;
            let parent = self.path.parent().unwrap_or("".into());
            let folder = pari_os::create_folders(top, parent, 0o700)?;
            let name = self.path.file_name().unwrap_or_default();
            AtomicWrite::PRIVATE.write_at(folder, name, text.as_bytes())
        };
        write().map_err(|error| {
            let advice = format!("{error}; to start afresh, remove {}", self.folder);
            Error::File(self.on_host(), io::Error::other(advice))
        })
    }
}

/// The text of one of the host's files, if it exists.
pub(super) fn read_text(path: &Utf8Path) -> Result<Option<String>, Error> {
    match pari_os::read_regular(CWD, path, Symlinks::Follow, LARGEST_FILE) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::File(path.into(), error)),
    }
}
