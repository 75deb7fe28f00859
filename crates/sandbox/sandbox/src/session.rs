//! A named sandbox that stays up between calls.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use log::debug;
use pari_init::message::{FileId, Inspection, Request, STOP_GRACE};
use pari_init::{Channel, is_stopped, wait_for_any};
use pari_os::FileLock;
use pari_paths::Access;
use rustix::event::PollFlags;
use rustix::net::sockopt::socket_peercred;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, socket_with};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use crate::covers::with_covers;
use crate::error::Error;
use crate::label::Label;
use crate::launch::{Sandbox, Tools, identities, setup_for};
use crate::mounts::{Difference, PlannedMount, digest, planned};
use crate::notice::{Notice, RestartReason};
use crate::plan::MountPlan;
use crate::protocol::{receive, send};
use crate::remount::LiveMounts;
use crate::session_name::SessionName;

/// How long a PID 1 that is not stopped may take to answer. It is generous, for a loaded machine.
const ANSWER_TIME: Duration = Duration::from_secs(15);

/// How often a silent PID 1 is checked for being stopped.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// A session of one project, whether or not it is up.
pub struct Session {
    /// The folder of the project's session sockets, which no grant reaches.
    folder: Utf8PathBuf,
    name: SessionName,
}

/// The sandbox that a call needs of a session.
#[derive(Clone, Copy)]
pub struct SessionRequest<'a> {
    /// The plan and the programs for it. `None` is the tier `full`, which has no sandbox.
    pub sandbox: Option<(&'a MountPlan, &'a Tools)>,
    /// The `pari` binary.
    pub binary: &'a Path,
    /// The caller's options that shaped the plan, in any spelling that tells them apart.
    pub options: &'a str,
}

/// What a call does with a session that is up.
enum Verdict {
    Use,
    /// Leave it to the calls with other options that keep it busy.
    RunBeside,
    /// Replace it. There is a reason to tell only if that ends processes.
    Replace(Option<RestartReason>),
}

/// What became of a wait for PID 1.
enum Wait {
    Ready,
    Stuck,
}

impl Session {
    /// The session `name`, among those whose sockets are in `folder`.
    pub fn new(folder: &Utf8Path, name: SessionName) -> Self {
        Self { folder: folder.into(), name }
    }

    /// The sessions that are up, and whether anything runs in each.
    pub fn list(folder: &Utf8Path) -> Vec<(SessionName, bool)> {
        let files = folder.read_dir_utf8().into_iter().flatten().flatten();
        let names: BTreeSet<SessionName> = files
            .filter_map(|file| file.file_name().strip_suffix(".socket")?.parse().ok())
            .collect();
        let mut sessions = Vec::new();
        for name in names {
            let session = Self::new(folder, name);
            // Without the lock, a call that is joining would take this connection for a command.
            if let Ok(lock) = session.lock()
                && let Some(mut sandbox) = session.connect(&lock)
            {
                let is_idle = matches!(inspect(&mut sandbox, Vec::new()), Ok(Some(it)) if !it.busy);
                sessions.push((session.name, !is_idle));
            }
        }
        sessions
    }

    /// A pidfd that becomes readable when the session has ended, if it is up.
    pub fn ending(&self) -> Option<OwnedFd> {
        let sandbox = self.connect(&self.lock().ok()?)?;
        pidfd_open(init_process(&sandbox).ok()?, PidfdFlags::empty()).ok()
    }

    /// Ends the session, after its processes had a moment to shut down, and says whether it was up.
    pub fn stop(&self) -> Result<bool, Error> {
        let lock = self.lock()?;
        let sandbox = self.connect(&lock);
        if let Some(sandbox) = &sandbox {
            shut_down(sandbox)?;
        }
        self.remove_socket(&lock)?;
        Ok(sandbox.is_some())
    }

    /// Connects to the session, and starts it if it is not up. Mounts that differ from the request's
    /// plan are changed in the running sandbox. Where that is impossible the session is restarted,
    /// and the reason is added to `notices`, even if the new start fails.
    pub fn connect_or_start(
        &self,
        request: SessionRequest<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<Sandbox, Error> {
        let label = Label::new(request.sandbox.map(|it| it.0), request.binary, request.options)?;
        let lock = self.lock()?;
        if let Some(mut sandbox) = self.connect(&lock) {
            match adapt(&mut sandbox, request, &label)? {
                Verdict::Use => return Ok(sandbox),
                Verdict::RunBeside => {
                    drop((sandbox, lock));
                    notices.push(Notice::OwnSandbox(self.name.clone()));
                    return start(request, &[], None);
                }
                Verdict::Replace(reason) => {
                    debug!("replacing session {}: {reason:?}", self.name);
                    notices.extend(reason.map(|it| Notice::Restarted(self.name.clone(), it)));
                    shut_down(&sandbox)?;
                }
            }
        }
        debug!("starting session {}", self.name);
        self.remove_socket(&lock)?;
        let socket =
            socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        rustix::net::bind(&socket, &SocketAddrUnix::new(self.socket_path(&lock))?)?;
        let mut sandbox = start(request, &label.encode()?, Some(socket.as_fd()))?;
        // The session outlives this call, so the call does not wait for its process.
        sandbox.process = None;
        Ok(sandbox)
    }

    /// Many calls may come at once, and only one of them may start or change a session.
    fn lock(&self) -> io::Result<FileLock> {
        let folder = std::fs::File::open(&self.folder).or_else(|_| {
            pari_os::create_private_folder(&self.folder)?;
            std::fs::File::open(&self.folder)
        })?;
        FileLock::acquire_file(folder)
    }

    /// A socket's path holds at most 108 bytes, so it goes through the open folder.
    fn socket_path(&self, folder: &FileLock) -> PathBuf {
        pari_os::descriptor_path(folder).join(format!("{}.socket", self.name))
    }

    fn connect(&self, folder: &FileLock) -> Option<Sandbox> {
        let socket = UnixStream::connect(self.socket_path(folder)).ok()?;
        Some(Sandbox::connected(Channel::from(OwnedFd::from(socket))))
    }

    fn remove_socket(&self, folder: &FileLock) -> io::Result<()> {
        match std::fs::remove_file(self.socket_path(folder)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}

fn start(
    request: SessionRequest<'_>,
    label: &[u8],
    session: Option<BorrowedFd<'_>>,
) -> Result<Sandbox, Error> {
    match request.sandbox {
        Some((plan, tools)) => Sandbox::start_with(plan, tools, None, label, session),
        None => Sandbox::unconfined_with(request.binary, label, session),
    }
}

/// Makes a running session fit the request, if it can be made to.
fn adapt(
    sandbox: &mut Sandbox,
    request: SessionRequest<'_>,
    wanted: &Label,
) -> Result<Verdict, Error> {
    // PID 1 sees for itself when a bind of a host's file onto that file is gone.
    let needs_identity = |mount: &PlannedMount<'_>| {
        let (Access::Read(source) | Access::Write(source)) = mount.access else { return false };
        source.as_os_str() != mount.path.as_os_str() || !mount.is_on_host_file()
    };
    let mounts = request.sandbox.into_iter().flat_map(|(plan, _)| planned(plan));
    let found = match inspect(sandbox, identities(mounts.filter(needs_identity))?) {
        Ok(Some(found)) => found,
        Ok(None) => return Ok(Verdict::Replace(Some(RestartReason::Stuck))),
        // It has just ended, or is of a version with other messages.
        Err(_) => return Ok(Verdict::Replace(None)),
    };
    let Some(label) = Label::decode(&found.label).filter(|it| it.binary == wanted.binary) else {
        return Ok(Verdict::Replace(None));
    };
    if let Some(path) = found.exposed {
        return Ok(Verdict::Replace(Some(RestartReason::Exposed(path.into()))));
    }
    let is_others = found.busy && label.options != wanted.options;
    if label.reach != wanted.reach {
        if is_others {
            return Ok(Verdict::RunBeside);
        }
        return Ok(Verdict::Replace(found.busy.then_some(RestartReason::Reach)));
    }
    let Some((plan, tools)) = request.sandbox else { return Ok(Verdict::Use) };
    sandbox.adopt(plan, tools);
    if found.layout == digest(&plan.mounts) && found.stale.is_empty() {
        return Ok(Verdict::Use);
    }

    let live = LiveMounts::of(&sandbox.channel)?;
    let (covered, covers) = with_covers(plan, &live.records);
    let mut difference = Difference::between(&live.records, &found.stale, &covered);
    difference.mark_covers(&covers);
    if is_others {
        return Ok(if difference.is_required() { Verdict::RunBeside } else { Verdict::Use });
    }
    let setup = setup_for(plan, &wanted.encode()?);
    match live.update(&sandbox.channel, &tools.binary, plan, &difference, setup, found.busy) {
        Ok(()) => Ok(Verdict::Use),
        Err(Error::NotMounted(path)) => {
            Ok(Verdict::Replace(found.busy.then_some(RestartReason::Mount(path))))
        }
        Err(error) => Err(error),
    }
}

/// The session's state, or `None` if its PID 1 is stuck.
fn inspect(
    sandbox: &mut Sandbox,
    expected: Vec<(OsString, FileId)>,
) -> Result<Option<Inspection>, Error> {
    send(&sandbox.channel, &Request::Inspect(expected), &[])?;
    match wait_for_init(sandbox, sandbox.channel.as_fd(), ANSWER_TIME)? {
        Wait::Ready => sandbox.receive_inspection().map(Some),
        Wait::Stuck => Ok(None),
    }
}

/// Asks PID 1 to end the session, and kills it if it does not, which takes all processes along.
fn shut_down(sandbox: &Sandbox) -> Result<(), Error> {
    let Ok(init) = pidfd_open(init_process(sandbox)?, PidfdFlags::empty()) else { return Ok(()) };
    if send(&sandbox.channel, &Request::Stop, &[]).is_ok() {
        // A PID 1 of another version closes the channel without acting on the request.
        let acknowledged = wait_for_init(sandbox, sandbox.channel.as_fd(), ANSWER_TIME)?;
        if matches!(acknowledged, Wait::Ready) && receive(&sandbox.channel).is_ok() {
            wait_for_init(sandbox, init.as_fd(), STOP_GRACE + Duration::from_secs(1))?;
        }
    }
    let _ = pidfd_send_signal(&init, Signal::KILL);
    wait_for_any(&[((), init.as_fd(), PollFlags::IN)], None)?;
    Ok(())
}

/// Waits until `source` is readable, unless PID 1 is stopped or takes longer than `limit`.
fn wait_for_init(sandbox: &Sandbox, source: BorrowedFd<'_>, limit: Duration) -> io::Result<Wait> {
    let began = Instant::now();
    while wait_for_any(&[((), source, PollFlags::IN)], Some(CHECK_INTERVAL))?.is_empty() {
        if is_stopped(init_process(sandbox)?) || began.elapsed() > limit {
            return Ok(Wait::Stuck);
        }
    }
    Ok(Wait::Ready)
}

/// `SO_PEERCRED` names the process that listens on the session's socket, in any version of pari.
fn init_process(sandbox: &Sandbox) -> io::Result<Pid> {
    Ok(socket_peercred(&sandbox.channel)?.pid)
}
