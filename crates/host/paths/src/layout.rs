//! From grants and limits to what one sandbox shows at each path.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use pari_git::{Link, Repository};
use pari_grant::{Grant, Grants, Limits, PathPattern, Place};
use pari_os::{name_of, parent_of};

use crate::error::Error;
use crate::expand::expand;
use crate::host_run::settings_files;
use crate::paths::Paths;
use crate::regions::{Access, Regions};
use crate::roots::TMP;
use crate::scan::ProjectScan;
use crate::secret_file::{SecretFile, kind_of};
use crate::text::lossy;
use crate::tracked::Tracked;

/// What one sandbox is to open, and what it must not.
#[derive(Clone, Copy)]
pub struct Opening<'a> {
    /// All of the command's grants, anchored.
    pub grants: &'a Grants,
    /// What no grant overrides.
    pub limits: &'a Limits,
    /// The repositories that a git write is for. Without any it is for all of the project's.
    pub repositories: &'a [Repository],
    /// Whether the command is a git that compares the work tree with the index.
    pub is_for_git: bool,
}

impl Paths {
    /// Lays a sandbox out: first what is writable, then what is protected, then what is hidden.
    pub fn regions(&self, scan: &ProjectScan, opening: Opening<'_>) -> Result<Regions, Error> {
        let mut regions = Regions::default();
        regions.at.extend(self.roots.tmp.iter().map(|tmp| (TMP.into(), Access::Write(tmp.into()))));
        for path in self.shown_in_tmp.iter().filter(|path| **path != self.roots.home) {
            regions.show(self.follow(path).real, false);
        }
        for root in self.project_roots() {
            regions.show(root.into(), true);
        }
        let named = self.open_granted(&mut regions, opening.grants)?;
        self.protect(&mut regions, scan, opening);
        self.hide_credentials(&mut regions, &named);
        self.redact_secret_files(&mut regions, scan, opening.grants, &named);
        self.apply_limits(&mut regions, scan, opening)?;
        for folder in &self.roots.state {
            regions.hide(folder.as_std_path());
            regions.credentials.push(folder.into());
        }
        Ok(regions)
    }

    /// Opens what the grants name, and returns the paths that they spell out in full.
    fn open_granted(
        &self,
        regions: &mut Regions,
        grants: &Grants,
    ) -> Result<Vec<(PathBuf, bool)>, Error> {
        let mut named = Vec::new();
        for grant in grants {
            let (pattern, writes) = match grant {
                Grant::Read(pattern)
                    if pattern.is_glob() && self.is_seen_anyway(pattern.root().as_ref()) =>
                {
                    continue;
                }
                Grant::Read(pattern) | Grant::Socket(pattern) => (pattern, false),
                Grant::Write(pattern) => (pattern, true),
                _ => continue,
            };
            for path in expand(pattern)? {
                let Some(real) = self.follow_unplanted(&path) else { continue };
                regions.symlinks.extend(self.follow(&path).links);
                if !pattern.is_glob() {
                    named.extend([(path, writes), (real.clone(), writes)]);
                }
                if matches!(grant, Grant::Socket(_)) {
                    if real.metadata().is_ok_and(|status| status.file_type().is_socket()) {
                        regions.sockets.push(real.clone());
                        regions.show(real, false);
                    }
                } else if real != Path::new(TMP)
                    && (writes || !self.project_roots().any(|root| real.starts_with(root)))
                {
                    regions.show(real, writes);
                }
            }
        }
        Ok(named)
    }

    /// Whether a wildcard below `root` needs no mounts: it is in the project, or starts at `/`.
    fn is_seen_anyway(&self, root: &Path) -> bool {
        root.parent().is_none() || self.project_roots().any(|own| root.starts_with(own))
    }

    /// Makes git folders and settings read-only, less those that the command is to write.
    fn protect(&self, regions: &mut Regions, scan: &ProjectScan, opening: Opening<'_>) {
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

    /// Hides each credential that no grant names. A grant for a folder around it opens nothing.
    fn hide_credentials(&self, regions: &mut Regions, named: &[(PathBuf, bool)]) {
        let mut opened = Vec::new();
        for denied in self.denied() {
            match named
                .iter()
                .filter(|(path, _)| *path == denied.name || *path == denied.real)
                .map(|(_, writes)| *writes)
                .max()
            {
                Some(writes) => {
                    regions.symlinks.extend(self.follow(&denied.name).links);
                    opened.push((denied.real.clone(), writes));
                }
                None => {
                    regions.credentials.push(denied.real.clone());
                    if denied.exists {
                        regions.hide(&denied.real);
                    } else {
                        regions.hidden.push(denied.real.clone());
                    }
                }
            }
        }
        let inner = named.iter().filter(|(path, _)| {
            matches!(self.place(path), Place::Credential(_)) && self.follow(path).links.is_empty()
        });
        for (path, writes) in opened.into_iter().chain(inner.cloned()) {
            regions.hidden.retain(|hidden| *hidden != path);
            regions.credentials.retain(|credential| *credential != path);
            regions.at.remove(&path);
            regions.opened.push(path.clone());
            regions.show(path, writes);
        }
    }

    /// Puts a redacted copy or a mask over each of the user's files with secrets that no grant names.
    fn redact_secret_files(
        &self,
        regions: &mut Regions,
        scan: &ProjectScan,
        grants: &Grants,
        named: &[(PathBuf, bool)],
    ) {
        let is_scan_current = scan.take_first_use();
        for file in scan.secret_files() {
            let path = file.path();
            let is_shown_by = |grant: &Grant| match grant {
                Grant::Read(pattern) | Grant::Write(pattern) => {
                    self.shows_secret_file(pattern, path)
                }
                _ => false,
            };
            if grants.iter().any(is_shown_by) || named.iter().any(|(named, _)| named == path) {
                regions.opened.push(path.into());
                continue;
            }
            // A command can aim a symlink anywhere, so a copy only ever narrows what is in sight.
            if !regions.shows_host_file(path) {
                continue;
            }
            if is_scan_current && file.remembered().is_some() {
                // The monitor has just seen the file and its folders, so neither needs a `stat`.
                regions.hidden.push(path.into());
            } else {
                regions.hide(path);
                if !regions.at.contains(path) {
                    continue;
                }
            }
            regions.at.insert(path.into(), file.access());
            regions.redacted.push(path.into());
        }
    }

    /// Whether a grant names this file with secrets. One for a folder around it does not.
    pub fn shows_secret_file(&self, pattern: &PathPattern, file: &Path) -> bool {
        let text = lossy(file.into());
        (pattern.covers(&text) && !text.parent().is_some_and(|folder| pattern.covers(folder)))
            || self.links_to(pattern, file)
    }

    /// Whether the pattern names a `.env` that is a link to `file`. The link opens nothing else.
    fn links_to(&self, pattern: &PathPattern, file: &Path) -> bool {
        kind_of(pattern.as_path().as_ref()).is_some()
            && !file.starts_with(&self.roots.project)
            && self.follow(pattern.as_path().as_ref()).real == file
    }

    /// The paths that a rule's pattern names, with no link followed.
    pub(crate) fn matches(
        &self,
        scan: &ProjectScan,
        pattern: &PathPattern,
    ) -> Result<Vec<PathBuf>, Error> {
        if !ProjectScan::looks_for(&self.roots.project, pattern) {
            return expand(pattern);
        }
        let found = scan.found().map(PathBuf::from);
        Ok(found.filter(|path| pattern.covers(&lossy(path.clone()))).collect())
    }

    /// Where the matches of all these patterns lead.
    pub(crate) fn real_matches(
        &self,
        scan: &ProjectScan,
        patterns: &[PathPattern],
    ) -> Result<Vec<PathBuf>, Error> {
        let mut found = Vec::new();
        for pattern in patterns {
            found.extend(self.matches(scan, pattern)?.iter().map(|path| self.follow(path).real));
        }
        Ok(found)
    }

    fn apply_limits(
        &self,
        regions: &mut Regions,
        scan: &ProjectScan,
        opening: Opening<'_>,
    ) -> Result<(), Error> {
        let limits = opening.limits;
        if limits.read_only {
            for root in self.project_roots().chain(self.roots.git.iter().map(AsRef::as_ref)) {
                regions.freeze(root.as_ref());
            }
        }
        for path in self.real_matches(scan, &limits.unwritable)? {
            regions.freeze(&path);
        }
        let unreadable = self.real_matches(scan, &limits.unreadable)?;
        let hidden = unreadable
            .iter()
            .map(PathBuf::as_path)
            .chain(scan.secret_files().iter().map(SecretFile::path));
        let tracked = if opening.is_for_git || opening.grants.contains(&Grant::GitWrite) {
            self.tracked(hidden, opening.repositories)
        } else {
            Tracked::default()
        };
        for path in &unreadable {
            tracked.hide(regions, path);
        }
        tracked.mark_unseen(regions);
        Ok(())
    }
}
