//! Repositories that appear while a line runs. No mount protects one before the next line, so a
//! guard looks after it until this line has ended.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Repository;
use pari_guard::{Guard, Purpose, SetAside, Watch};
use pari_init::MOST_KEPT;
use pari_init::message::Observations;
use pari_paths::{ProjectScan, lossy};

use crate::shared::Shared;

/// Those of one line.
pub(crate) struct Newcomers {
    /// The guard of each, by its top folder.
    guards: Mutex<BTreeMap<Utf8PathBuf, Guard>>,
    began: SystemTime,
}

impl Default for Newcomers {
    fn default() -> Self {
        Self { guards: Mutex::default(), began: SystemTime::now() }
    }
}

impl Newcomers {
    fn guards(&self) -> MutexGuard<'_, BTreeMap<Utf8PathBuf, Guard>> {
        self.guards.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_guarded(&self, top: &Utf8Path) -> bool {
        self.guards().contains_key(top)
    }

    /// The second in which the line began, as files' times count it.
    pub(super) fn began(&self) -> i64 {
        self.began.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs().cast_signed())
    }
}

impl Shared {
    /// Checks the repositories among what a command was `seen` to make in the project.
    pub(crate) fn inspect_new_repositories(&self, seen: &Observations) {
        let (engine, project) = (&self.engine, &self.engine.project);
        let gits = seen.made.iter().map(Path::new).filter(|path| path.ends_with(".git"));
        // The `.git` itself may be a link.
        let tops = gits.filter_map(|git| Some(engine.paths.follow(git.parent()?).real));
        let mut tops: Vec<PathBuf> = tops.filter(|top| top.starts_with(project.root())).collect();
        // A full list may lack some, and one that has gone may have been moved with its folder.
        if seen.made.len() >= MOST_KEPT || tops.iter().any(|top| !top.join(".git").exists()) {
            let now = ProjectScan::take(&engine.paths, engine.policy.limits(), &project.own);
            tops.extend(now.iter().flat_map(|now| now.repositories(project.root())));
        }
        for top in tops.into_iter().map(lossy) {
            let git = top.join(".git");
            if let Ok(status) = git.symlink_metadata()
                && self.is_newcomer(&top)
            {
                let found = match status.is_dir() {
                    true => pari_guard::inspect_new(
                        &git,
                        &project.own,
                        self.purpose(Purpose::default()),
                    ),
                    // uv marks its folders with an empty one.
                    false if status.len() == 0 => Ok(Vec::new()),
                    false => self.inspect_pointer(&top),
                };
                self.report().set_aside(found);
                self.look_after(&top);
            }
        }
        self.inspect_bare_repositories(seen);
    }

    /// A pointer could make a git folder of any folder, which nothing protects or watches.
    fn inspect_pointer(&self, top: &Utf8Path) -> io::Result<Vec<SetAside>> {
        let (paths, project) = (&self.engine.paths, &self.engine.project);
        let mut watched = project.roots.git.clone();
        if let Some(Repository { common_dir, .. }) = Repository::at(top, &paths.view()) {
            // The host never runs what is in the private /tmp.
            if paths.view()(&common_dir) != common_dir {
                return Ok(Vec::new());
            }
            let is_users = !paths.is_within_reach(common_dir.as_ref());
            let is_safe = |folder: &&Utf8Path| is_users || folder.ends_with(".git");
            watched.extend(common_dir.ancestors().filter(is_safe).map(Into::into));
        }
        pari_guard::inspect_new_pointer(top, watched, &project.own)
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
            self.guard_newcomer(top, watch);
        }
    }

    pub(super) fn guard_newcomer(&self, top: &Utf8Path, watch: Watch) {
        match Guard::begin(&self.engine.project.own, watch) {
            Ok(guard) => drop(self.newcomers.guards().insert(top.to_owned(), guard)),
            Err(error) => self.report().set_aside(Err(error)),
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
            && !self.newcomers.is_guarded(top)
            && !self.survey.repositories(project).any(|known| known == top)
    }
}
