//! PID 1's answers to a supervisor's requests.

use std::ffi::OsString;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::sync::Arc;

use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
use rustix::process::Signal;
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::{ConnectionId, Init};
use crate::channel::Channel;
use crate::connection::Progress;
use crate::devices::Devices;
use crate::evidence::{Circumstances, Counters, ErrorTap};
use crate::job::Launch;
use crate::masks::{is_mounted, mount_namespace};
use crate::message::{FileId, Inspection, Job, MountRecord, Reply, Request, Setup};
use crate::processes;
use crate::sockets::{self, ServerWatch};

type Answer = io::Result<(Reply, Vec<OwnedFd>)>;

impl Init {
    pub(super) fn answer(&mut self, id: ConnectionId) {
        let received = self.connection(id).channel.as_ref().map(Channel::receive);
        let Some(Ok((request, mut descriptors))) = received else {
            return self.connection(id).abandon();
        };
        let answer = match request {
            Request::Inspect(expected) => {
                Ok((Reply::Inspected(self.inspect(expected)), Vec::from_iter(tcp_socket(false))))
            }
            Request::Mounts => mount_namespace()
                .map(|namespace| (Reply::Mounts(self.setup.mounts.clone()), vec![namespace])),
            Request::Update(setup) => self.update(*setup),
            Request::Socket { v6 } => tcp_socket(v6).map(|socket| (Reply::Done, vec![socket])),
            Request::Servers => Ok((Reply::Servers(sockets::own_servers()), Vec::new())),
            Request::Terminal => pseudo_terminal().map(|ends| (Reply::Done, ends.into())),
            Request::Start(job) => self.start(id, *job, descriptors),
            Request::Attach => {
                if let Some(socket) = descriptors.pop() {
                    self.add_connection(socket.into());
                }
                return;
            }
            Request::Prepare => return self.prepare(),
            Request::TerminalText(text) => {
                self.connection(id).terminal_text = Some(text);
                return;
            }
            Request::Removed(errno) => {
                let result = errno.map_or(Ok(()), |it| Err(io::Error::from_raw_os_error(it)));
                if let Some(path) = self.connection(id).finish_removal(result) {
                    self.forget_mount(&path);
                }
                return;
            }
            Request::Finish => {
                self.awaits_names = self.connection(id).channel.take();
                return;
            }
            Request::Stop => {
                self.is_stopping = true;
                Ok((Reply::Done, Vec::new()))
            }
            Request::Signal(number) => return self.signal(id, number),
        };
        match answer {
            Ok((reply, descriptors)) => self.connection(id).send(&reply, &descriptors),
            Err(error) => self.connection(id).send(&Reply::Failed(error.to_string()), &[]),
        }
    }

    /// What a command makes in the place of a file that it has removed is its own, and gets no mask.
    fn forget_mount(&mut self, path: &OsString) {
        self.setup.vital.retain(|it| it != path);
        self.setup.mounts.retain(|it| it.path != *path);
        // The next call has to compare its plan with the mounts that are left.
        self.setup.layout = 0;
        if let Some(masks) = &mut self.masks {
            masks.replaced.remove(path);
        }
    }

    fn signal(&mut self, id: ConnectionId, number: i32) {
        let Some(signal) = Signal::from_named_raw(number) else { return };
        if signal == Signal::CONT && self.frozen_until.is_some() {
            return;
        }
        if self.connection(id).progress == Progress::Reported && self.session_socket.is_none() {
            // Outside a session, every process is one that this command has left.
            processes::signal_all(signal);
        } else {
            self.connection(id).signal(signal);
        }
    }

    fn inspect(&mut self, expected: Vec<(OsString, FileId)>) -> Inspection {
        let mut stale = Vec::new();
        for (path, file) in expected {
            if !is_mounted(&path, Some(file)) {
                stale.push(path);
            }
        }
        stale.extend(self.misplaced_mounts());
        if let Some(masks) = &self.masks {
            stale.extend(masks.replaced.iter().cloned());
        }
        // A session keeps what its commands have done, but a spare has to be as good as new.
        if self.session_socket.is_none() && self.devices.as_ref().is_some_and(Devices::were_changed)
        {
            stale.push("/dev".into());
        }
        if !self.was_inspected && !stale.is_empty() {
            // The sandbox never was what its starter planned. The starter waits for it to end.
            self.session_socket = None;
        }
        self.was_inspected = true;
        let supervisors = self.connections.values().filter(|it| it.channel.is_some()).count();
        Inspection {
            label: self.setup.label.clone(),
            layout: self.setup.layout,
            busy: self.has_children || supervisors > 1,
            stale,
            exposed: self.exposed.clone(),
        }
    }

    /// The recorded mounts that are no longer at their paths.
    fn misplaced_mounts(&mut self) -> Vec<OsString> {
        let mounts = || self.setup.mounts.iter().filter(|it| it.is_mount_point && it.digest != 0);
        let is_in_place = |mount: &MountRecord| is_mounted(&mount.path, None);
        // While the mount table stays the same, only a rename can move a mount. A pin takes those
        // below it along, so it needs no look of its own.
        if self.masks.as_ref().is_some_and(|masks| masks.is_verified)
            && mounts().filter(|mount| !mount.is_pin).all(is_in_place)
        {
            return Vec::new();
        }
        let misplaced: Vec<_> =
            mounts().filter(|it| !is_in_place(it)).map(|it| it.path.clone()).collect();
        if let Some(masks) = &mut self.masks {
            masks.is_verified = misplaced.is_empty();
        }
        misplaced
    }

    fn update(&mut self, setup: Setup) -> Answer {
        self.setup = setup;
        // The waiting launcher's filter was made for the old setup.
        self.launcher = None;
        if let Some(masks) = &mut self.masks {
            masks.replaced.clear();
        }
        self.check_masks();
        Ok((Reply::Done, Vec::new()))
    }

    fn start(&mut self, id: ConnectionId, job: Job, descriptors: Vec<OwnedFd>) -> Answer {
        if let Some(path) = &self.exposed {
            return Ok((Reply::Exposed(path.clone()), Vec::new()));
        }
        if let Some(masks) = self.masks.as_ref().filter(|masks| !masks.lost.hidden.is_empty()) {
            return Ok((Reply::Unmasked(masks.lost.clone()), vec![mount_namespace()?]));
        }
        let mut descriptors: Vec<_> = job.descriptors.iter().copied().zip(descriptors).collect();
        let mut taps = Vec::new();
        let mut circumstances = None;
        if let Some(rules) = &job.bounds {
            if self.has_children {
                self.counters = Counters::read();
            }
            circumstances = Some(Circumstances::of(&job, rules, self.counters));
            taps = tap_error_streams(&job, &mut descriptors);
        }
        let on_terminal = job.terminal.is_some();
        let reports_servers = job.reports_servers;
        self.connection(id).time_to_finish = job.time_to_finish;
        let removable = job.bounds.as_ref().map(|it| it.removable.clone()).unwrap_or_default();
        let launcher = match self.launcher.take_if(|_| removable.is_empty()) {
            Some(launcher) => launcher,
            None => self.new_launcher(!removable.is_empty())?,
        };
        let launch = launcher.launch(job, descriptors)?;

        self.has_children |= matches!(launch, Launch::Running(..));
        let connection = self.connection(id);
        connection.taps = taps;
        connection.removable = removable;
        connection.circumstances = circumstances;
        match launch {
            Launch::Running(leader, listener) => {
                connection.progress = Progress::Running(leader);
                connection.session = Some(leader);
                connection.listener = listener.map(Arc::new);
                connection.on_terminal = on_terminal;
                if reports_servers {
                    connection.servers = Some(ServerWatch::new());
                }
            }
            Launch::Failed(exit) => connection.exited(exit),
        }
        Ok((Reply::Started, Vec::new()))
    }
}

/// Taps stderr, and stdout too if the job asks for it. One tap serves streams that are joined.
fn tap_error_streams(job: &Job, descriptors: &mut [(RawFd, OwnedFd)]) -> Vec<ErrorTap> {
    let mut taps = Vec::new();
    if job.errors_on_stdout && !ErrorTap::are_joined(descriptors, 1, 2) {
        taps.extend(ErrorTap::attach(descriptors, 1));
    }
    taps.extend(ErrorTap::attach(descriptors, 2));
    taps
}

fn tcp_socket(v6: bool) -> io::Result<OwnedFd> {
    let family = if v6 { AddressFamily::INET6 } else { AddressFamily::INET };
    Ok(socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?)
}

/// The master and the slave of a new pseudo-terminal.
fn pseudo_terminal() -> io::Result<[OwnedFd; 2]> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let master = openpt(flags)?;
    unlockpt(&master)?;
    let slave = ioctl_tiocgptpeer(&master, flags)?;
    Ok([master, slave])
}
