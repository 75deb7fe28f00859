//! Which paths are settings: those of agents and of pari, and what the host runs from a project.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use camino::Utf8Path;
use pari_git::Repository;
use pari_os::is_within;

use super::Paths;
use crate::deny;
use crate::hook_facts::is_installed;
use crate::text::lossy;

/// pari's own settings, in each of its folders.
const OWN_SETTINGS: [&str; 2] = ["permissions", "config.toml"];

impl Paths {
    pub(super) fn is_settings(&self, real: &Path) -> bool {
        let is_among = |settings: &[PathBuf]| settings.iter().any(|it| is_within(real, it));
        if is_among(self.users_settings()) {
            return true;
        }
        // Inside a work tree that an agent keeps in its settings folder, only that tree's own count.
        let work_tree = if is_among(self.settings()) {
            let work_tree = real.ancestors().find(|folder| self.is_work_tree_in_settings(folder));
            if work_tree.is_none() {
                return true;
            }
            work_tree
        } else {
            None
        };
        let is_nested = |folder: &&Path| {
            self.project_roots().any(|root| folder.parent().is_some_and(|it| it.starts_with(root)))
                && work_tree.is_none_or(|top| folder.starts_with(top))
        };
        let mut folders = real.ancestors().skip(1).take_while(is_nested);
        folders.any(|folder| self.is_setting_of_nested(real, folder))
    }

    /// Whether `real` is protected for an agent or a git that is started in the subfolder `folder`.
    fn is_setting_of_nested(&self, real: &Path, folder: &Path) -> bool {
        let Ok(inner) = real.strip_prefix(folder) else { return false };
        if !self.has_own_settings(folder) {
            return false;
        }
        if pari_clients::protected().any(|name| inner.starts_with(name)) {
            return true;
        }
        let mut known = self.nested_settings.lock().unwrap_or_else(PoisonError::into_inner);
        let settings = known.entry(folder.into()).or_insert_with(|| {
            let is_here = |name| folder.join(name).symlink_metadata().is_ok();
            let has_any = folder.is_dir() && pari_clients::protected().chain([".git"]).any(is_here);
            if has_any { self.settings_of(folder) } else { Vec::new() }
        });
        settings.iter().any(|setting| is_within(real, setting))
    }

    /// Whether `folder` is one in which an agent may be started, and not an installed package.
    pub(crate) fn has_own_settings(&self, folder: &Path) -> bool {
        let mut inner = self.project_roots().filter_map(|root| folder.strip_prefix(root).ok());
        inner.any(|inner| !is_installed(inner))
    }

    /// Whether `folder` is a work tree of the project's repository that an agent keeps in its
    /// settings folder. It is ordinary work, unless the agent also loads settings from there.
    pub(crate) fn is_work_tree_in_settings(&self, folder: &Path) -> bool {
        let is_inside = |setting: &PathBuf| is_within(folder, setting) && folder != setting;
        let is_loaded = |root: &Utf8Path| {
            let inner = folder.strip_prefix(root).ok().and_then(Path::to_str);
            inner.is_some_and(|inner| {
                inner.starts_with(pari_clients::PARI_FOLDER)
                    || pari_clients::kind_of(inner).is_some()
            })
        };
        self.settings().iter().any(is_inside)
            && !self.project_roots().any(is_loaded)
            && Repository::at(&lossy(folder.into()), &self.view())
                .is_some_and(|it| it.is_verified() && self.roots.git.contains(&it.common_dir))
    }

    /// Where the settings of the project's roots really are, whether or not they exist.
    pub(crate) fn settings(&self) -> &[PathBuf] {
        self.settings.get_or_init(|| {
            let mut settings = Vec::new();
            for (root, host_run) in self.host_run_by_root() {
                settings.extend(self.named_settings(root.as_ref()));
                settings.extend_from_slice(host_run);
            }
            settings
        })
    }

    /// Each root of the project, with its [`Self::host_run_files`].
    pub fn host_run_by_root(&self) -> impl Iterator<Item = (&Utf8Path, &Vec<PathBuf>)> {
        let files = self.host_run.get_or_init(|| {
            self.project_roots().map(|root| self.host_run_files(root.as_ref())).collect()
        });
        self.project_roots().zip(files)
    }

    /// Where one folder's settings really are, and the other files that the host runs there.
    pub(crate) fn settings_of(&self, root: &Path) -> Vec<PathBuf> {
        self.named_settings(root).chain(self.host_run_files(root)).collect()
    }

    fn named_settings(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        pari_clients::protected().map(move |name| self.follow_from(root, name.as_ref()).real)
    }

    /// The user's own settings that commands could write, as they can where those are symlinks into
    /// a project of dotfiles.
    pub(crate) fn users_settings(&self) -> &[PathBuf] {
        self.users_settings.get_or_init(|| {
            let mut files = vec![PathBuf::from("/etc/pari/permissions")];
            for folder in &self.roots.state {
                files.extend(OWN_SETTINGS.map(|name| folder.join(name).into()));
            }
            for setting in pari_clients::hook_settings() {
                files.extend(deny::places(setting, &self.roots.home, &self.location_variables));
            }
            let follow =
                |file: PathBuf| if self.home_lacks(&file) { file } else { self.follow(&file).real };
            let real = files.into_iter().map(follow);
            real.filter(|path| self.is_writable(path)).collect()
        })
    }
}
