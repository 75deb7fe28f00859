//! Hidden paths that git tracks. Left to their masks, git would take such a folder's files for
//! deleted, and commit that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pari_git::{Repository, Staged, read_file};
use pari_grant::Limits;

use crate::error::Error;
use crate::paths::Paths;
use crate::regions::{Access, Regions};
use crate::scan::ProjectScan;
use crate::text::lossy;

/// The tracked files at or below some hidden paths.
#[derive(Default)]
pub(crate) struct Tracked(BTreeMap<PathBuf, Staged>);

impl Paths {
    /// Whether git, in a plain sandbox, would miss a file that it tracks in the project.
    pub fn hides_tracked(&self, scan: &ProjectScan, limits: &Limits) -> Result<bool, Error> {
        let ruled = self.real_matches(scan, &limits.unreadable)?;
        Ok(!self.tracked(ruled.iter().map(PathBuf::as_path), &[]).0.is_empty())
    }

    /// What the project, or one of `repositories`, tracks of the deny set and these `others`.
    pub(crate) fn tracked<'a>(
        &'a self,
        others: impl Iterator<Item = &'a Path>,
        repositories: &[Repository],
    ) -> Tracked {
        let tops = repositories.iter().filter_map(|repository| repository.work_tree.as_ref());
        let tops = tops.map(|top| top.as_path()).chain(self.project_roots());
        let credentials = self.denied().iter().filter(|it| it.exists).map(|it| &*it.real);
        let view = self.view();
        let mut hidden = BTreeMap::new();
        for path in others.chain(credentials) {
            if tops.clone().any(|top| path.starts_with(top))
                && let Some(folder) = path.parent()
                && let Some(repository) = Repository::discover(&lossy(folder.into()), &view)
            {
                let entry = hidden.entry(repository.git_dir.clone());
                entry.or_insert((repository, Vec::new())).1.push(path);
            }
        }
        let staged = hidden.values().map(|(own, paths)| pari_git::staged_within(own, paths, &view));
        Tracked(staged.flatten().collect())
    }
}

impl Tracked {
    /// Hides `path`, less the files that are as the index has them. `git show` prints those anyway.
    pub(crate) fn hide(&self, regions: &mut Regions, path: &Path) {
        self.hide_the_rest(regions, path);
        if self.0.contains_key(path) {
            // Replacing a file takes its mask from every other sandbox, which would end them.
            regions.freeze(path);
        }
    }

    fn hide_the_rest(&self, regions: &mut Regions, path: &Path) {
        let from_here = self.0.range(path.to_owned()..);
        let mut within = from_here.take_while(|(file, _)| file.starts_with(path)).peekable();
        match within.peek().copied() {
            Some((file, staged)) if file == path => {
                if !read_file(&lossy(path.into())).is_ok_and(|content| staged.is(&content)) {
                    regions.hide(path);
                }
            }
            // Only in a mask is there room for a mark in place of a file that is missing.
            Some(_)
                if within.all(|(file, _)| file.symlink_metadata().is_ok())
                    && !path.is_symlink()
                    && let Ok(entries) = path.read_dir() =>
            {
                for entry in entries.flatten() {
                    self.hide_the_rest(regions, &entry.path());
                }
            }
            _ => regions.hide(path),
        }
    }

    /// Gives each file that is still hidden a mask of its own, at which git stops with an error.
    pub(crate) fn mark_unseen(self, regions: &mut Regions) {
        for file in self.0.into_keys() {
            if (regions.redacted.contains(&file) || regions.is_hidden(&file)) && !file.is_dir() {
                regions.at.insert(file.clone(), Access::HiddenFile);
                regions.unseen.push(file);
            }
        }
    }
}
