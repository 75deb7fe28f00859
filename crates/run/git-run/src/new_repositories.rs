//! Repositories that appear while a line runs. No mount protects one before the next line, so a
//! guard checks it until this line has ended.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Repository;
use pari_guard::{Approval, Lease, SetAside, Watch};
use pari_monitor::Guard;
use pari_paths::{ProjectScan, lossy};
use pari_project::Context;

use crate::bare;
use crate::watch::default_purpose;

/// The repositories that are new to one line.
pub struct NewRepositories {
    context: Arc<Context>,
    scan: Arc<ProjectScan>,
    /// The guard of each, by its top folder.
    guards: Mutex<BTreeMap<Utf8PathBuf, Guard>>,
    /// The result of each check so far.
    results: Mutex<Vec<io::Result<Vec<SetAside>>>>,
}

impl NewRepositories {
    /// Begins a line in a project that was as `scan` found it, and guards the bare repositories
    /// that the user or earlier lines made.
    pub fn begin(context: Arc<Context>, scan: Arc<ProjectScan>) -> Self {
        let new = Self { context, scan, guards: Mutex::default(), results: Mutex::default() };
        let remembered = bare::remembered(&new.context);
        let mut folders: Vec<_> = remembered.into_iter().map(|entry| entry.folder).collect();
        for folder in bare::users_own(&new.context, &new.scan, &folders) {
            new.record(bare::remember(&new.context, &folder).map(|()| Vec::new()));
            folders.push(folder);
        }
        for folder in folders {
            new.guard_bare(&folder, false);
        }
        new
    }

    /// Checks the repositories among the files that were `made` in the project.
    pub fn inspect(&self, made: &[PathBuf]) {
        let context = &self.context;
        let project = &context.project;
        let tops = self.folders_with(made, ".git");
        for top in tops.into_iter().map(lossy) {
            let git = top.join(".git");
            let Ok(status) = git.symlink_metadata() else { continue };
            if !self.is_new(&top) {
                continue;
            }
            if status.is_dir() {
                self.record(pari_guard::inspect_new(
                    &git,
                    &project.state_dir,
                    default_purpose(context),
                ));
            } else if status.len() > 0 {
                // An empty `.git` file points nowhere. uv marks its folders with one.
                self.record(self.inspect_pointer(&top));
            }
            self.guard(&top);
        }

        let heads: BTreeSet<_> = self.folders_with(made, "HEAD").into_iter().map(lossy).collect();
        for folder in bare::candidates(context, heads) {
            self.record(bare::remember(context, &folder).map(|()| Vec::new()));
            self.guard_bare(&folder, true);
        }
    }

    /// Guards the repository that is, or is about to be, at `top`, if that is new to the project.
    pub fn guard(&self, top: &Utf8Path) {
        if !self.is_new(top) {
            return;
        }
        let git = top.join(".git");
        let git_dirs = if git.is_file() { Vec::new() } else { vec![git] };
        let purpose = default_purpose(&self.context);
        self.begin_guard(top, Watch { git_dirs, work_trees: vec![top.to_owned()], purpose });
    }

    /// Sets aside what the line has planted in them, and returns the result of every check.
    pub fn finish(&self) -> Vec<io::Result<Vec<SetAside>>> {
        let guards = std::mem::take(&mut *lock(&self.guards));
        let mut results = std::mem::take(&mut *lock(&self.results));
        results.extend(guards.into_values().map(|guard| guard.finish(|_| Approval::Refused)));
        results
    }

    /// The project's folders in which a command made an entry with this name.
    fn folders_with(&self, made: &[PathBuf], name: &str) -> Vec<PathBuf> {
        let entries = made.iter().filter(|path| path.ends_with(name));
        // Only the folder is resolved, since the entry itself may be a symlink.
        let folders =
            entries.filter_map(|entry| Some(self.context.paths.follow(entry.parent()?).real));
        folders.filter(|folder| folder.starts_with(self.context.project.root())).collect()
    }

    /// Checks a `.git` file, which could make a git folder of any folder that nothing protects.
    fn inspect_pointer(&self, top: &Utf8Path) -> io::Result<Vec<SetAside>> {
        let paths = &self.context.paths;
        let project = &self.context.project;
        let mut watched = project.roots.git.clone();
        if let Some(Repository { common_dir, .. }) = Repository::at(top, &paths.view()) {
            // The host never runs what is in the private /tmp.
            if paths.view()(&common_dir) != common_dir {
                return Ok(Vec::new());
            }
            let is_users = !paths.is_within_reach(common_dir.as_ref());
            let safe = common_dir.ancestors().filter(|folder| is_users || folder.ends_with(".git"));
            watched.extend(safe.map(Into::into));
        }
        pari_guard::inspect_new_pointer(top, watched, &project.state_dir)
    }

    fn guard_bare(&self, folder: &Utf8Path, is_new: bool) {
        let context = &self.context;
        if self.is_guarded(folder) || Repository::open(folder, &context.paths.view()).is_none() {
            return;
        }
        let purpose = default_purpose(context);
        if is_new {
            self.record(pari_guard::inspect_new(
                folder,
                &context.project.state_dir,
                purpose.clone(),
            ));
        }
        self.begin_guard(
            folder,
            Watch { git_dirs: vec![folder.into()], work_trees: Vec::new(), purpose },
        );
    }

    fn begin_guard(&self, top: &Utf8Path, watch: Watch) {
        match self.context.monitor.guard(Lease { git: Some(watch), ..Lease::default() }) {
            Ok(guard) => {
                lock(&self.guards).insert(top.to_owned(), guard);
            }
            Err(error) => self.record(Err(error)),
        }
    }

    fn record(&self, result: io::Result<Vec<SetAside>>) {
        lock(&self.results).push(result);
    }

    fn is_guarded(&self, top: &Utf8Path) -> bool {
        lock(&self.guards).contains_key(top)
    }

    fn is_new(&self, top: &Utf8Path) -> bool {
        let project = self.context.project.root();
        top.starts_with(project)
            && !self.is_guarded(top)
            && !self.scan.repositories().any(|known| known == top)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
