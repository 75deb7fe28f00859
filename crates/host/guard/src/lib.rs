//! Sets aside what a command planted for the host to run later.
//!
//! A mount cannot protect a file that is not there yet, or one that an approved command has to
//! write. So a [`Guard`] compares such files before and after, and moves what is harmful to the
//! state folder. Nothing is deleted, and no link is followed when moving or writing.
//!
//! Nobody can tell which of several running commands made a change. All guards of one place
//! therefore share one record of what is accepted, and a change stays if any of them permits it.

mod checkout;
mod clients;
mod conflict;
mod git;
mod git_keys;
mod held;
mod ledger;
mod mend;
mod report;
mod settings;
mod snapshot;
mod subject;

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Repository;
use serde::{Deserialize, Serialize};

use checkout::Index;
pub use held::Held;
use ledger::Watcher;
pub use report::{Outcome, SetAside, Why};
use snapshot::{Body, Item, Role, Snapshot};
use subject::{Change, Permit, Subject};

/// What to look after while a command runs. Paths are absolute, and the host's.
#[derive(Clone, Debug)]
pub enum Watch {
    /// A project's agent settings.
    Settings {
        /// The project's root.
        project: Utf8PathBuf,
        /// The project's repository, whose checkouts stay whoever runs them.
        repository: Option<Repository>,
        /// Which changes stay.
        allowed: Allowed,
    },
    /// A project's agent settings, for a line in a session. Those that exist are mounted read-only
    /// there. If its guard is killed or [kept open](Guard::keep_open), the watch goes on until no
    /// session has a process.
    Session {
        /// The project's root.
        project: Utf8PathBuf,
        /// The project's repository, whose checkouts stay whoever runs them.
        repository: Option<Repository>,
    },
    /// A git write.
    Git {
        /// The writable git folders, which need not exist yet. Each covers the submodules and
        /// linked work trees that it holds.
        git_dirs: Vec<Utf8PathBuf>,
        /// The folders whose `.git` must go on leading to those.
        work_trees: Vec<Utf8PathBuf>,
        /// Which changes stay.
        purpose: Purpose,
    },
}

/// Which changes to agent settings stay, besides the harmless ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Allowed {
    /// None.
    #[default]
    Nothing,
    /// All that do not switch pari off: a checkout has to update tracked files.
    GitUpdates,
    /// All: a person approved a change of settings.
    Anything,
}

/// What an approved git write is for. The default is an ordinary one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purpose {
    /// It sets up hooks, as `pre-commit install` does, by file or by `core.hooksPath`.
    pub hooks: bool,
    /// The settings that it names, as `git config KEY` does.
    pub keys: Vec<String>,
    /// It names commands for a rebase to run, as `git rebase --exec` does.
    pub rebase_exec: bool,
    /// The user's `init.templateDir`, whose hooks git copies into new repositories.
    pub template: Option<Utf8PathBuf>,
}

/// A watch in progress. One that is dropped, or whose process dies, is finished by [`recover`] or
/// by the next guard of the same place.
#[derive(Debug)]
#[must_use = "nothing is set aside until the guard is finished"]
pub struct Guard {
    watchers: Vec<Watcher>,
    found: Vec<SetAside>,
}

impl Guard {
    /// Starts to watch. `state_dir` is made if it is missing; no sandbox may be able to write it.
    pub fn begin(state_dir: &Utf8Path, watch: Watch) -> io::Result<Self> {
        let (subjects, permit) = match watch {
            Watch::Settings { project, repository, allowed } => {
                let index = Index::of(repository);
                (vec![Subject::settings(project)], Permit { allowed, index, ..Permit::default() })
            }
            Watch::Session { project, repository } => {
                let frozen = settings::Frozen::all(&project);
                (
                    vec![Subject::settings(project)],
                    Permit {
                        lasts: true,
                        frozen,
                        index: Index::of(repository),
                        ..Permit::default()
                    },
                )
            }
            Watch::Git { git_dirs, work_trees, purpose } => {
                let subjects: Vec<_> = (work_trees.into_iter().map(Subject::pointer))
                    .chain(git_dirs.into_iter().map(Subject::git_dir))
                    .collect();
                let permit = Permit::for_git(&subjects, purpose);
                (subjects, permit)
            }
        };
        let mut found = Vec::new();
        let begin = |subject| Watcher::begin(state_dir, subject, &permit, &mut found);
        Ok(Self { watchers: subjects.into_iter().map(begin).collect::<io::Result<_>>()?, found })
    }

    /// Leaves the watch open past [`Self::finish`], for the processes that a line has left.
    pub fn keep_open(&mut self) {
        self.watchers.iter_mut().for_each(|watcher| watcher.stays = true);
    }

    /// Sets aside what was planted, and puts back what it replaced.
    pub fn finish(mut self) -> io::Result<Vec<SetAside>> {
        let finish = |watcher: Watcher| watcher.finish(&mut self.found);
        // One place's error must not leave the others unchecked.
        let results: Vec<_> = self.watchers.into_iter().map(finish).collect();
        results.into_iter().collect::<io::Result<()>>()?;
        Ok(self.found)
    }
}

/// Finishes the guards whose process was killed. Those that are still running are left alone.
/// `is_quiet` says whether all sessions are without processes.
pub fn recover(state_dir: &Utf8Path, is_quiet: &dyn Fn() -> bool) -> Vec<SetAside> {
    ledger::recover(state_dir, is_quiet)
}

/// Sets aside what has been planted in a project's agent settings so far, if they are being watched.
pub fn patrol(
    state_dir: &Utf8Path,
    project: &Utf8Path,
    is_quiet: &dyn Fn() -> bool,
) -> io::Result<Vec<SetAside>> {
    ledger::patrol(state_dir, &Subject::settings(project.into()), is_quiet)
}

/// Whether a living guard watches a project's agent settings.
pub fn is_guarded(state_dir: &Utf8Path, project: &Utf8Path) -> io::Result<bool> {
    ledger::is_guarded(state_dir, &Subject::settings(project.into()))
}

/// The settings in a project that could switch pari off, as it stands. Nothing is changed.
pub fn switches(project: &Utf8Path) -> io::Result<Vec<(Utf8PathBuf, Why)>> {
    let subject = Subject::settings(project.into());
    let (nothing, now) = (Snapshot::new(), subject.scan()?);
    let permit = Permit { allowed: Allowed::GitUpdates, ..Permit::default() };
    let offences = subject.offences(&nothing, &now, &permit).into_iter();
    Ok(offences.map(|(path, it)| (path.to_string_lossy().into_owned().into(), it.why)).collect())
}

/// Checks a repository that a command has just created, as if all of it had been planted.
pub fn inspect_new(
    git_dir: &Utf8Path,
    state_dir: &Utf8Path,
    purpose: Purpose,
) -> io::Result<Vec<SetAside>> {
    let subject = [Subject::git_dir(git_dir.to_owned())];
    let mut found = Vec::new();
    subject[0].settle(
        &Snapshot::new(),
        &Permit::for_git(&subject, purpose),
        state_dir,
        &mut found,
    )?;
    Ok(found)
}

/// Checks a `.git` file or link that a command has just made in `work_tree`. It stays only if it
/// leads to a work tree or submodule of one of `git_dirs`.
pub fn inspect_new_pointer(
    work_tree: &Utf8Path,
    git_dirs: Vec<Utf8PathBuf>,
    state_dir: &Utf8Path,
) -> io::Result<Vec<SetAside>> {
    let (permit, mut found) = (Permit { git_dirs, ..Permit::default() }, Vec::new());
    Subject::pointer(work_tree.into()).settle(&Snapshot::new(), &permit, state_dir, &mut found)?;
    Ok(found)
}

/// What may be saved of a change to a repository's settings `file`, and why that is not all of it.
pub fn review_settings(
    file: &Utf8Path,
    old: &[u8],
    new: Vec<u8>,
    purpose: &Purpose,
) -> (Vec<u8>, Option<Why>) {
    if new.len() as u64 > pari_git::MAX_FILE {
        return (old.into(), Some(Why::Unreadable));
    }
    let [before, after] = [old, &new].map(|content| Item {
        role: Role::GitConfig,
        link: None,
        body: Body::File { content: content.into(), mode: 0 },
    });
    let change = Change {
        root: file.parent().unwrap_or(file),
        path: "config".as_ref(),
        old: Some(&before),
        new: &after,
        permit: &Permit::for_git(&[], purpose.clone()),
    };
    match git::judge(&change) {
        Some(offence) => (offence.mended.unwrap_or_else(|| old.into()), Some(offence.why)),
        None => (new, None),
    }
}
