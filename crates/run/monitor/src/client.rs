//! Talking to a project's monitor, and replacing it if it does not answer.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pari_init::wait_for_any;
use pari_os::{CWD, descriptor_path};
use pari_paths::ProjectScan;
use pari_project::{Context, Error};
use pari_undo::Bounds;
use rustix::event::PollFlags;
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use crate::protocol::{self, Reply, Request, SOCKET, Settings, peer_of};
use crate::start;

/// How often a request is sent before pari gives up. Each attempt may start a new monitor.
const ATTEMPTS: usize = 5;
/// How often a monitor that has not answered yet is checked for being stopped.
const CHECK_EVERY: Duration = Duration::from_millis(100);
/// How long one may take to start listening, or to send an answer that it has begun.
const PATIENCE: Duration = Duration::from_secs(10);

/// A call's way to its project's monitor.
pub(crate) struct Client {
    pub(crate) context: Arc<Context>,
    pub(crate) settings: Settings,
    socket: Mutex<Option<UnixStream>>,
}

impl Client {
    /// Touches nothing yet.
    pub(crate) fn new(context: Arc<Context>) -> Self {
        let roots: Vec<_> = context.paths.project_roots().map(ToOwned::to_owned).collect();
        let mut excluded = context.project.roots.state.clone();
        excluded.retain(|state| roots.iter().any(|root| state.starts_with(root)));
        let limits = context.policy.limits();
        let patterns = limits.unreadable.iter().chain(&limits.unwritable);
        let project = context.project.root();
        let patterns = patterns.filter(|it| ProjectScan::looks_for(project, it)).cloned().collect();
        let undo = context.loaded.undo;
        let bounds = Some(Bounds { age: undo.age, bytes: undo.bytes }).filter(|_| undo.enabled);
        Self {
            settings: Settings { roots, excluded, bounds, patterns },
            context,
            socket: Mutex::new(None),
        }
    }

    pub(crate) fn ask(&self, request: &Request) -> Result<Reply, Error> {
        let mut socket = self.socket.lock().unwrap_or_else(PoisonError::into_inner);
        let mut attempts = 0;
        loop {
            attempts += 1;
            let connected = socket.take().map_or_else(|| self.connect(), Ok)?;
            match self.exchange(&connected, request) {
                Ok(reply) => {
                    *socket = Some(connected);
                    return match reply {
                        Reply::Failed(cause) => Err(failed(cause)),
                        reply => Ok(reply),
                    };
                }
                Err(error) if attempts == ATTEMPTS => return Err(failed(error)),
                Err(error) => log::debug!("the monitor did not answer: {error}"),
            }
        }
    }

    fn exchange(&self, socket: &UnixStream, request: &Request) -> io::Result<Reply> {
        let answer = protocol::send(socket, &(&self.settings, request)).and_then(|()| {
            // A first scan can take long, so a monitor that is running is waited for.
            let sources = [((), socket.as_fd(), PollFlags::IN)];
            while wait_for_any(&sources, Some(CHECK_EVERY))?.is_empty() {
                if peer_of(socket).is_some_and(is_stopped) {
                    return Err(io::ErrorKind::WouldBlock.into());
                }
            }
            protocol::receive(socket)
        });
        if let Err(error) = &answer
            && let Some(monitor) = peer_of(socket)
            && (error.kind() == io::ErrorKind::InvalidData || is_stopped(monitor))
        {
            kill(monitor);
        }
        answer
    }

    fn connect(&self) -> Result<UnixStream, Error> {
        let project = &self.context.project;
        let folder = match pari_os::open_folder(CWD, &project.state_dir) {
            Ok(folder) => folder,
            Err(_) => {
                project.make_state_dir()?;
                pari_os::open_folder(CWD, &project.state_dir).map_err(failed)?
            }
        };
        // A socket's address holds only 107 bytes, so the folder is named by its descriptor.
        let address = descriptor_path(&folder).join(SOCKET);
        let deadline = Instant::now() + PATIENCE;
        loop {
            match UnixStream::connect(&address) {
                Ok(socket) => {
                    socket.set_read_timeout(Some(PATIENCE)).map_err(failed)?;
                    socket.set_write_timeout(Some(PATIENCE)).map_err(failed)?;
                    return Ok(socket);
                }
                Err(error) if Instant::now() > deadline => return Err(failed(error)),
                Err(_) => start::start(&self.context).map_err(failed)?,
            }
        }
    }
}

/// Whether a process has had `SIGSTOP`. One that a debugger holds is left to it.
fn is_stopped(process: Pid) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", process.as_raw_nonzero()));
    status.is_ok_and(|it| it.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with('T')))
}

fn kill(monitor: Pid) {
    log::debug!("replacing the monitor {}", monitor.as_raw_nonzero());
    if let Ok(process) = pidfd_open(monitor, PidfdFlags::empty())
        && pidfd_send_signal(&process, Signal::KILL).is_ok()
    {
        let _ = wait_for_any(&[((), process.as_fd(), PollFlags::IN)], Some(PATIENCE));
    }
}

/// The error for an answer that does not fit its request.
pub(crate) fn unexpected(reply: &Reply) -> Error {
    failed(format!("it answered {:?}", std::mem::discriminant(reply)))
}

fn failed(cause: impl std::fmt::Display) -> Error {
    io::Error::other(format!("cannot follow the project's changes: {cause}")).into()
}
