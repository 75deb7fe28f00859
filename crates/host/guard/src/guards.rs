//! A project's guards: the leases of its running commands, and what is accepted.

use std::collections::BTreeMap;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_os::AtomicWrite;
use serde::{Deserialize, Serialize};

use crate::change::Permit;
use crate::lease::{Allowed, Approval, Lease, LeaseId, Purpose};
use crate::report::{Outcome, SetAside, Unapproved, Why};
use crate::settings_guard::SettingsGuard;
use crate::settings_verdict::{Surroundings, Terms};
use crate::snapshot::Snapshot;
use crate::subject::Subject;

/// The state's file. Its name changes with its format.
const FILE: &str = "guards-5";

#[derive(Serialize, Deserialize)]
struct OpenLease {
    /// The process that will finish it.
    owner: Option<i32>,
    subjects: Vec<Subject>,
    purpose: Option<Purpose>,
    settings: Allowed,
}

/// What has to outlast a kill.
#[derive(Default, Serialize, Deserialize)]
struct State {
    leases: BTreeMap<LeaseId, OpenLease>,
    /// What is accepted in each git folder that is being written, or that could not be mended.
    git: BTreeMap<Subject, Snapshot>,
    settings: SettingsGuard,
    /// What was set aside and has not been reported yet.
    found: Vec<SetAside>,
}

/// The guards of one project. One process at a time may have them open.
pub struct Guards {
    state_dir: Utf8PathBuf,
    state: State,
    is_new: bool,
    has_changed: bool,
}

impl Guards {
    /// Goes on where the last process left off. No sandbox may be able to write `state_dir`.
    pub fn open(state_dir: &Utf8Path) -> Self {
        let bytes = std::fs::read(state_dir.join(FILE)).unwrap_or_default();
        let state = postcard::from_bytes(&bytes).ok();
        let is_new = state.is_none();
        Self {
            state_dir: state_dir.into(),
            state: state.unwrap_or_default(),
            is_new,
            has_changed: is_new,
        }
    }

    /// Whether there was no record to go on from, so that nothing is known to be accepted.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// Begins a granted command. `owner` is the process that will finish it. Settings have to have
    /// been reviewed, so that what others have planted does not pass as this command's change.
    pub fn begin(&mut self, id: LeaseId, lease: Lease, owner: Option<i32>) -> io::Result<()> {
        if self.state.leases.contains_key(&id) {
            return Ok(());
        }
        let subjects = lease.git.as_ref().map(Subject::all_of).unwrap_or_default();
        for subject in &subjects {
            if self.state.git.contains_key(subject) {
                self.settle_git(subject);
            } else {
                self.state.git.insert(subject.clone(), subject.scan()?);
            }
        }
        let purpose = lease.git.map(|watch| watch.purpose);
        self.state
            .leases
            .insert(id, OpenLease { owner, subjects, purpose, settings: lease.settings });
        self.has_changed = true;
        Ok(())
    }

    /// Ends a lease, and sets aside what was planted in its git folders. Settings have to have been
    /// reviewed.
    pub fn finish(&mut self, id: LeaseId) {
        let Some(subjects) = self.state.leases.get(&id).map(|it| it.subjects.clone()) else {
            return;
        };
        let mended: Vec<_> =
            subjects.into_iter().filter(|subject| self.settle_git(subject)).collect();
        self.state.leases.remove(&id);
        for subject in mended {
            if self.state.leases.values().all(|lease| !lease.subjects.contains(&subject)) {
                self.state.git.remove(&subject);
            }
        }
        self.has_changed = true;
    }

    /// The open leases, each with its owner and what it allows of settings.
    pub fn leases(&self) -> impl Iterator<Item = (LeaseId, Option<i32>, Allowed)> {
        self.state.leases.iter().map(|(id, lease)| (*id, lease.owner, lease.settings))
    }

    /// Holds back the harmful changes to one folder's agent settings, and accepts the rest.
    pub fn review(&mut self, folder: &Utf8Path, around: &mut Surroundings<'_>) {
        let allowed = self.leases().map(|(_, _, allowed)| allowed).max().unwrap_or_default();
        let mut purposes = self.state.leases.values().filter_map(|lease| lease.purpose.as_ref());
        let installs_hooks = purposes.any(|purpose| purpose.hooks);
        self.review_with(folder, Terms { allowed, installs_hooks, is_refused: false }, around);
    }

    /// Acts on a person's answer about one folder's settings.
    pub fn resolve(
        &mut self,
        folder: &Utf8Path,
        approval: Approval,
        around: &mut Surroundings<'_>,
    ) {
        let terms = match approval {
            Approval::Given => Terms { allowed: Allowed::Anything, ..Terms::default() },
            Approval::Refused => {
                Terms { allowed: Allowed::GitUpdates, is_refused: true, ..Terms::default() }
            }
        };
        self.review_with(folder, terms, around);
    }

    /// The files and folders, relative to `root`, that are guarded because the host runs them.
    pub fn host_run(&self, root: &Utf8Path) -> &[String] {
        self.state.settings.host_run(root)
    }

    /// Guards these from now on. `root` has to have been reviewed.
    pub fn set_host_run(&mut self, root: &Utf8Path, host_run: Vec<String>) -> io::Result<()> {
        self.state.settings.set_host_run(root, host_run)
    }

    /// The folders that had settings at their last review.
    pub fn folders(&self) -> impl Iterator<Item = &Utf8Path> {
        self.state.settings.folders()
    }

    /// What running git writes have changed that a person has to approve, each with its folder.
    pub fn unapproved(&self) -> impl Iterator<Item = (&Utf8Path, &Unapproved)> {
        self.state.settings.unapproved()
    }

    /// The settings that have a held version beside them.
    pub fn held(&self) -> impl Iterator<Item = &Utf8Path> {
        self.state.settings.held()
    }

    /// Puts a held version back. Its folder then has to be [resolved](Self::resolve).
    pub fn release(&mut self, path: &Utf8Path) -> io::Result<()> {
        self.state.settings.release(path, &self.state_dir)
    }

    /// What was set aside and has not been taken yet.
    pub fn found(&self) -> &[SetAside] {
        &self.state.found
    }

    /// What was set aside since the last call, each thing once.
    pub fn take_found(&mut self) -> Vec<SetAside> {
        self.has_changed |= !self.state.found.is_empty();
        let mut distinct = Vec::new();
        for found in std::mem::take(&mut self.state.found) {
            if !distinct.contains(&found) {
                distinct.push(found);
            }
        }
        distinct
    }

    /// Writes the state, if it has changed.
    pub fn save(&mut self) -> io::Result<()> {
        if self.has_changed || self.state.settings.has_changed {
            let bytes = postcard::to_stdvec(&self.state).map_err(io::Error::other)?;
            AtomicWrite::PRIVATE.write(self.state_dir.join(FILE), &bytes)?;
            self.has_changed = false;
            self.state.settings.has_changed = false;
        }
        Ok(())
    }

    fn review_with(&mut self, folder: &Utf8Path, terms: Terms, around: &mut Surroundings<'_>) {
        let State { settings, found, .. } = &mut self.state;
        let count = found.len();
        let reviewed = settings.review(folder, terms, around, &self.state_dir, found);
        if let Err(error) = reviewed
            && around.is_exposed
        {
            found.push(failure(folder, &error));
        }
        self.has_changed |= found.len() > count;
    }

    /// Sets aside what no open lease permits, and says whether all is well afterwards.
    fn settle_git(&mut self, subject: &Subject) -> bool {
        let State { leases, git, found, .. } = &mut self.state;
        let Some(accepted) = git.get_mut(subject) else { return true };
        let mut permit = Permit::default();
        for lease in leases.values().filter(|lease| lease.subjects.contains(subject)) {
            permit.purposes.extend(lease.purpose.clone());
            for subject in &lease.subjects {
                subject.add_to(&mut permit);
            }
        }
        match subject.settle(accepted, &permit, &self.state_dir, found, |_, _| {}) {
            Ok(Some(now)) => {
                *accepted = now;
                true
            }
            Ok(None) => false,
            Err(error) => {
                found.push(failure(subject.root(), &error));
                false
            }
        }
    }
}

fn failure(folder: &Utf8Path, error: &io::Error) -> SetAside {
    SetAside {
        path: folder.into(),
        why: Why::Unreadable,
        outcome: Outcome::Failed(error.to_string()),
    }
}
