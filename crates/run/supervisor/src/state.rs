//! What the sandboxes of one running line share.
//!
//! Only the steps that start and end commands take a [`LineState`]. A feature takes the fields that
//! it needs.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pari_git_run::NewRepositories;
use pari_history::Checkpoint;
use pari_init::message::Variables;
use pari_sandbox::{EmptySandbox, Network, Running, Tools};

use crate::approvals::Approvals;
use crate::note::Report;
use crate::spec::SpecInputs;

/// What the sandboxes of one running line share.
pub(crate) struct LineState {
    pub(crate) inputs: SpecInputs,
    pub(crate) checkpoint: Checkpoint,
    /// `None` under the tier `full`, which has no sandbox.
    pub(crate) confinement: Option<Confinement>,
    /// Set once the line's first command has started.
    pub(crate) base: OnceLock<Base>,
    pub(crate) approvals: Arc<Approvals>,
    pub(crate) report: Arc<Report>,
    /// Where `cd -` leads.
    pub(crate) previous_folder: Option<camino::Utf8PathBuf>,
    /// The programs that the line's parts run.
    pub(crate) tools: Vec<pari_needs::Tool>,
    pub(crate) exiting: ExitingSandbox,
}

/// What only a line with sandboxes has.
pub(crate) struct Confinement {
    pub(crate) tools: Tools,
    pub(crate) new_repositories: NewRepositories,
    /// Started with the line, so that its first granted part need not wait for Bubblewrap.
    pub(crate) empty_sandbox: Mutex<Option<EmptySandbox>>,
}

/// The base sandbox, as its granted parts need to know it.
pub(crate) struct Base {
    pub(crate) variables: Variables,
    /// Its loopback, unless it shares the host's.
    pub(crate) network: Option<Arc<Network>>,
}

impl LineState {
    /// The base sandbox's loopback, once that is up and if it has its own.
    pub(crate) fn base_network(&self) -> Option<&Arc<Network>> {
        self.base.get()?.network.as_ref()
    }

    /// The sandbox that was started for a granted part, unless the base is still to start.
    pub(crate) fn take_empty_sandbox(&self) -> Option<EmptySandbox> {
        self.base.get()?;
        self.confinement.as_ref()?.empty_sandbox.lock().ok()?.take()
    }
}

/// The granted sandbox that ended last. The kernel takes a while to tear its namespaces down, and
/// the line goes on meanwhile.
#[derive(Default)]
pub(crate) struct ExitingSandbox(Mutex<Option<Running>>);

impl ExitingSandbox {
    /// Waits for the previous sandbox's process, and keeps `next` to be waited for later.
    pub(crate) fn reap_previous(&self, next: Option<Running>) {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let previous = std::mem::replace(&mut *slot, next);
        drop(slot);
        drop(previous);
    }
}
