//! Bringing a plan up, and talking to its first process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_init::message::{FileId, Inspection, LandlockRules, Reply, Request, Setup};
use pari_init::{BINARY, Channel, INIT, INIT_CHANNEL};
use pari_paths::Access;
use pari_sys::Spawn;
use rustix::fs::{AtFlags, CWD, MemfdFlags, OFlags, StatxFlags, memfd_create, statx};
use rustix::process::{Pid, WaitOptions, waitpid};

use crate::mount_points::make_private_mount_points;
use crate::plan::FIRST_CONTENT;
use crate::{Error, MountPlan, Network};

/// The two programs that a sandbox is made with. No command can have written either.
#[derive(Clone, Debug)]
pub struct Tools {
    /// `bwrap`.
    pub bubblewrap: PathBuf,
    /// `pari`.
    pub binary: PathBuf,
}

/// A sandbox that is up, and this call's conversation with it. One that is no session's ends, with
/// all its processes, when this is dropped.
pub struct Sandbox {
    pub(crate) channel: Channel,
    pub(crate) bounds: Option<LandlockRules>,
    /// The process that this call has to wait for.
    pub(crate) process: Option<Pid>,
    network: Option<Arc<Network>>,
    /// A socket of its network that nothing uses yet.
    spare: Option<OwnedFd>,
}

impl Sandbox {
    /// Starts a sandbox for one command.
    pub fn start(plan: &MountPlan, tools: &Tools) -> Result<Self, Error> {
        Self::start_with(plan, tools, Vec::new(), None)
    }

    /// Starts only a first process, so that a command without a sandbox is run like any other.
    pub fn unconfined(binary: &Path) -> Result<Self, Error> {
        Self::unconfined_with(binary, Vec::new(), None)
    }

    pub(crate) fn unconfined_with(
        binary: &Path,
        label: Vec<u8>,
        door: Option<BorrowedFd<'_>>,
    ) -> Result<Self, Error> {
        let (mut sandbox, _) = Self::spawn(binary, &[binary.into(), INIT.into()], &[])?;
        sandbox.channel.send(&Setup { label, ..Setup::default() }, door.as_slice())?;
        if door.is_some() {
            // The next call has to find it listening.
            sandbox.inspect(Vec::new())?;
        }
        Ok(sandbox)
    }

    pub(crate) fn start_with(
        plan: &MountPlan,
        tools: &Tools,
        label: Vec<u8>,
        door: Option<BorrowedFd<'_>>,
    ) -> Result<Self, Error> {
        make_private_mount_points(plan)?;
        let expected = expectations(plan.mounts.iter())?;
        let (as_root, has_landlock) = (
            rustix::process::geteuid().is_root(),
            pari_os::KernelSupport::current().landlock_files,
        );
        let options = plan.options(&tools.binary, as_root, has_landlock);
        let argv =
            [vec!["bwrap".into()], options.concat(), vec!["--".into(), BINARY.into(), INIT.into()]];
        let contents = plan.contents().map(memory_file).collect::<io::Result<Vec<_>>>()?;
        let (mut sandbox, mut complaints) =
            Self::spawn(&tools.bubblewrap, &argv.concat(), &contents)?;
        let hidden = sandbox.bounds.insert(plan.bounds()).hidden.clone();

        // A host's socket comes and goes, and is no reason to end a command.
        let vital = plan.vital().filter(|path| path.is_file()).map(Into::into).collect();
        let sockets = plan.sockets.iter().map(Into::into).collect();
        let shared = plan.shared().map(Into::into).collect();
        let setup =
            Setup { label, host_network: plan.host_network, sockets, shared, vital, hidden };
        let sent = sandbox.channel.send(&setup, door.as_slice());
        let inspection = sent.map_err(Error::from).and_then(|()| sandbox.inspect(expected));
        match inspection.map(|mut inspection| inspection.stale.pop()) {
            Ok(None) => Ok(sandbox),
            Ok(Some(path)) => Err(Error::Moved(path.into())),
            Err(_) => {
                drop(sandbox);
                complaints.rewind()?;
                Err(Error::Refused(io::read_to_string(complaints)?.trim().to_owned()))
            }
        }
    }

    /// Starts a first process, with none of this process's streams or variables. What it has to
    /// complain of goes to the file that is returned.
    fn spawn(program: &Path, argv: &[OsString], contents: &[File]) -> io::Result<(Self, File)> {
        let (channel, far) = Channel::pair()?;
        let (nothing, complaints) = (File::open("/dev/null")?, memory_file(&[])?);
        let streams = [(0, nothing.as_fd()), (1, nothing.as_fd()), (2, complaints.as_fd())];
        let contents = (FIRST_CONTENT..).zip(contents.iter().map(AsFd::as_fd));
        let descriptors: Vec<_> =
            streams.into_iter().chain([(INIT_CHANNEL, far.as_fd())]).chain(contents).collect();
        let process =
            Spawn { program, argv, environment: &[], descriptors: &descriptors }.start()?;
        let mut sandbox = Self::joined(channel);
        sandbox.process = Some(process);
        Ok((sandbox, complaints))
    }

    pub(crate) fn joined(channel: Channel) -> Self {
        Self { channel, bounds: None, process: None, network: None, spare: None }
    }

    /// A way to make sockets in this sandbox's network, for as long as the sandbox is held.
    pub fn network(&mut self) -> Result<Arc<Network>, Error> {
        let network = match self.network.take() {
            Some(network) => network,
            None => Arc::new(Network::attach(&self.channel, self.spare.take())?),
        };
        Ok(self.network.insert(network).clone())
    }

    pub(crate) fn inspect(
        &mut self,
        expected: Vec<(OsString, Option<FileId>)>,
    ) -> Result<Inspection, Error> {
        match ask(&self.channel, &Request::Inspect(expected), &[])? {
            (Reply::Inspected(inspection), mut sockets) => {
                self.spare = sockets.pop();
                Ok(inspection)
            }
            _ => Err(Error::Ended),
        }
    }

    /// Lets the sandbox begin to end, so that the caller can do other work meanwhile.
    pub fn release(&self) {
        self.network.iter().for_each(|network| network.hang_up());
        self.channel.hang_up();
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.release();
        if self.process.is_some() {
            let _ = rustix::io::retry_on_intr(|| waitpid(self.process, WaitOptions::empty()));
        }
    }
}

/// Sends a request and waits for its reply.
pub(crate) fn ask(
    channel: &Channel,
    request: &Request,
    descriptors: &[BorrowedFd<'_>],
) -> Result<(Reply, Vec<OwnedFd>), Error> {
    channel.send(request, descriptors).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Error::Ended,
        _ => error.into(),
    })?;
    hear(channel)
}

/// Waits for what the first process has to say.
pub(crate) fn hear(channel: &Channel) -> Result<(Reply, Vec<OwnedFd>), Error> {
    match channel.receive().map_err(|_| Error::Ended)? {
        (Reply::Failed(why), _) => Err(Error::Failed(why)),
        (Reply::Exposed(path), _) => Err(Error::Exposed(path.into())),
        reply => Ok(reply),
    }
}

/// What the first process has to find at each mount: for a host path, the very file that is there
/// now, reached through no link.
pub(crate) fn expectations<'a>(
    mounts: impl Iterator<Item = (&'a PathBuf, &'a Access)>,
) -> Result<Vec<(OsString, Option<FileId>)>, Error> {
    let identify = |source: &Path| {
        let file = pari_os::open_no_symlinks(CWD, source, OFlags::PATH);
        let status = file.and_then(|file| statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::INO));
        status.map(|status| FileId::from(&status)).map_err(|_| Error::Moved(source.into()))
    };
    let mounts = mounts.filter(|(_, access)| !matches!(access, Access::Link(_)));
    mounts
        .map(|(path, access)| match access {
            Access::Read(source) | Access::Write(source) => {
                Ok((path.into(), Some(identify(source)?)))
            }
            _ => Ok((path.into(), None)),
        })
        .collect()
}

/// A file without a name, ready to be read from its start.
pub fn memory_file(content: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("pari", MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}
