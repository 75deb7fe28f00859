//! The project's other folders: those that `allow write` names, and work trees that were approved.

use std::fs::OpenOptions;
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Repository, host_view};
use pari_grant::{Grant, Grants};
use pari_paths::Paths;

use crate::project::Project;

/// The file in the state folder that lists the work trees which approved commands made.
const WORK_TREES: &str = "work-trees";

/// Adds the further roots to `paths`. `everywhere` are the grants that every command has.
pub(crate) fn add(project: &Project, everywhere: &Grants, paths: &mut Paths) {
    for grant in everywhere {
        if let Grant::Write(folder) = grant
            && !folder.is_glob()
        {
            paths.add_root(folder.anchored(&project.roots.home, project.root()).as_path().as_ref());
        }
    }
    for top in project.approved_work_trees() {
        paths.add_root(top.as_ref());
    }
}

impl Project {
    /// The work trees outside the project that approved commands have made.
    pub(crate) fn approved_work_trees(&self) -> Vec<Utf8PathBuf> {
        let listed = std::fs::read_to_string(self.state_dir.join(WORK_TREES)).unwrap_or_default();
        // A work tree may have been removed, and something else be at its path now.
        let is_own = |it: Repository| it.is_verified() && self.roots.git.contains(&it.common_dir);
        let tops = listed.split_terminator('\0').map(Utf8PathBuf::from);
        tops.filter(|top| Repository::at(top, &host_view).is_some_and(is_own)).collect()
    }

    /// Makes a work tree that an approved command has made a further root, from the next line on.
    pub fn add_work_tree(&self, top: &Utf8Path) -> io::Result<()> {
        let file =
            OpenOptions::new().create(true).append(true).open(self.state_dir.join(WORK_TREES));
        file?.write_all(format!("{top}\0").as_bytes())
    }
}
