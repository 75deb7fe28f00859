//! Talking to a project's monitor, and replacing it if it does not answer.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pari_init::wait_for_any;
use pari_os::{CWD, Ulimit, descriptor_path};
use rustix::event::PollFlags;
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use serde::de::DeserializeOwned;

use crate::protocol::{self, Request, SOCKET, Settings, peer_of};
use crate::start::Launch;

/// How often a request is sent before pari gives up. Each attempt may start a new monitor.
const ATTEMPTS: usize = 5;
/// How often a monitor that has not answered yet is checked for being stopped.
const CHECK_EVERY: Duration = Duration::from_millis(100);
/// How long one may take to start listening, or to send an answer that it has begun.
const TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Connection {
    launch: Launch,
    pub(crate) settings: Settings,
    /// With the process that connected. The monitor takes that for the owner of what is begun, so
    /// a forked child connects anew.
    socket: Mutex<Option<(u32, UnixStream)>>,
}

impl Connection {
    pub(crate) fn new(launch: Launch, settings: Settings) -> Self {
        Self { launch, settings, socket: Mutex::new(None) }
    }

    pub(crate) fn ask<T: DeserializeOwned>(&self, request: &Request) -> io::Result<T> {
        self.ask_while(request, &|| {}).map(|(answer, _)| answer)
    }

    /// Sends a request that has no answer, if there is a connection. It may be lost.
    pub(crate) fn tell(&self, request: &Request, descriptors: &[BorrowedFd<'_>]) {
        if let Some((_, socket)) = &*self.socket.lock().unwrap_or_else(PoisonError::into_inner) {
            let _ = protocol::send(socket, &(&self.settings, request), descriptors);
        }
    }

    /// Does `meanwhile` while the monitor works, and returns the answer with its descriptors.
    pub(crate) fn ask_while<T: DeserializeOwned>(
        &self,
        request: &Request,
        meanwhile: &dyn Fn(),
    ) -> io::Result<(T, Vec<OwnedFd>)> {
        let mut socket = self.socket.lock().unwrap_or_else(PoisonError::into_inner);
        let mut attempts = 0;
        loop {
            attempts += 1;
            let connected = match socket.take() {
                Some((process, connected)) if process == std::process::id() => connected,
                _ => self.connect().map_err(failed)?,
            };
            match self.exchange::<Result<T, String>>(&connected, request, meanwhile) {
                Ok((answer, descriptors)) => {
                    *socket = Some((std::process::id(), connected));
                    return Ok((answer.map_err(failed)?, descriptors));
                }
                Err(error) if attempts == ATTEMPTS => return Err(failed(error)),
                Err(error) => log::debug!("the monitor did not answer: {error}"),
            }
        }
    }

    fn exchange<T: DeserializeOwned>(
        &self,
        socket: &UnixStream,
        request: &Request,
        meanwhile: &dyn Fn(),
    ) -> io::Result<(T, Vec<OwnedFd>)> {
        let answer = protocol::send(socket, &(&self.settings, request), &[]).and_then(|()| {
            meanwhile();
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

    fn connect(&self) -> io::Result<UnixStream> {
        (self.launch.prepare)()?;
        let folder = pari_os::open_folder(CWD, &self.launch.state)?;
        // A socket's address holds only 107 bytes, so the folder is named by its descriptor.
        let address = descriptor_path(&folder).join(SOCKET);
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match UnixStream::connect(&address) {
                Ok(socket) => {
                    socket.set_read_timeout(Some(TIMEOUT))?;
                    socket.set_write_timeout(Some(TIMEOUT))?;
                    return Ok(socket);
                }
                Err(error) if Instant::now() > deadline => return Err(error),
                Err(_) => self.launch.start()?,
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
        let _ = wait_for_any(&[((), process.as_fd(), PollFlags::IN)], Some(TIMEOUT));
    }
}

fn failed(cause: impl std::fmt::Display) -> io::Error {
    let mut cause = cause.to_string();
    if let Some(limit) = Ulimit::named_in(&cause) {
        cause = limit.to_string();
    }
    io::Error::other(format!("cannot follow the project's changes: {cause}"))
}
