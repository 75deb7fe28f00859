//! Which project a call is for, and where pari keeps what belongs to it.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Repository, host_view, variable};
use pari_paths::Roots;
use pari_sandbox::{Session, SessionName};
use pari_store::{Locations, Store, project_key};

use crate::{Error, Variables};

/// Folders that each sandbox replaces with its own, or that the host runs programs and rules from.
const SYSTEM: &[&str] =
    &["/tmp", "/run", "/dev", "/proc", "/sys", "/etc", "/etc/pari", "/usr", "/usr/bin", "/var"];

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

    /// The user's home, with its links followed.
    pub fn home(&self) -> Result<Utf8PathBuf, Error> {
        let home =
            variable(&self.variables, "HOME").map(Utf8Path::new).filter(|home| home.is_absolute());
        real(home.ok_or(Error::BadPath("$HOME"))?)
    }

    /// `$PARI_HOME`, else `~/.pari`.
    pub fn pari_home(&self) -> Result<Utf8PathBuf, Error> {
        match self
            .variables
            .get(std::ffi::OsStr::new("PARI_HOME"))
            .filter(|named| !named.is_empty())
        {
            Some(named) => {
                real(&self.folder.join(named.to_str().ok_or(Error::BadPath("$PARI_HOME"))?))
            }
            None => real(&self.home()?.join(".pari")),
        }
    }

    /// A store for the user's own rules, which need no project.
    pub fn user_store(&self) -> Result<Store, Error> {
        let pari_home = self.pari_home()?;
        // No project's files are there.
        Ok(Store::new(locations(pari_home.clone(), &pari_home.join("projects"))))
    }
}

/// A project, fixed for as long as this is held.
pub struct Project {
    pub(crate) surroundings: Surroundings,
    pub(crate) roots: Roots,
    /// Its repository, unless the way there could have been planted.
    pub(crate) repository: Option<Repository>,
    /// Holds its private `/tmp`, its caches, its sessions' sockets and what was set aside.
    pub(crate) own: Utf8PathBuf,
    store: Store,
}

impl Project {
    /// The folder `named`, else the work tree around the current folder, else the nearest folder
    /// with a `.pari`, else the current folder. Nothing is written.
    pub fn find(
        surroundings: Surroundings,
        named: Option<&Utf8Path>,
        session_dir: Option<&Utf8Path>,
    ) -> Result<Self, Error> {
        let (home, pari_home) = (surroundings.home()?, surroundings.pari_home()?);
        let session_dir =
            session_dir.map(|folder| real(&surroundings.folder.join(folder))).transpose()?;
        let bounds = Bounds { home: &home, pari_home: &pari_home };

        let here = &surroundings.folder;
        let root = match named.map(|named| here.join(named)) {
            Some(named) => named
                .read_dir()
                .and_then(|_| named.canonicalize_utf8())
                .map_err(|error| Error::Folder(named, error))?,
            None => bounds.enclosing(here).to_owned(),
        };
        let state: Vec<_> = session_dir.iter().cloned().chain([pari_home.clone()]).collect();
        if home.starts_with(&root) {
            return Err(Error::NotAProject(root, "your whole home folder"));
        } else if SYSTEM.contains(&root.as_str()) {
            return Err(Error::NotAProject(root, "other programs' files and sockets"));
        } else if state.iter().any(|folder| root.starts_with(folder)) {
            return Err(Error::NotAProject(root, "pari's own state"));
        }

        let repository = Repository::discover(&root, &host_view).filter(Repository::is_verified);
        let is_whole_tree = |repository: &&Repository| repository.work_tree.as_ref() == Some(&root);
        let identity = repository
            .iter()
            .find(is_whole_tree)
            .map_or(&root, |repository| &repository.common_dir);
        let outer = bounds.around(&root).skip(1).filter(|folder| bounds.is_marked(folder));
        let store = Store::new(Locations {
            identity: identity.clone(),
            outer_projects: outer.map(Into::into).collect(),
            session_dir,
            ..locations(pari_home.clone(), &root)
        });
        let own = pari_home.join("projects").join(project_key(&root));
        let git = repository.iter().map(|repository| repository.common_dir.clone()).collect();
        let roots = Roots { home, project: root, git, state, tmp: Some(own.join("tmp")) };
        Ok(Self { surroundings, roots, repository, own, store })
    }

    /// The project's folder.
    pub fn root(&self) -> &Utf8Path {
        &self.roots.project
    }

    /// How a command for this project starts, to be typed in its folder. That takes an option if
    /// the folder is part of a larger project.
    pub fn pari(&self) -> String {
        let (root, home) = (self.root(), &self.roots.home);
        match self.surroundings.pari_home() {
            Ok(pari_home) if (Bounds { home, pari_home: &pari_home }).enclosing(root) == root => {
                "pari".to_owned()
            }
            _ => pari_bash::join(&["pari", "--project", root.as_str()]),
        }
    }

    /// Where a line starts unless it is told otherwise: the current folder, if that is in the project.
    pub fn start(&self) -> &Utf8Path {
        Some(self.surroundings.folder.as_path())
            .filter(|here| here.starts_with(self.root()))
            .unwrap_or(self.root())
    }

    /// Where the host has what its commands know as `/tmp`.
    pub fn private_tmp(&self) -> Result<Utf8PathBuf, Error> {
        self.make_own_folders().map(|()| self.own.join("tmp"))
    }

    /// Its rules, settings, trust and log.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The file for the lines typed at its shells, which no command can read.
    pub fn history(&self) -> Result<Utf8PathBuf, Error> {
        self.make_own_folders().map(|()| self.own.join("history"))
    }

    /// The sessions that are up, and whether anything runs in each.
    pub fn sessions(&self) -> Vec<(SessionName, bool)> {
        Session::list(&self.own.join("sessions"))
    }

    /// Ends a session with all its processes, and says whether it was up.
    pub fn stop_session(&self, name: &SessionName) -> Result<bool, Error> {
        Ok(self.own.join("sessions").exists() && self.session(name).stop()?)
    }

    /// Ends the project's sessions, and empties its private `/tmp` and caches.
    pub fn clean(&self) -> Result<(), Error> {
        for (name, _) in self.sessions() {
            self.stop_session(&name)?;
        }
        for folder in ["tmp", "cache"]
            .map(|name| self.own.join(name))
            .into_iter()
            .filter(|folder| folder.exists())
        {
            unlock(folder.as_ref());
            std::fs::remove_dir_all(&folder).map_err(|error| Error::Folder(folder, error))?;
        }
        Ok(())
    }

    pub(crate) fn session(&self, name: &SessionName) -> Session {
        Session::new(&self.own.join("sessions"), name.clone())
    }

    /// Makes the private `/tmp`, inside folders that only this user can enter.
    pub(crate) fn make_own_folders(&self) -> Result<(), Error> {
        let tmp = self.own.join("tmp");
        let make = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&tmp)?;
            std::fs::set_permissions(&tmp, Permissions::from_mode(0o1777))
        };
        // A command may have locked it.
        let is_ready =
            tmp.metadata().is_ok_and(|status| status.permissions().mode() & 0o700 == 0o700);
        if is_ready { Ok(()) } else { make().map_err(|error| Error::Folder(tmp.clone(), error)) }
    }
}

/// What the search for a project keeps clear of.
#[derive(Clone, Copy)]
struct Bounds<'a> {
    home: &'a Utf8Path,
    pari_home: &'a Utf8Path,
}

impl Bounds<'_> {
    /// `folder` and those around it, as far as they could be projects.
    fn around(self, folder: &Utf8Path) -> impl Iterator<Item = &Utf8Path> {
        let could_be =
            move |it: &&Utf8Path| !self.home.starts_with(it) && !SYSTEM.contains(&it.as_str());
        folder.ancestors().take_while(could_be)
    }

    fn is_marked(self, folder: &Utf8Path) -> bool {
        let mark = folder.join(".pari");
        mark.symlink_metadata().is_ok() && mark != self.pari_home
    }

    fn enclosing(self, folder: &Utf8Path) -> &Utf8Path {
        let work_tree = self.around(folder).find(|it| it.join(".git").symlink_metadata().is_ok());
        work_tree.or_else(|| self.around(folder).find(|it| self.is_marked(it))).unwrap_or(folder)
    }
}

fn locations(pari_home: Utf8PathBuf, project: &Utf8Path) -> Locations {
    let (admin, identity, project) = ("/etc/pari".into(), project.into(), project.into());
    Locations { pari_home, admin, session_dir: None, project, identity, outer_projects: Vec::new() }
}

/// Go leaves its cache's folders read-only, and nothing can be removed from those.
fn unlock(folder: &Path) {
    let _ = std::fs::set_permissions(folder, Permissions::from_mode(0o700));
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unlock(&entry.path());
        }
    }
}

/// An absolute path with the links followed in as much of it as exists.
fn real(path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
    match (path.canonicalize_utf8(), path.parent().zip(path.file_name())) {
        (Err(error), Some((folder, name))) if error.kind() == io::ErrorKind::NotFound => {
            Ok(real(folder)?.join(name))
        }
        (found, _) => found.map_err(|error| Error::Folder(path.into(), error)),
    }
}
