//! The process that pari acts for, and where its user keeps pari's state.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::variable;
use pari_init::message::Variables;
use pari_store::{Locations, Store};

use crate::error::Error;

/// The process that pari acts for.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// Its environment.
    pub variables: Variables,
    /// Its working folder.
    pub folder: Utf8PathBuf,
    /// Its mask for new files' modes.
    pub umask: u32,
    /// The `pari` binary, which also runs inside each sandbox.
    pub binary: PathBuf,
}

impl Surroundings {
    /// Those of this process, with `binary` as the path of `pari`.
    pub fn current(binary: PathBuf) -> Result<Self, Error> {
        let folder = std::env::current_dir().map_err(|error| Error::Folder(".".into(), error))?;
        Ok(Self {
            variables: std::env::vars_os().collect(),
            folder: folder.try_into().map_err(|_| Error::BadPath("the current folder"))?,
            umask: pari_init::gate::umask(),
            binary,
        })
    }

    /// The user's home, with its symlinks resolved.
    pub fn home(&self) -> Result<Utf8PathBuf, Error> {
        let home =
            variable(&self.variables, "HOME").map(Utf8Path::new).filter(|home| home.is_absolute());
        resolve_symlinks(home.ok_or(Error::BadPath("$HOME"))?)
    }

    /// `$PARI_HOME`, else `~/.pari`.
    pub fn pari_home(&self) -> Result<Utf8PathBuf, Error> {
        match self.variables.get(OsStr::new("PARI_HOME")).filter(|named| !named.is_empty()) {
            // A relative one would lead to other rules from each folder, such as a project's own.
            Some(named) => match named.to_str().map(Utf8Path::new) {
                Some(path) if path.is_absolute() => resolve_symlinks(path),
                _ => Err(Error::BadPath("$PARI_HOME")),
            },
            None => resolve_symlinks(&self.home()?.join(".pari")),
        }
    }

    /// A store for the user's own rules, which need no project.
    pub fn user_store(&self) -> Result<Store, Error> {
        let pari_home = self.pari_home()?;
        // This folder never holds a project's rule file, so only the user's rules load.
        Ok(Store::new(locations(pari_home.clone(), &pari_home.join("projects"))))
    }
}

/// The usual places of a project's rules and state.
pub(crate) fn locations(pari_home: Utf8PathBuf, project: &Utf8Path) -> Locations {
    Locations {
        pari_home,
        admin: "/etc/pari".into(),
        session_dir: None,
        project: project.into(),
        identity: project.into(),
        outer_projects: Vec::new(),
    }
}

/// An absolute path with the symlinks resolved in as much of it as exists.
pub(crate) fn resolve_symlinks(path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
    match (path.canonicalize_utf8(), path.parent().zip(path.file_name())) {
        (Err(error), Some((folder, name))) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolve_symlinks(folder)?.join(name))
        }
        (found, _) => found.map_err(|error| Error::Folder(path.into(), error)),
    }
}
