//! What git needs to see of the project's repository, beyond the project.

use std::path::Path;

use pari_git::{Repository, read_file};
use pari_paths::{Access, Regions};

use crate::home::Home;
use crate::shown::{Shown, is_missing};

impl Home<'_> {
    /// The work tree around the project, and the repository's git folder.
    pub(crate) fn repository_paths(&self) -> Shown {
        let roots = self.paths.roots();
        let mut shown = Shown::default();
        if roots.git.iter().any(|git| !git.starts_with(&roots.project)) {
            let repository = Repository::discover(&roots.project, &self.paths.view());
            let top = repository.and_then(|repository| repository.work_tree);
            for path in roots.git.iter().chain(&top) {
                shown.add(self.paths, path.as_ref());
            }
        }
        shown
    }

    /// Puts a symlink in place of the `.git` of each work tree that is out of sight. git takes a
    /// work tree without one for deleted, and `git gc` would discard its index and `HEAD`.
    pub(crate) fn mark_other_work_trees(&self, regions: &mut Regions) {
        let folders = self.paths.roots().git.iter().map(|git| git.join("worktrees"));
        for entry in folders.filter_map(|folder| folder.read_dir_utf8().ok()).flatten().flatten() {
            let text = read_file(&entry.path().join("gitdir")).unwrap_or_default();
            let pointer = entry.path().join(String::from_utf8_lossy(&text).trim_end());
            let pointer = self.paths.follow(pointer.as_ref()).real;
            if pointer.ends_with(".git")
                && is_missing(regions, &pointer)
                && !regions.at.has_any_within(&pointer)
                && pointer.is_file()
            {
                regions.optional.push(pointer.clone());
                regions.at.insert(pointer, Access::Link(Path::new("hidden-by-pari").into()));
            }
        }
    }
}
