//! Making git's folders and agents' settings read-only.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use pari_git::{Link, Repository};
use pari_grant::{Grant, Place};
use pari_os::{name_of, parent_of};

use super::Opening;
use crate::host_run::settings_files;
use crate::paths::Paths;
use crate::regions::Regions;
use crate::scan::ProjectScan;
use crate::text::lossy;

impl Paths {
    /// Makes git folders and settings read-only, less those that the command is to write.
    pub(super) fn protect(&self, regions: &mut Regions, scan: &ProjectScan, opening: Opening<'_>) {
        let writes_git = opening.grants.contains(&Grant::GitWrite);
        let is_opened = |git: &Path| {
            let is_part_of =
                |own: &Repository| git.starts_with(&own.common_dir) || self.points_into(git, own);
            writes_git
                && (opening.repositories.is_empty() || opening.repositories.iter().any(is_part_of))
        };
        // A folder that only this command may write is not scanned, but its top is protected.
        let granted = regions.writable_host_paths().filter(|it| self.place(it) == Place::Outside);
        let granted: Vec<PathBuf> = granted.filter(|_| !writes_git).map(Into::into).collect();
        let tops: Vec<PathBuf> = scan.repositories().collect();
        // A checkout has to update a project's settings, or it would stop half way. A guard watches
        // them meanwhile.
        if !writes_git && !opening.grants.contains(&Grant::Settings) {
            self.protect_settings(regions, &tops, &granted);
            self.protect_nested_settings(regions, scan);
        }
        if !writes_git {
            for path in scan.found() {
                if name_of(path) == ".jj" || name_of(path) == ".hg" {
                    regions.freeze(&self.follow(path).real);
                }
            }
        }
        let nested = tops.iter().chain(&granted).map(|top| top.join(".git"));
        for git in self.roots.git.iter().map(PathBuf::from).chain(nested) {
            let real = self.follow(&git).real;
            if !is_opened(&real) {
                regions.freeze(&real);
            } else if self.roots.git.iter().any(|own| *own == real) {
                regions.show(real, true);
            }
        }
        // A submodule's git folder lies within its superproject's.
        for own in opening.repositories.iter().filter(|_| writes_git) {
            if self.place(own.common_dir.as_ref()) == Place::Git {
                regions.show(own.common_dir.clone().into(), true);
            }
        }
        if !opening.grants.contains(&Grant::Settings) {
            for setting in self.users_settings() {
                regions.freeze(setting);
            }
        }
    }

    /// Makes the settings of each root read-only, and those at the top of each `granted` folder.
    /// Of the `repositories`, a work tree inside a settings folder is writable, less its own.
    fn protect_settings(
        &self,
        regions: &mut Regions,
        repositories: &[PathBuf],
        granted: &[PathBuf],
    ) {
        for setting in self.settings() {
            regions.freeze(setting);
        }
        let work_trees = repositories.iter().filter(|top| self.is_work_tree_in_settings(top));
        for top in work_trees.chain(granted.iter().filter(|it| !self.roots.is_shared_folder(it))) {
            regions.show(top.clone(), true);
            for setting in self.settings_of(top) {
                regions.freeze(&setting);
            }
        }
    }

    /// Does the same in the subfolders, in which the user may start an agent or git too. Only what
    /// the scan has found is looked at.
    fn protect_nested_settings(&self, regions: &mut Regions, scan: &ProjectScan) {
        let mut protected = BTreeMap::<&OsStr, Vec<&str>>::from([(".git".as_ref(), Vec::new())]);
        for path in pari_clients::protected() {
            let first_name = Path::new(path).iter().next().unwrap_or_default();
            protected.entry(first_name).or_default().push(path);
        }
        for found in scan.found() {
            let name = name_of(found);
            let Some((names, folder)) = protected.get(name).zip(parent_of(found)) else { continue };
            if self.project_roots().any(|root| root == folder) || !self.has_own_settings(folder) {
                continue;
            }
            let mut paths = if name == ".git" { self.run_by_git(folder) } else { Vec::new() };
            for name in names {
                paths.push(self.follow_from(folder, name.as_ref()).real);
                for file in settings_files(folder, name) {
                    paths.extend(self.run_by_agent(&file, folder));
                }
            }
            for path in paths {
                regions.freeze(&path);
            }
        }
    }

    /// Whether a `.git` file is that of one of the repository's submodules or work trees.
    fn points_into(&self, pointer: &Path, own: &Repository) -> bool {
        let other =
            pointer.parent().and_then(|tree| Repository::at(&lossy(tree.into()), &self.view()));
        other.is_some_and(|other| {
            other.link != Link::Unverified && other.git_dir.starts_with(&own.common_dir)
        })
    }
}
