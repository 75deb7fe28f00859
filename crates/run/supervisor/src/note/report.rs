//! What there is to say about a line, as its threads collect it.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pari_grant::{Grants, HostPattern};
use pari_guard::SetAside;
use pari_init::message::Exit;
use pari_project::Project;

use super::blocked::Blocked;

/// A note is for acting on, so it names a few things and counts the rest.
pub(crate) const MAX_NAMED: usize = 4;

/// How many hosts and blocked things a line's report keeps.
const MAX_KEPT: usize = 256;

/// What a line used, for the log.
pub struct Summary {
    /// How it ended.
    pub exit: Exit,
    /// The grants that its commands ran with.
    pub grants: Grants,
    /// The hosts that it reached.
    pub hosts: BTreeSet<HostPattern>,
    /// The rules that would have spared the questions that came up while it ran.
    pub suggested: BTreeSet<String>,
}

/// What there is to say about a line so far. Gates and the proxy add to it from their threads.
#[derive(Default)]
pub(crate) struct Report(Mutex<Collected>);

#[derive(Default)]
struct Collected {
    notices: Vec<String>,
    blocked: BTreeSet<Blocked>,
    /// What the error text may show as blocked, although pari has done it.
    withdrawn: BTreeSet<Blocked>,
    hosts: BTreeSet<HostPattern>,
    grants: Grants,
    suggested: BTreeSet<String>,
}

impl Report {
    fn lock(&self) -> MutexGuard<'_, Collected> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn tell(&self, notice: String) {
        self.lock().notices.push(notice);
    }

    pub(crate) fn block(&self, blocked: Blocked) {
        log::debug!("blocked: {blocked:?}");
        let all = &mut self.lock().blocked;
        // A granted git's error text passes through the base sandbox too, which knows less about it.
        if let Blocked::Host(host) = &blocked
            && all.iter().any(|it| matches!(it, Blocked::SecretHost(noted, _) if noted == host))
        {
            return;
        }
        if let Blocked::Settings(path) | Blocked::RuledWrite(path) | Blocked::Move(path) = &blocked
            && all.contains(&Blocked::Stale(path.clone()))
        {
            return;
        }
        if let Blocked::Unstored(path) = &blocked
            && (all.contains(&Blocked::Unseen(path.clone()))
                || all.contains(&Blocked::LeftOut(path.clone())))
        {
            return;
        }
        if all.len() < MAX_KEPT {
            all.insert(blocked);
        }
    }

    pub(crate) fn withdraw(&self, blocked: Blocked) {
        self.lock().withdrawn.insert(blocked);
    }

    pub(crate) fn add_host(&self, host: &HostPattern) {
        let all = &mut self.lock().hosts;
        if all.len() < MAX_KEPT {
            all.insert(host.clone());
        }
    }

    pub(crate) fn add_grants(&self, grants: &Grants) {
        self.lock().grants.extend(grants.iter().cloned());
    }

    pub(crate) fn suggest(&self, rules: Vec<String>) {
        self.lock().suggested.extend(rules);
    }

    pub(crate) fn set_aside(&self, found: io::Result<Vec<SetAside>>) {
        match found {
            Ok(found) => self.lock().notices.extend(found.iter().map(ToString::to_string)),
            Err(error) => {
                self.tell(format!("cannot check for planted hooks and settings: {error}"))
            }
        }
    }

    pub(crate) fn summary(&self, exit: Exit) -> Summary {
        let collected = self.lock();
        Summary {
            exit,
            grants: collected.grants.clone(),
            hosts: collected.hosts.clone(),
            suggested: collected.suggested.clone(),
        }
    }

    /// The sentences of the closing note. The report is empty afterwards.
    pub(crate) fn take_notes(&self, project: &Project) -> Vec<String> {
        let Collected { notices: mut notes, blocked, withdrawn, .. } =
            std::mem::take(&mut *self.lock());
        let blocked = &blocked - &withdrawn;
        notes.extend(blocked.iter().take(MAX_NAMED).map(|it| it.sentence(&project.pari())));
        if blocked.len() > MAX_NAMED {
            notes.push(format!("blocked {} more", blocked.len() - MAX_NAMED));
        }
        notes
    }
}
