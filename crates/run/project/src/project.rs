//! Which project a call is for, and where pari keeps what belongs to it.

use std::fs::{DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Repository, host_view};
use pari_home::HomeState;
use pari_paths::Roots;
use pari_sandbox::{Session, SessionName};
use pari_store::{Locations, StateFolder, Store, project_key};

use crate::cleanup;
use crate::error::Error;
use crate::surroundings::{Surroundings, locations, resolve_symlinks};

/// Folders that each sandbox replaces with its own, or that the host runs programs and rules from.
const SYSTEM: &[&str] =
    &["/tmp", "/run", "/dev", "/proc", "/sys", "/etc", "/etc/pari", "/usr", "/usr/bin", "/var"];

/// A project, fixed for as long as this is held.
pub struct Project {
    /// The process that pari acts for.
    pub surroundings: Surroundings,
    /// The folders that paths are measured from.
    pub roots: Roots,
    /// Its repository, unless a command could have planted the `.git` that points to it.
    pub repository: Option<Repository>,
    /// The folder that holds its private home and `/tmp`, its sessions' sockets and what was set aside.
    pub state_dir: Utf8PathBuf,
    store: Store,
    /// Set once the state folder is known to be this project's.
    is_claimed: OnceLock<()>,
}

impl Project {
    /// The folder `named`, else the work tree around the current folder, else the nearest folder
    /// with a `.pari`, else the current folder. Nothing is written, unless the project was moved.
    pub fn find(
        surroundings: Surroundings,
        named: Option<&Utf8Path>,
        session_dir: Option<&Utf8Path>,
    ) -> Result<Self, Error> {
        let home = surroundings.home()?;
        let pari_home = surroundings.pari_home()?;
        let session_dir = session_dir
            .map(|folder| resolve_symlinks(&surroundings.folder.join(folder)))
            .transpose()?;
        let limits = SearchLimits { home: &home, pari_home: &pari_home };

        let here = &surroundings.folder;
        let root = match named.map(|named| here.join(named)) {
            Some(named) => named
                .read_dir()
                .and_then(|_| named.canonicalize_utf8())
                .map_err(|error| Error::Folder(named, error))?,
            None => limits.enclosing(here).to_owned(),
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
        let outer = limits.around(&root).skip(1).filter(|folder| limits.has_pari_folder(folder));
        let store = Store::new(Locations {
            identity: identity.clone(),
            outer_projects: outer.map(Into::into).collect(),
            session_dir,
            ..locations(pari_home.clone(), &root)
        });
        let state_dir = StateFolder::of(&pari_home, &root).0;
        let git = repository.iter().map(|repository| repository.common_dir.clone()).collect();
        let roots = Roots { home, project: root, git, state, tmp: Some(state_dir.join("tmp")) };
        if roots.is_run_by_host(roots.project.as_ref()) {
            return Err(Error::NotAProject(roots.project, "programs that run outside any sandbox"));
        } else if roots.project.starts_with(&roots.home)
            && roots.is_shared_folder(roots.project.as_ref())
        {
            return Err(Error::NotAProject(roots.project, "other programs' files"));
        }
        let project =
            Self { surroundings, roots, repository, state_dir, store, is_claimed: OnceLock::new() };
        // Its trust has to have followed it before any rule is read. A failure is reported by
        // whatever needs the state folder.
        if !project.state_dir.exists()
            && StateFolder::before_move(&pari_home, project.root()).is_some()
        {
            let _ = project.make_state_dir();
        }
        Ok(project)
    }

    /// The project's folder.
    pub fn root(&self) -> &Utf8Path {
        &self.roots.project
    }

    /// How a command for this project starts, to be typed in its folder. That takes an option if
    /// the folder is part of a larger project.
    pub fn pari(&self) -> String {
        let root = self.root();
        let home = &self.roots.home;
        match self.surroundings.pari_home() {
            Ok(pari_home)
                if (SearchLimits { home, pari_home: &pari_home }).enclosing(root) == root =>
            {
                "pari".to_owned()
            }
            _ => pari_bash::join(&["pari", "--project", root.as_str()]),
        }
    }

    /// Where a line starts unless it is told otherwise: the current folder, if that is in the project.
    pub fn start(&self) -> &Utf8Path {
        let here = &self.surroundings.folder;
        if here.starts_with(self.root()) { here } else { self.root() }
    }

    /// Where the host has what its commands know as `/tmp`.
    pub fn private_tmp(&self) -> Result<Utf8PathBuf, Error> {
        self.make_state_dir().map(|()| self.state_dir.join("tmp"))
    }

    /// Its rules, settings, trust and log.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The file for the lines typed at its shells, which no command can read.
    pub fn history(&self) -> Result<Utf8PathBuf, Error> {
        self.make_state_dir().map(|()| self.state_dir.join("history"))
    }

    /// The sessions that are up, and whether anything runs in each.
    pub fn sessions(&self) -> Vec<(SessionName, bool)> {
        Session::list(&self.state_dir.join("sessions"))
    }

    /// Ends a session with all its processes, and says whether it was up.
    pub fn stop_session(&self, name: &SessionName) -> Result<bool, Error> {
        Ok(self.state_dir.join("sessions").exists() && self.session(name).stop()?)
    }

    /// Ends the project's sessions, and empties its private home and `/tmp`.
    pub fn clean(&self) -> Result<(), Error> {
        cleanup::clean(&StateFolder(self.state_dir.clone()))
    }

    /// Its private home. A linked work tree shares downloaded packages with the main one.
    pub fn private_home(&self) -> HomeState {
        let main = self.state_dir.with_file_name(project_key(self.store.identity()));
        HomeState::new(self.state_dir.clone(), main)
    }

    /// The session of this name, whether or not it is up.
    pub fn session(&self, name: &SessionName) -> Session {
        Session::new(&self.state_dir.join("sessions"), name.clone())
    }

    fn claim_state(&self) -> Result<(), Error> {
        // The last of the state folders is pari's home.
        let Some(pari_home) = self.roots.state.last() else { return Ok(()) };
        if self.store.identity() != self.root() {
            cleanup::claim(pari_home, self.store.identity())?;
        }
        if cleanup::claim(pari_home, self.root())? {
            // A record that cannot be read or saved is reported where it is used.
            let _ = self.store.tie_to_project();
        }
        Ok(())
    }

    /// Makes the private `/tmp`, inside folders that only this user can enter.
    pub fn make_state_dir(&self) -> Result<(), Error> {
        if self.is_claimed.get().is_none() {
            self.claim_state()?;
            let _ = self.is_claimed.set(());
        }
        let tmp = self.state_dir.join("tmp");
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

/// The folders at which the upward search for a project stops.
#[derive(Clone, Copy)]
struct SearchLimits<'a> {
    home: &'a Utf8Path,
    pari_home: &'a Utf8Path,
}

impl SearchLimits<'_> {
    /// `folder` and those around it, as far as they could be projects.
    fn around(self, folder: &Utf8Path) -> impl Iterator<Item = &Utf8Path> {
        let could_be =
            move |it: &&Utf8Path| !self.home.starts_with(it) && !SYSTEM.contains(&it.as_str());
        folder.ancestors().take_while(could_be)
    }

    fn has_pari_folder(self, folder: &Utf8Path) -> bool {
        let mark = folder.join(".pari");
        mark.symlink_metadata().is_ok() && mark != self.pari_home
    }

    fn enclosing(self, folder: &Utf8Path) -> &Utf8Path {
        let work_tree = self.around(folder).find(|it| it.join(".git").symlink_metadata().is_ok());
        work_tree
            .or_else(|| self.around(folder).find(|it| self.has_pari_folder(it)))
            .unwrap_or(folder)
    }
}
