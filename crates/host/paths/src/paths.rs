//! What kind of place each path is for one project's commands.

mod settings;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Variables;
use pari_grant::{Grant, Place};
use pari_os::is_within;

use crate::deny::{self, Denied};
use crate::follow::{SymlinkChain, follow_symlinks, is_virtual};
use crate::hook_facts::{GitHooks, git_variables};
use crate::listing::Listing;
use crate::roots::{Roots, TMP};
use crate::text::lossy;

/// The names of the folders that hold a repository of git, Jujutsu or Mercurial.
pub const REPOSITORY_FOLDERS: [&str; 3] = [".git", ".jj", ".hg"];

pub(crate) fn is_repository_folder(name: &OsStr) -> bool {
    REPOSITORY_FOLDERS.iter().any(|it| name == *it)
}

/// The machine's paths as one project's commands see them.
#[derive(Debug)]
pub struct Paths {
    pub(crate) roots: Roots,
    /// The project's other folders, which every command may write.
    further_roots: Vec<Utf8PathBuf>,
    /// The variables that move a credential or an agent's settings.
    pub(crate) location_variables: Variables,
    /// The variables that say where git's settings are.
    pub(crate) git_variables: Variables,
    /// What git's settings say about the hooks of the project's own repository.
    pub(crate) own_hooks: OnceLock<GitHooks>,
    /// What the host runs in each root, in the order of the roots.
    host_run: OnceLock<Vec<Vec<PathBuf>>>,
    /// The deny set. It is resolved on first use, because many lines name no path at all.
    denied: OnceLock<Vec<Denied>>,
    home_listing: OnceLock<Listing>,
    /// Host paths that stay visible although the private `/tmp` would cover them.
    pub(crate) shown_in_tmp: Vec<PathBuf>,
    /// What some rule lets some command write, beyond the project.
    granted: Vec<PathBuf>,
    settings: OnceLock<Vec<PathBuf>>,
    /// The settings of each subfolder that has been asked about.
    nested_settings: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
    users_settings: OnceLock<Vec<PathBuf>>,
}

impl Paths {
    /// `granted` holds every grant that a rule could give.
    pub fn new<'a>(
        roots: Roots,
        variables: &Variables,
        granted: impl IntoIterator<Item = &'a Grant>,
    ) -> Self {
        let always = [&roots.home, &roots.project].into_iter().chain(&roots.git);
        let mut shown: Vec<PathBuf> = always.map(Into::into).collect();
        let mut writable = Vec::new();
        for grant in granted {
            if let Grant::Read(pattern) | Grant::Write(pattern) = grant {
                let root = PathBuf::from(pattern.anchored(&roots.home, &roots.project).root());
                if matches!(grant, Grant::Write(_)) {
                    writable.push(root.clone());
                }
                shown.push(root);
            }
        }
        if let Some(search_path) = pari_git::variable(variables, "PATH") {
            shown.extend(std::env::split_paths(search_path));
        }
        // What the host does not have, a command may make in the private folder.
        shown.retain(|path| path.starts_with(TMP) && path != Path::new(TMP) && path.exists());

        let mut paths = Self {
            roots,
            further_roots: Vec::new(),
            location_variables: deny::location_variables(variables),
            git_variables: git_variables(variables),
            host_run: OnceLock::new(),
            own_hooks: OnceLock::new(),
            denied: OnceLock::new(),
            home_listing: OnceLock::new(),
            shown_in_tmp: shown,
            granted: Vec::new(),
            settings: OnceLock::new(),
            nested_settings: Mutex::default(),
            users_settings: OnceLock::new(),
        };
        paths.granted = writable.iter().map(|root| paths.follow(root).real).collect();
        paths
    }

    /// Makes a folder that every command may write a further root of the project. One that could
    /// not be a project, such as the home, stays an ordinary writable folder.
    pub fn add_root(&mut self, folder: &Path) {
        let Some(real) = self.follow_unplanted(folder) else { return };
        let is_fit = real.is_dir()
            && real.iter().count() > 2
            && !self.roots.is_shared_folder(&real)
            && !real.iter().any(|name| name == ".git")
            && self.place(&real) == Place::Outside;
        if is_fit && let Ok(root) = Utf8PathBuf::try_from(real) {
            log::debug!("{root} is a further root of the project");
            self.further_roots.push(root);
            self.settings = OnceLock::new();
            self.host_run = OnceLock::new();
        }
    }

    /// The folders that this was made from.
    pub fn roots(&self) -> &Roots {
        &self.roots
    }

    /// The project's folder, and then its further roots. One of those may hold another.
    pub fn project_roots(&self) -> impl Iterator<Item = &Utf8Path> + Clone {
        [&self.roots.project].into_iter().chain(&self.further_roots).map(Utf8PathBuf::as_path)
    }

    /// Where the host has the file that commands know as `path`.
    pub fn on_host(&self, path: &Path) -> PathBuf {
        match (&self.roots.tmp, path.strip_prefix(TMP)) {
            (Some(tmp), Ok(rest)) if self.is_private(path) => tmp.as_std_path().join(rest),
            _ => path.to_owned(),
        }
    }

    /// [`Self::on_host`], as git's readers take it.
    pub fn view(&self) -> impl Fn(&Utf8Path) -> Utf8PathBuf {
        |path| lossy(self.on_host(path.as_ref()))
    }

    /// Whether the home had nothing on the way to `path` when this was first asked. The tables name
    /// hundreds of paths there, and a user has few of them.
    pub fn home_lacks(&self, path: &Path) -> bool {
        self.home_listing.get_or_init(|| Listing::of(self.roots.home.as_ref())).lacks(path)
    }

    /// Follows every symlink of an absolute path.
    pub fn follow(&self, path: &Path) -> SymlinkChain {
        let mut roots = [&self.roots.project, &self.roots.home].into_iter().map(AsRef::as_ref);
        let start = roots.find(|root| is_within(path, root)).unwrap_or(Path::new("/"));
        self.follow_from(start, path.strip_prefix(start).unwrap_or(path))
    }

    /// Follows `rest` from a folder that is known to have no symlink in it.
    pub fn follow_from(&self, real_folder: &Path, rest: &Path) -> SymlinkChain {
        follow_symlinks(real_folder, rest, |path| {
            if is_within(path, TMP.as_ref()) { self.on_host(path).into() } else { path.into() }
        })
    }

    /// Where a path leads, unless a command could have aimed a symlink on the way at anything.
    pub fn follow_unplanted(&self, path: &Path) -> Option<PathBuf> {
        let chain = self.follow(path);
        let mut folders = chain.links.iter().filter_map(|link| link.parent());
        if folders.any(|folder| self.is_writable(folder)) { None } else { Some(chain.real) }
    }

    /// An absolute path with its symlinks followed, and what kind of place that is.
    pub fn locate(&self, path: &Path) -> (PathBuf, Place) {
        let SymlinkChain { real, links } = self.follow(path);
        let place = match (self.place(&real), self.credential_holding(&links)) {
            (Place::Project | Place::Outside, Some(credential)) => credential,
            (place, _) => place,
        };
        (real, place)
    }

    /// Whether a path without symlinks is a credential or pari's state. Unlike [`Self::place`], this
    /// reads none of the project's settings.
    pub fn is_in_deny_set(&self, real: &Path) -> bool {
        self.roots.state.iter().any(|folder| real.starts_with(folder)) || self.is_credential(real)
    }

    /// Whether a path ends there, or crosses a symlink in a credential's folder.
    pub fn leads_to_deny_set(&self, chain: &SymlinkChain) -> bool {
        self.is_in_deny_set(&chain.real) || self.credential_holding(&chain.links).is_some()
    }

    /// A symlink inside a credential's folder is part of the credential, wherever it leads.
    fn credential_holding(&self, links: &[PathBuf]) -> Option<Place> {
        links.iter().filter_map(|link| link.parent()).find_map(|folder| self.credential_at(folder))
    }

    /// What kind of place a path without symlinks is.
    pub fn place(&self, real: &Path) -> Place {
        let Roots { git, state, .. } = &self.roots;
        if state.iter().any(|folder| real.starts_with(folder)) {
            Place::State
        } else if let Some(credential) = self.credential_at(real) {
            credential
        } else if git.iter().any(|folder| real.starts_with(folder)) {
            Place::Git
        } else if let Some(inner) = self.project_roots().find_map(|it| real.strip_prefix(it).ok()) {
            if inner.iter().any(is_repository_folder) {
                Place::Git
            } else if self.is_settings(real) {
                Place::Settings
            } else {
                Place::Project
            }
        } else if self.is_private(real) || is_virtual(real) {
            Place::Scratch
        } else {
            Place::Outside
        }
    }

    /// Whether a sandboxed command could have made `path`, or any symlink on the way to it.
    pub fn is_within_reach(&self, path: &Path) -> bool {
        let SymlinkChain { real, links } = self.follow(path);
        links.iter().chain([&real]).any(|step| self.is_writable(step))
    }

    /// Whether some command may write the host's file at this path, which has no symlink in it.
    pub fn is_writable(&self, real: &Path) -> bool {
        self.project_roots().any(|root| real.starts_with(root))
            || self.is_private(real)
            || is_virtual(real)
            || self.granted.iter().any(|root| real.starts_with(root))
    }

    /// Whether the path lies in the private `/tmp`.
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        self.roots.tmp.is_some()
            && path.starts_with(TMP)
            && !self.shown_in_tmp.iter().any(|root| path.starts_with(root))
    }

    pub(crate) fn denied(&self) -> &[Denied] {
        self.denied.get_or_init(|| deny::resolve(self))
    }

    /// Whether a path without symlinks lies in the deny set.
    pub fn is_credential(&self, real: &Path) -> bool {
        self.credential_at(real).is_some()
    }

    fn credential_at(&self, real: &Path) -> Option<Place> {
        let denied = self.denied().iter().find(|denied| is_within(real, &denied.real))?;
        Some(Place::Credential(lossy(denied.name.clone())))
    }
}
