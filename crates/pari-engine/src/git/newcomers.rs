//! Repositories that appear while a line runs. No mount protects one before the next line, so a
//! guard looks after it until this line has ended.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use pari_guard::{Guard, Purpose, Watch};
use pari_paths::{Survey, lossy};

use crate::line::Shared;

/// The guard of each, by its work tree.
#[derive(Default)]
pub(crate) struct Newcomers(Mutex<BTreeMap<Utf8PathBuf, Guard>>);

impl Newcomers {
    fn guards(&self) -> MutexGuard<'_, BTreeMap<Utf8PathBuf, Guard>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared {
    /// Checks the repositories among what a command has `made` in the project.
    pub(crate) fn inspect_new_repositories(&self, made: &[PathBuf]) {
        let (engine, project) = (&self.engine, &self.engine.project);
        let gits = made.iter().filter(|path| path.ends_with(".git"));
        let mut tops: Vec<PathBuf> = gits.filter_map(|git| Some(git.parent()?.into())).collect();
        // One that has gone may have been moved, with the folder around it.
        if tops.iter().any(|top| !top.join(".git").exists()) {
            let now = Survey::take(&engine.paths, engine.policy.limits(), &project.own);
            tops.extend(now.iter().flat_map(|now| now.repositories(project.root())));
        }
        for top in tops.into_iter().map(lossy) {
            let git = top.join(".git");
            if git.exists() && self.is_newcomer(&top) {
                let found =
                    pari_guard::inspect_new(&git, &project.own, self.purpose(Purpose::default()));
                self.report().set_aside(found);
                self.look_after(&top);
            }
        }
    }

    /// Guards the repository that is, or is about to be, at `top`, if that is new to the project.
    pub(super) fn look_after(&self, top: &Utf8Path) {
        let git = top.join(".git");
        if self.is_newcomer(top) {
            let watch = Watch::Git {
                git_dirs: if git.is_file() { Vec::new() } else { vec![git] },
                work_trees: vec![top.to_owned()],
                purpose: self.purpose(Purpose::default()),
            };
            match Guard::begin(&self.engine.project.own, watch) {
                Ok(guard) => drop(self.newcomers.guards().insert(top.to_owned(), guard)),
                Err(error) => self.report().set_aside(Err(error)),
            }
        }
    }

    /// Sets aside what the line has planted in them.
    pub(crate) fn finish_newcomers(&self) {
        let guards = std::mem::take(&mut *self.newcomers.guards());
        self.finish_guards(guards.into_values().collect());
    }

    fn is_newcomer(&self, top: &Utf8Path) -> bool {
        let project = self.engine.project.root();
        top.starts_with(project)
            && !self.newcomers.guards().contains_key(top)
            && !self.survey.repositories(project).any(|known| known == top)
    }
}
