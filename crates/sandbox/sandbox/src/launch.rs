//! Starting a sandbox for a plan, and checking that it is what was planned.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_init::message::{FileId, Inspection, LandlockRules, Reply, Request, Setup};
use pari_init::{Channel, PidMax, wait_for_any};
use pari_os::{CWD, open_no_symlinks};
use pari_paths::Access;
use rustix::event::PollFlags;
use rustix::fs::{AtFlags, MemfdFlags, OFlags, StatxFlags, memfd_create, statx};
use rustix::process::{WaitId, WaitIdOptions, geteuid, waitid};

use crate::bubblewrap::{EmptySandbox, Starting};
use crate::error::Error;
use crate::mount_points::make_private_mount_points;
use crate::mounter::Mounter;
use crate::mounts::{PlannedMount, digest, planned};
use crate::network::Network;
use crate::plan::{MountPlan, shared, vital};
use crate::protocol::{receive, send};
use crate::remount::MaskRepair;

/// The two programs that a sandbox is made with. No command can have written either.
#[derive(Clone, Debug)]
pub struct Tools {
    /// `bwrap`.
    pub bubblewrap: PathBuf,
    /// `pari`.
    pub binary: PathBuf,
}

/// A running sandbox, and this call's connection to its PID 1. One that is no session's ends, with
/// all its processes, when this is dropped.
pub struct Sandbox {
    pub(crate) channel: Channel,
    pub(crate) bounds: Option<LandlockRules>,
    pub(crate) masks: Option<MaskRepair>,
    /// A pidfd of the process whose end this call has to wait for.
    pub(crate) process: Option<OwnedFd>,
    /// A second channel, which can keep the sandbox up for a later call.
    pub(crate) spare_channel: Option<Channel>,
    /// The process that made its mounts, which exits while the command runs.
    pub(crate) mounter: Option<Mounter>,
    network: Option<Arc<Network>>,
    /// A socket of its network that nothing uses yet.
    spare_socket: Option<OwnedFd>,
}

impl Sandbox {
    /// Starts a sandbox for one command. `empty` is used if it has the plan's network.
    pub fn start(
        plan: &MountPlan,
        tools: &Tools,
        empty: Option<EmptySandbox>,
    ) -> Result<Self, Error> {
        Self::start_with(plan, tools, empty, &[], None)
    }

    /// Starts only an init process, so that a command without a sandbox is run like any other.
    pub fn unconfined(binary: &Path) -> Result<Self, Error> {
        Self::unconfined_with(binary, &[], None)
    }

    pub(crate) fn unconfined_with(
        binary: &Path,
        label: &[u8],
        session: Option<BorrowedFd<'_>>,
    ) -> Result<Self, Error> {
        let mut sandbox = Starting::without_sandbox(binary)?.sandbox;
        receive(&sandbox.channel)?;
        let setup = Setup { label: label.to_vec(), ..Setup::default() };
        sandbox.channel.send(&setup, session.as_slice())?;
        if session.is_some() {
            // The next call has to find it listening.
            sandbox.inspect(Vec::new())?;
        }
        Ok(sandbox)
    }

    /// PID 1 keeps `label` for later calls. With a bound socket as `session`, it listens on that.
    pub(crate) fn start_with(
        plan: &MountPlan,
        tools: &Tools,
        empty: Option<EmptySandbox>,
        label: &[u8],
        session: Option<BorrowedFd<'_>>,
    ) -> Result<Self, Error> {
        let empty = match empty.filter(|empty| empty.host_network == plan.host_network) {
            Some(empty) => empty,
            None => EmptySandbox::start(tools, plan.host_network)?,
        };
        make_private_mount_points(plan)?;
        let expected = identities(planned(plan))?;
        let setup = setup_for(plan, label);
        let pid_max = if geteuid().is_root() { PidMax::open() } else { None };

        let mut starting = empty.mount(plan, tools)?;
        let sandbox = &mut starting.sandbox;
        sandbox.adopt(plan, tools);
        let passed = pid_max.iter().flat_map(|it| &it.0).map(AsFd::as_fd).chain(session);
        let sent = sandbox.channel.send(&setup, &Vec::from_iter(passed));
        let inspection = sent.map_err(Error::from).and_then(|()| sandbox.inspect(expected));
        match inspection.map(|mut inspection| inspection.stale.pop()) {
            Ok(None) => Ok(starting.sandbox),
            Ok(Some(path)) => Err(Error::Moved(path.into())),
            Err(_) => Err(starting.into_refusal()),
        }
    }

    pub(crate) fn connected(channel: Channel) -> Self {
        Self {
            channel,
            bounds: None,
            masks: None,
            process: None,
            spare_channel: None,
            mounter: None,
            network: None,
            spare_socket: None,
        }
    }

    /// Keeps what this call's command needs of the plan.
    pub(crate) fn adopt(&mut self, plan: &MountPlan, tools: &Tools) {
        self.bounds = Some(plan.bounds());
        self.masks = Some(MaskRepair::new(plan, &tools.binary));
    }

    /// A pidfd that becomes readable once all its processes have gone, unless it is a session.
    pub fn pidfd(&self) -> Option<BorrowedFd<'_>> {
        self.process.as_ref().map(AsFd::as_fd)
    }

    /// A way to make sockets in this sandbox's network, for as long as the sandbox is held.
    pub fn network(&mut self) -> Result<Arc<Network>, Error> {
        let network = match self.network.take() {
            Some(network) => network,
            None => Arc::new(Network::attach(&self.channel, self.spare_socket.take())?),
        };
        Ok(self.network.insert(network).clone())
    }

    fn inspect(&mut self, expected: Vec<(OsString, FileId)>) -> Result<Inspection, Error> {
        send(&self.channel, &Request::Inspect(expected), &[])?;
        self.receive_inspection()
    }

    pub(crate) fn receive_inspection(&mut self) -> Result<Inspection, Error> {
        match receive(&self.channel)? {
            (Reply::Inspected(inspection), mut sockets) => {
                self.spare_socket = sockets.pop();
                Ok(inspection)
            }
            _ => Err(Error::Ended),
        }
    }

    /// Lets the sandbox begin to end, so that the caller can do other work meanwhile.
    pub fn release(&self) {
        if let Some(network) = &self.network {
            network.hang_up();
        }
        if let Some(channel) = &self.spare_channel {
            channel.hang_up();
        }
        self.channel.hang_up();
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.release();
        if let Some(process) = &self.process {
            let _ = wait_for_any(&[((), process.as_fd(), PollFlags::IN)], None);
            // This reaps it, unless an earlier call has started it.
            let _ = waitid(WaitId::PidFd(process.as_fd()), WaitIdOptions::EXITED);
        }
    }
}

/// What PID 1 has to know of `plan`.
pub(crate) fn setup_for(plan: &MountPlan, label: &[u8]) -> Setup {
    // A host's socket comes and goes, and is no reason to stop a command.
    let vital = vital(&plan.mounts).map(|mask| mask.path).filter(|path| path.is_file());
    let is_config_copy = |(path, access): &(PathBuf, Access)| matches!(access, Access::Write(copy) if copy != path && copy.is_file());
    let protected = plan.mounts.nested().filter(|mount| {
        matches!(mount.access, Access::Read(source) if source == mount.path)
            && matches!(mount.parent, Some((folder, Access::Write(it))) if it == folder)
            && mount.path.is_file()
    });
    Setup {
        protected: protected.map(|mount| mount.path.into()).collect(),
        label: label.to_vec(),
        layout: digest(&plan.mounts),
        host_network: plan.host_network,
        sockets: plan.sockets.iter().map(Into::into).collect(),
        shared: shared(&plan.mounts).map(Into::into).collect(),
        has_config_copy: plan.mounts.iter().any(is_config_copy),
        mounts: planned(plan).map(|mount| mount.record(plan)).collect(),
        vital: vital.map(Into::into).collect(),
    }
}

/// The file that each bind mount has to show: the one at its source now, reached through no symlink.
pub(crate) fn identities<'a>(
    mounts: impl IntoIterator<Item = PlannedMount<'a>>,
) -> Result<Vec<(OsString, FileId)>, Error> {
    let mut identities = Vec::new();
    for mount in mounts {
        if let Access::Read(source) | Access::Write(source) = mount.access {
            let status = open_no_symlinks(CWD, source, OFlags::PATH)
                .and_then(|file| statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::INO))
                .map_err(|_| Error::Moved(source.clone()))?;
            identities.push((mount.path.into(), FileId::from(&status)));
        }
    }
    Ok(identities)
}

/// A memfd with this content, ready to be read from its start.
pub fn memory_file(content: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("pari", MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}
