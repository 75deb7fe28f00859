//! Covering the user's files that hold secrets.

use std::path::{Path, PathBuf};

use pari_grant::{Grant, Grants, PathPattern};

use crate::paths::Paths;
use crate::regions::Regions;
use crate::scan::ProjectScan;
use crate::secret_file::kind_of;
use crate::text::lossy;

impl Paths {
    /// Puts a redacted copy or a mask over each of the user's files with secrets that no `read` names.
    pub(super) fn redact_secret_files(
        &self,
        regions: &mut Regions,
        scan: &ProjectScan,
        grants: &Grants,
        named: &[(PathBuf, bool)],
    ) {
        let is_scan_current = scan.take_first_use();
        for file in scan.secret_files() {
            let path = file.path();
            if grants.iter().any(|grant| self.shows_secret_file(grant, path))
                || named.iter().any(|(named, writes)| named == path && !writes)
            {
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

    /// Whether a grant is a `read` that names this file with secrets. One for a folder around it is not.
    pub fn shows_secret_file(&self, grant: &Grant, file: &Path) -> bool {
        let Grant::Read(pattern) = grant else { return false };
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
}
