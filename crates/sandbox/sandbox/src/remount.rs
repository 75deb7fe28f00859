//! Changing the mounts of a sandbox that is running, through the mounter.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use log::debug;
use pari_init::Channel;
use pari_init::message::{LostMounts, MountRecord, Reply, Request, Setup};
use pari_init::mounter::{Change, Failures, Mount};
use pari_paths::{Access, RegionMap};

use crate::error::Error;
use crate::mount_points::make_private_mount_points;
use crate::mounter::Mounter;
use crate::mounts::{Difference, Step, source_of};
use crate::plan::{MountPlan, shared, vital};
use crate::protocol::request;

/// A sandbox's mounts as its PID 1 has recorded them, and its mount namespace.
pub(crate) struct LiveMounts {
    pub(crate) records: Vec<MountRecord>,
    namespace: OwnedFd,
}

impl LiveMounts {
    pub(crate) fn of(init: &Channel) -> Result<Self, Error> {
        match request(init, &Request::Mounts, &[])? {
            (Reply::Mounts(records), mut descriptors) => {
                Ok(Self { records, namespace: descriptors.pop().ok_or(Error::Ended)? })
            }
            _ => Err(Error::Ended),
        }
    }

    /// Removes the `difference` from `plan`, and gives PID 1 the new `setup`. If a required change
    /// cannot be made, the error is [`Error::NotMounted`] and no command may start in the sandbox.
    pub(crate) fn update(
        &self,
        init: &Channel,
        binary: &Path,
        plan: &MountPlan,
        difference: &Difference<'_>,
        setup: Setup,
        is_busy: bool,
    ) -> Result<(), Error> {
        let (steps, impossible): (Vec<Step>, Vec<Step>) =
            difference.steps(is_busy).into_iter().partition(|step| step.change.is_some());
        if let Some(step) = impossible.iter().find(|step| step.is_required) {
            return Err(Error::NotMounted(step.path.clone()));
        }
        make_private_mount_points(plan)?;

        // If this process is killed from here on, the records tell the next call what to do again.
        let mut unsure = setup.clone();
        unsure.layout = 0;
        unsure.mounts = [difference.records(|_| true), difference.extra.clone()].concat();
        let mounted: BTreeSet<_> = self.records.iter().map(|record| &record.path).collect();
        unsure.vital.retain(|path| mounted.contains(path));
        unsure.protected.retain(|path| mounted.contains(path));
        request(init, &Request::Update(Box::new(unsure)), &[])?;

        let changes: Vec<&Change> = steps.iter().flat_map(|step| &step.change).collect();
        let failures = run_mounter(binary, &self.namespace, &changes).unwrap_or_else(|error| {
            (0..steps.len()).map(|index| (index, error.to_string())).collect()
        });
        let mut failed: BTreeSet<&Path> = impossible.iter().map(|it| it.path.as_path()).collect();
        for (index, error) in failures {
            let Some(step) = steps.get(index) else { continue };
            debug!("cannot change the mount at {:?}: {error}", step.path);
            if step.is_required {
                return Err(Error::NotMounted(step.path.clone()));
            }
            failed.insert(&step.path);
        }
        debug!(
            "changed {} mounts of the running sandbox",
            steps.len() - failed.len().min(steps.len())
        );

        // What failed is not tried again before each command, but with the next change.
        let mut mounts = difference.records(|path| failed.contains(path));
        mounts.extend(
            difference.extra.iter().filter(|it| failed.contains(Path::new(&it.path))).cloned(),
        );
        request(init, &Request::Update(Box::new(Setup { mounts, ..setup })), &[]).map(drop)
    }
}

/// What a supervisor needs to put a mask back while its command runs.
pub(crate) struct MaskRepair {
    binary: PathBuf,
    /// Those of the supervisor's plan.
    mounts: Arc<RegionMap>,
}

impl MaskRepair {
    pub(crate) fn new(plan: &MountPlan, binary: &Path) -> Self {
        Self { binary: binary.into(), mounts: plan.mounts.clone() }
    }

    /// Mounts the lost masks again, with the content that they had when the command began, and makes
    /// the protected files read-only again. PID 1 sees the result for itself.
    pub(crate) fn restore(&self, lost: LostMounts, namespace: &OwnedFd) {
        debug!("the host has replaced files that were mounted: {lost:?}");
        let masks: BTreeMap<_, _> = vital(&self.mounts).map(|it| (it.path, it.access)).collect();
        let mut wanted = Vec::new();
        let mut has_unknown = false;
        for path in lost.hidden {
            let known = masks.get(Path::new(&path)).copied();
            has_unknown |= known.is_none();
            wanted.push((path, known.cloned().unwrap_or(Access::HiddenFile)));
        }
        if has_unknown {
            // A later command hid this file, and its supervisor, if it is still there, has the
            // redacted copy. Otherwise the file cannot be opened until the next command.
            std::thread::sleep(Duration::from_millis(50));
        }
        for path in lost.protected {
            // The path comes from inside, so it is only believed where the host's file is in sight.
            let is_shared = shared(&self.mounts).any(|folder| Path::new(&path).starts_with(folder));
            if is_shared && Path::new(&path).is_file() {
                wanted.push((path.clone(), Access::Read(path.into())));
            }
        }
        let mut changes = Vec::new();
        for (path, access) in wanted {
            let (source, writable) = source_of(&access);
            let file = Mount { path, source, writable, may_create: false, may_uncover: false };
            changes.push(Change::AttachIfUnmounted(file));
        }
        let result = run_mounter(&self.binary, namespace, &Vec::from_iter(&changes));
        debug!("the mounter's failures: {result:?}");
    }
}

fn run_mounter(binary: &Path, namespace: &OwnedFd, changes: &[&Change]) -> io::Result<Failures> {
    if changes.is_empty() {
        return Ok(Failures::new());
    }
    Mounter::start(binary)?.apply(namespace, changes)
}
