//! Whether a session that is up can serve a call's plan.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use pari_init::message::Inspection;
use pari_paths::Access;
use serde::{Deserialize, Serialize};

use crate::host::RUN;
use crate::{MountPlan, Tools};

/// What a session was started as, to compare with what a later call needs.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    /// A digest of the binary's identity.
    binary: u64,
    /// The options of the call that started it.
    options: String,
    /// A digest of what is not a mount.
    reach: u64,
    /// A digest of each mount that has to be as planned.
    mounts: BTreeSet<(OsString, u64)>,
    /// A digest of the others, which are not worth ending a server for.
    trimmings: u64,
    /// What a rebuilt folder shows of the host's, and what it leaves out. No mount tells of that.
    shown: Vec<OsString>,
    left_out: BTreeSet<OsString>,
}

/// What a call can do with a session that is up.
pub(crate) enum Fit {
    /// Use it, though these folders have no mount.
    Serves(Vec<OsString>),
    /// Leave it to the calls with other options that keep it busy.
    Taken,
    /// Replace it, and give this reason for the end of its processes.
    Overtaken(String),
    /// Replace it silently.
    Unfit,
}

impl Fit {
    pub(crate) fn of(found: Inspection, wanted: &Label, can_wait: &dyn Fn(&Path) -> bool) -> Self {
        let label = postcard::from_bytes::<Label>(&found.label).ok();
        let Some(label) = label.filter(|it| it.binary == wanted.binary) else { return Self::Unfit };
        if let Some(path) = found.exposed {
            return Self::Overtaken(format!(
                "the hidden file {path:?} was replaced or removed outside the sandbox"
            ));
        }
        let paths = found.stale.into_iter().chain(label.differences(wanted));
        let (waiting, changed): (BTreeSet<_>, _) =
            paths.partition(|path| found.busy && can_wait(path.as_ref()));
        // pari's own files only follow from the user's.
        let named = changed.iter().max_by_key(|path| !Path::new(path).starts_with(RUN));
        let change = named.map(|path| format!("{path:?}")).or_else(|| {
            (label.reach != wanted.reach).then(|| "the network or a credential".to_owned())
        });
        match (change, found.busy) {
            (None, busy) if busy || label.trimmings == wanted.trimmings => {
                Self::Serves(Vec::from_iter(waiting))
            }
            (Some(_), true) if label.options != wanted.options => Self::Taken,
            (Some(change), true) => Self::Overtaken(format!("access to {change} has changed")),
            _ => Self::Unfit,
        }
    }
}

/// Whether a session is unsafe, or wrong, without this very mount.
pub(crate) fn is_required(plan: &MountPlan, path: &Path, access: &Access) -> bool {
    let in_rebuilt = plan.is_in_rebuilt(path);
    match access {
        Access::HiddenFile if plan.brokered.iter().any(|socket| socket == path) => false,
        // It is there only for its decoys.
        Access::HiddenFolder if in_rebuilt => false,
        Access::HiddenFile | Access::HiddenFolder => {
            !(plan.is_backed(path) && pari_os::KernelSupport::current().landlock_files)
        }
        Access::Read(_) | Access::Rebuilt | Access::Link(_) => !in_rebuilt,
        _ => true,
    }
}

impl Label {
    /// No sandbox's label has its `reach`, so neither kind of session is taken for the other.
    pub(crate) fn unconfined(binary: &Path, options: &str) -> io::Result<Self> {
        let binary = binary.metadata()?;
        Ok(Self {
            binary: digest(&(binary.dev(), binary.ino(), binary.mtime(), binary.mtime_nsec())),
            options: options.to_owned(),
            reach: digest(&"everything"),
            mounts: BTreeSet::new(),
            trimmings: 0,
            shown: Vec::new(),
            left_out: BTreeSet::new(),
        })
    }

    pub(crate) fn new(plan: &MountPlan, tools: &Tools, options: &str) -> io::Result<Self> {
        let (required, others): (Vec<_>, Vec<_>) =
            plan.mounts.iter().partition(|(path, access)| is_required(plan, path, access));
        let shown = others
            .iter()
            .filter(|(path, access)| matches!(access, Access::Read(_)) && plan.is_in_rebuilt(path));
        let left_out = plan.hidden.iter().filter(|path| plan.is_in_rebuilt(path));
        Ok(Self {
            shown: shown.map(|(path, _)| path.into()).collect(),
            left_out: left_out.map(Into::into).collect(),
            reach: digest(&(plan.host_network, &plan.sockets, &plan.opened, &plan.own_ports)),
            mounts: required
                .into_iter()
                .map(|(path, access)| (path.into(), digest(access)))
                .collect(),
            trimmings: digest(&others),
            ..Self::unconfined(&tools.binary, options)?
        })
    }

    /// The paths that a session with this label shows otherwise than `wanted` says. A mount whose
    /// path is gone has gone with it.
    fn differences(&self, wanted: &Self) -> Vec<OsString> {
        let missing = wanted.mounts.difference(&self.mounts);
        let extra =
            self.mounts.difference(&wanted.mounts).filter(|(path, _)| Path::new(path).exists());
        let is_shown =
            |path: &&OsString| self.shown.iter().any(|it| Path::new(path).starts_with(it));
        let exposed = wanted.left_out.difference(&self.left_out).filter(is_shown);
        missing.chain(extra).map(|(path, _)| path).chain(exposed).cloned().collect()
    }
}

fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
