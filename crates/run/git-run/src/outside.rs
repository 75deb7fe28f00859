//! git's changes outside the project that a mount alone does not allow: a mount point can be
//! neither made, removed nor replaced from inside.

use std::fs;
use std::path::PathBuf;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Grant, Grants};
use pari_needs::GitPurpose;
use pari_policy::GitTarget;
use pari_project::{Context, Error};
use tempfile::TempDir;

use crate::context::LineFacts;
use crate::setup::{BindMount, GitSetup};

/// Where `git config --global` has a copy of the user's settings.
const DRAFTS: &str = "/run/pari/settings";
const DRAFT: &str = "gitconfig";

/// What pari does outside the project on behalf of one git command.
#[derive(Default)]
pub(crate) struct OutsideChanges {
    /// The folders that were made as mount points, innermost first.
    created: Vec<Utf8PathBuf>,
    /// The work trees that git is to make.
    added_work_trees: Vec<Utf8PathBuf>,
    /// The work trees that git may remove: the one that it was granted, and the further roots.
    removable_work_trees: Vec<Utf8PathBuf>,
    /// The user's settings file, and the folder of its copy.
    user_config: Option<(Utf8PathBuf, TempDir)>,
}

impl OutsideChanges {
    pub(crate) fn prepare(
        line: LineFacts<'_>,
        target: &GitTarget,
        setup: &mut GitSetup,
        grants: &Grants,
    ) -> Result<Self, Error> {
        let is_granted = |place: &&Utf8PathBuf| {
            let mut all = grants.iter().chain(line.common_grants);
            all.any(|grant| matches!(grant, Grant::Write(granted) if granted.covers(place)))
        };
        let mut places = target.places.iter().filter(is_granted);
        let purpose = target.call.purpose.as_ref();
        let mut changes = Self::default();
        if purpose == Some(&GitPurpose::RemoveWorkTree) {
            let roots = line.context.paths.project_roots().skip(1);
            let tops = places.map(Utf8PathBuf::as_path).chain(roots);
            changes.removable_work_trees =
                tops.filter(|top| top.join(".git").is_file()).map(Into::into).collect();
        } else if purpose == Some(&GitPurpose::UserSettings) && places.next().is_some() {
            changes.copy_user_config(line.context, setup)?;
        } else if purpose == Some(&GitPurpose::AddWorkTree) || target.creates.is_some() {
            for place in places {
                changes.create_folder(place)?;
                if purpose == Some(&GitPurpose::AddWorkTree) && !place.join(".git").exists() {
                    changes.added_work_trees.push(place.clone());
                }
            }
        }
        Ok(changes)
    }

    /// Gives `git config --global` a copy in a folder of its own, since git saves by rename.
    fn copy_user_config(&mut self, context: &Context, setup: &mut GitSetup) -> Result<(), Error> {
        let project = &context.project;
        let files = pari_git::global_files(&project.roots.home, &project.surroundings.variables);
        let Some(file) = files.iter().rfind(|file| file.exists()).or(files.last()) else {
            return Ok(());
        };
        let file = pari_paths::lossy(context.paths.follow(file.as_ref()).real);
        let folder = TempDir::new_in(&project.state_dir)?;
        if file.exists() {
            fs::copy(&file, folder.path().join(DRAFT))?;
        }
        setup.folder = Some(BindMount { source: folder.path().into(), target: DRAFTS.into() });
        setup.export("GIT_CONFIG_GLOBAL", format!("{DRAFTS}/{DRAFT}"));
        self.user_config = Some((file, folder));
        Ok(())
    }

    /// Makes the folder of a clone or a work tree. git accepts one that is empty.
    fn create_folder(&mut self, place: &Utf8Path) -> Result<(), Error> {
        let missing = place.ancestors().take_while(|folder| folder.symlink_metadata().is_err());
        self.created.extend(missing.map(Utf8PathBuf::from));
        fs::create_dir_all(place).map_err(|error| Error::Folder(place.into(), error))
    }

    /// Copies what `git config --global` wrote back to the user's file.
    pub(crate) fn save_user_config(&self) -> Result<(), Error> {
        if let Some((file, folder)) = &self.user_config {
            // In place, because a running sandbox's bind mount stays with the old inode.
            fs::copy(folder.path().join(DRAFT), file)
                .map_err(|error| Error::Folder(file.clone(), error))?;
        }
        Ok(())
    }

    /// Makes each work tree that git has made a further root of the project.
    pub(crate) fn adopt_work_trees(&self, context: &Context) -> Result<(), Error> {
        for top in self.added_work_trees.iter().filter(|top| top.join(".git").is_file()) {
            context.project.add_work_tree(top)?;
        }
        Ok(())
    }

    /// Completes `git worktree remove`, and returns the folder if it did. git empties the folder and forgets
    /// the work tree, and fails only at the folder itself, which is a mount point.
    pub(crate) fn remove_work_tree(&self) -> Option<PathBuf> {
        self.removable_work_trees.iter().find(|top| fs::remove_dir(top).is_ok()).map(PathBuf::from)
    }
}

impl Drop for OutsideChanges {
    fn drop(&mut self) {
        for folder in &self.created {
            // rmdir() removes only a folder that git left empty.
            let _ = fs::remove_dir(folder);
        }
    }
}
