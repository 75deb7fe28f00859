//! Showing a line the clone or the work tree that one of its parts makes outside the project.

use std::fs;

use camino::Utf8PathBuf;
use pari_grant::{Grant, Grants};
use pari_needs::GitPurpose;
use pari_policy::{Decision, PartDecision};

/// The empty folders that were made before a line starts, so that its own sandbox can mount them.
/// Those that git leaves empty are removed when this is dropped.
#[derive(Default)]
pub struct NewFolders {
    /// Innermost first.
    created: Vec<Utf8PathBuf>,
}

impl NewFolders {
    /// Makes the folders that an approved line's git is to fill, if the line has other parts, and
    /// adds a read of each to `grants`. One that cannot be made is left for git's part to report.
    pub fn prepare(decision: &Decision, grants: &mut Grants) -> Self {
        let mut folders = Self::default();
        let plans = decision.parts.iter().filter_map(PartDecision::plan);
        for target in plans.filter_map(|plan| plan.git.as_ref()) {
            let makes_folder =
                target.call.purpose == Some(GitPurpose::AddWorkTree) || target.creates.is_some();
            if !makes_folder || decision.parts.len() == 1 {
                continue;
            }
            for place in target.places.iter().filter(|place| place.symlink_metadata().is_err()) {
                let missing = place.ancestors().take_while(|it| it.symlink_metadata().is_err());
                folders.created.splice(..0, missing.map(Utf8PathBuf::from));
                if fs::create_dir_all(place).is_ok() {
                    grants.insert(Grant::Read(place.clone().into()));
                }
            }
        }
        folders
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        for folder in &self.created {
            // rmdir() removes only a folder that is empty.
            let _ = fs::remove_dir(folder);
        }
    }
}
