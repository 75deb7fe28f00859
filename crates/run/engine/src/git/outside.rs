//! git's changes outside the project that a mount alone does not allow: a mount point can be
//! neither made, removed nor replaced from inside.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::Grant;
use pari_init::gate::Answer;
use pari_needs::GitPurpose;
use pari_policy::GitTarget;
use tempfile::TempDir;

use crate::outfit::Order;
use crate::shared::Shared;
use crate::{Error, Exit};

/// Where `git config --global` has a copy of the user's settings.
const DRAFTS: &str = "/run/pari/settings";
const DRAFT: &str = "gitconfig";

#[derive(Default)]
pub(super) struct Outside {
    /// Folders that were made to be mounted, innermost first.
    made: Vec<Utf8PathBuf>,
    /// The work tree that git is to remove.
    leaving: Option<Utf8PathBuf>,
    /// The user's settings file, and the folder of its copy.
    draft: Option<(Utf8PathBuf, TempDir)>,
}

impl Outside {
    pub(super) fn prepare(
        shared: &Shared,
        target: &GitTarget,
        order: &mut Order<'_>,
    ) -> Result<Self, Error> {
        let (mut outside, engine) = (Self::default(), &shared.engine);
        let is_granted = |place: &Utf8Path| {
            let mut grants = order.grants.iter().chain(&shared.everywhere);
            grants.any(|grant| matches!(grant, Grant::Write(granted) if granted.covers(place)))
        };
        let mut places = target.places.iter().filter(|place| is_granted(place));
        match target.call.errand {
            Some(GitPurpose::RemoveWorkTree) => {
                outside.leaving = places.find(|top| top.join(".git").is_file()).cloned();
            }
            Some(GitPurpose::UserSettings) if places.next().is_some() => {
                let project = &engine.project;
                let files =
                    pari_git::global_files(&project.roots.home, &project.surroundings.variables);
                let Some(file) = files.iter().rfind(|file| file.exists()).or(files.last()) else {
                    return Ok(outside);
                };
                let file = pari_paths::lossy(engine.paths.follow(file.as_ref()).real);
                let folder = TempDir::new_in(&project.own)?;
                if file.exists() {
                    fs::copy(&file, folder.path().join(DRAFT))?;
                }
                order.git.folder = Some((DRAFTS.into(), folder.path().into()));
                order.export("GIT_CONFIG_GLOBAL", format!("{DRAFTS}/{DRAFT}"));
                outside.draft = Some((file, folder));
            }
            Some(GitPurpose::AddWorkTree) => places.try_for_each(|place| outside.make(place))?,
            _ if target.creates.is_some() => places.try_for_each(|place| outside.make(place))?,
            _ => {}
        }
        Ok(outside)
    }

    /// git is content with an empty folder.
    fn make(&mut self, place: &Utf8Path) -> Result<(), Error> {
        let missing = place.ancestors().take_while(|folder| folder.symlink_metadata().is_err());
        self.made.extend(missing.map(Utf8PathBuf::from));
        fs::create_dir_all(place).map_err(|error| Error::Folder(place.into(), error))
    }

    pub(super) fn finish(&mut self, shared: &Shared, answer: Answer) -> Result<Answer, Error> {
        if let (Some((file, folder)), Answer::Ended(Exit::Code(0))) = (&self.draft, &answer) {
            // In place, because a running sandbox may read only the files that it started with.
            fs::copy(folder.path().join(DRAFT), file)
                .map_err(|error| Error::Folder(file.clone(), error))?;
        }
        // git empties the folder and forgets the work tree, and fails only at the folder itself.
        if self.leaving.as_ref().is_some_and(|top| fs::remove_dir(top).is_ok()) {
            shared.report().tell(
                "the work tree is gone: pari removed the empty folder that git could not".into(),
            );
            return Ok(Answer::Ended(Exit::Code(0)));
        }
        Ok(answer)
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        // Only an empty folder can be removed this way.
        self.made.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
