//! Starting Bubblewrap, and giving its sandbox a plan's mounts.
//!
//! Bubblewrap reads the whole mount table again for each bind, and takes at most 9,000 arguments. So
//! it only makes the namespaces, and the mounter adds the plan before PID 1 takes any command.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use log::debug;
use pari_init::mounter::Change;
use pari_init::{BINARY, Channel, INIT, INIT_CHANNEL};
use pari_os::KernelSupport;
use pari_sys::Spawn;
use rustix::process::{PidfdFlags, geteuid, pidfd_open};

use crate::error::Error;
use crate::host::{RUN, runtime_folder};
use crate::launch::{Sandbox, Tools, memory_file};
use crate::mounter::Mounter;
use crate::mounts::first_changes;
use crate::plan::{FIRST_CONTENT, MountPlan, empty_options};
use crate::protocol::receive;

/// A sandbox that has only its namespaces and its PID 1, and can run nothing. It needs no plan, so it
/// can start while other work is done.
pub struct EmptySandbox {
    starting: Starting,
    mounter: Mounter,
    pub(crate) host_network: bool,
}

impl EmptySandbox {
    /// Starts Bubblewrap and the mounter, and waits for neither.
    pub fn start(tools: &Tools, host_network: bool) -> Result<Self, Error> {
        let as_root = geteuid().is_root();
        let options = empty_options(&tools.binary, &runtime_folder(), host_network, as_root);
        let starting = Starting::with_bubblewrap(tools, options, &[])?;
        Ok(Self { starting, mounter: Mounter::start(&tools.binary)?, host_network })
    }

    /// A sandbox with the plan's mounts, whose PID 1 waits for its setup.
    pub(crate) fn mount(self, plan: &MountPlan, tools: &Tools) -> Result<Starting, Error> {
        let has_landlock = KernelSupport::current().landlock_files;
        let (mut starting, namespace) = self.starting.ready()?;
        let Err(error) = mount_all(&self.mounter, &namespace, plan, has_landlock) else {
            starting.sandbox.mounter = Some(self.mounter);
            return Ok(starting);
        };
        // The mounter needs Linux 5.12, and the right to join a user namespace.
        debug!("{error}; Bubblewrap makes every mount instead");
        starting.sandbox.release();
        let options = plan.options(&tools.binary, geteuid().is_root(), has_landlock);
        let contents = plan.contents().map(memory_file).collect::<io::Result<Vec<_>>>()?;
        Ok(Starting::with_bubblewrap(tools, options, &contents)?.ready()?.0)
    }
}

fn mount_all(
    mounter: &Mounter,
    namespace: &OwnedFd,
    plan: &MountPlan,
    has_landlock: bool,
) -> io::Result<()> {
    let mut changes = first_changes(plan).ok_or(io::ErrorKind::Unsupported)?;
    if !has_landlock {
        changes.push(Change::MakeReadOnly(RUN.into()));
    }
    match mounter.apply(namespace, &Vec::from_iter(&changes))?.pop() {
        Some((_, failure)) => Err(io::Error::other(failure)),
        None => Ok(()),
    }
}

/// A PID 1 that has not been set up yet.
pub(crate) struct Starting {
    pub(crate) sandbox: Sandbox,
    stderr: File,
}

impl Starting {
    pub(crate) fn without_sandbox(binary: &Path) -> io::Result<Self> {
        Self::spawn(binary, &[binary.into(), INIT.into()], &[])
    }

    fn with_bubblewrap(
        tools: &Tools,
        options: Vec<Vec<OsString>>,
        contents: &[File],
    ) -> io::Result<Self> {
        debug!("starting {} with {options:?}", tools.bubblewrap.display());
        let argv =
            [vec!["bwrap".into()], options.concat(), vec!["--".into(), BINARY.into(), INIT.into()]];
        Self::spawn(&tools.bubblewrap, &argv.concat(), contents)
    }

    /// Starts `program` with none of this process's streams or variables.
    fn spawn(program: &Path, argv: &[OsString], contents: &[File]) -> io::Result<Self> {
        let (channel, far) = Channel::pair()?;
        let null = File::open("/dev/null")?;
        let stderr = memory_file(&[])?;
        let mut descriptors = vec![
            (0, null.as_fd()),
            (1, null.as_fd()),
            (2, stderr.as_fd()),
            (INIT_CHANNEL, far.as_fd()),
        ];
        descriptors.extend((FIRST_CONTENT..).zip(contents.iter().map(AsFd::as_fd)));
        let process =
            Spawn { program, argv, environment: &[], descriptors: &descriptors }.start()?;
        let mut sandbox = Sandbox::connected(channel);
        sandbox.process = Some(pidfd_open(process, PidfdFlags::empty())?);
        Ok(Self { sandbox, stderr })
    }

    /// Waits until Bubblewrap has started PID 1, which sends its mount namespace.
    fn ready(self) -> Result<(Self, OwnedFd), Error> {
        match receive(&self.sandbox.channel).map(|(_, mut descriptors)| descriptors.pop()) {
            Ok(Some(namespace)) => Ok((self, namespace)),
            _ => Err(self.into_refusal()),
        }
    }

    /// Waits for a sandbox that has failed, and gives what it printed as the reason.
    pub(crate) fn into_refusal(mut self) -> Error {
        drop(self.sandbox);
        match self.stderr.rewind().and_then(|()| io::read_to_string(self.stderr)) {
            Ok(complaint) => Error::Refused(complaint.trim().to_owned()),
            Err(error) => error.into(),
        }
    }
}
