//! From grants and limits to what one sandbox shows at each path.

mod protected;
mod redacted;

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use pari_git::Repository;
use pari_grant::{Grant, Grants, Limits, PathPattern, Place};

use crate::error::Error;
use crate::expand::expand;
use crate::paths::Paths;
use crate::regions::{Access, Regions};
use crate::roots::TMP;
use crate::scan::ProjectScan;
use crate::secret_file::SecretFile;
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
