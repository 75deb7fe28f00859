//! A sandbox's PID 1: it starts each command, reaps orphans, and ends the sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};

use pari_sys::Signals;
use rustix::event::PollFlags;
use rustix::net::{SocketFlags, accept_with, listen};
use rustix::process::{DumpableBehavior, Signal, set_dumpable_behavior};

use crate::channel::{Channel, has_hung_up, wait_for_any};
use crate::connection::{Connection, Progress};
use crate::devices::Devices;
use crate::evidence::Counters;
use crate::filter::Filter;
use crate::job::Launcher;
use crate::layout::INIT_CHANNEL;
use crate::masks::{MaskWatch, mount_namespace};
use crate::message::{Exit, Reply, STOP_GRACE, Setup};
use crate::processes::{self, PidMax, is_sandboxed};
use crate::{confine, inspectors, subreaper};

mod pause;
mod reap;
mod requests;

/// How long a named session stays up with nothing in it.
const IDLE: Duration = Duration::from_secs(30 * 60);

/// How long the last processes get to finish by themselves, as `> >(tee log)` needs.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

/// How long the processes that a command has left then get to act on `SIGTERM`.
const LEFTOVER_GRACE: Duration = Duration::from_secs(1);

/// With this many connections, a request for an inspector waits.
const MOST_CONNECTIONS_FOR_INSPECTORS: usize = 200;

type ConnectionId = u64;

#[derive(Clone, Copy)]
enum Source {
    Masks,
    Children,
    TrappedCall(ConnectionId),
    Tap(ConnectionId, usize),
    Channel(ConnectionId),
    SessionSocket,
    InspectorSocket,
}

struct Init {
    setup: Setup,
    connections: BTreeMap<ConnectionId, Connection>,
    /// The listening socket of a named session.
    session_socket: Option<OwnedFd>,
    /// Where a session's commands ask for `lsof` and its like to be run.
    inspector_socket: Option<UnixListener>,
    /// A thread that is ready to start the next command.
    launcher: Option<Launcher>,
    /// The network's counters as of the last moment at which no command was running.
    counters: Counters,
    child_signals: Signals,
    has_children: bool,
    was_inspected: bool,
    is_stopping: bool,
    masks: Option<MaskWatch>,
    /// While all processes are stopped for a lost mask, the time at which they are killed.
    frozen_until: Option<Instant>,
    /// When processes are next resumed, the latest time first.
    resume_at: Vec<Instant>,
    /// The hidden file for whose sake all processes were killed.
    exposed: Option<OsString>,
    /// The supervisor that is to hear which processes had to be ended with the sandbox.
    awaits_names: Option<Channel>,
    devices: Option<Devices>,
}

pub(crate) fn serve() -> io::Result<Exit> {
    // Commands run as the same user, and must not read this process's memory or descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let inherited = pari_sys::take_inherited(INIT_CHANNEL).ok_or(io::ErrorKind::NotConnected)?;
    let mut channel = Channel::from(inherited);
    // Any other descriptor that pari's caller left open would be a way out of the sandbox.
    drop(pari_sys::inherited()?);
    if is_sandboxed() {
        channel.send(&Reply::Ready, &[mount_namespace()?.as_fd()])?;
    } else {
        channel = subreaper::fork_under_subreaper(channel)?;
        channel.send(&Reply::Ready, &[])?;
    }
    let (setup, mut descriptors) = channel.receive::<Setup>()?;
    let pid_max = PidMax::take_from(&mut descriptors);
    let mut session_socket = descriptors.pop();
    let mut masks = None;
    let mut devices = None;
    if is_sandboxed() {
        confine::close_host_sockets(&setup.sockets)?;
        processes::set_ceiling(pid_max)?;
        masks = Some(MaskWatch::new()?);
        devices = Some(Devices::hold());
    }
    if let Some(socket) = &session_socket {
        // SO_PEERCRED reports the process that called listen(). Calling it here, in PID 1, lets
        // `pari session stop` find the process to kill.
        listen(socket, 1024)?;
    }
    // If our supervisor died before listen(), another may have replaced the socket file. Nobody
    // could reach us then, so do not stay up as a session.
    if has_hung_up(&channel) {
        session_socket = None;
    }
    let is_sandboxed_session = is_sandboxed() && session_socket.is_some();
    let mut init = Init {
        inspector_socket: if is_sandboxed_session { inspectors::listen() } else { None },
        setup,
        connections: BTreeMap::new(),
        session_socket,
        launcher: None,
        counters: Counters::default(),
        child_signals: Signals::catch(&[Signal::CHILD])?,
        has_children: false,
        was_inspected: false,
        is_stopping: false,
        masks,
        frozen_until: None,
        resume_at: Vec::new(),
        exposed: None,
        awaits_names: None,
        devices,
    };
    init.add_connection(channel);
    init.launcher = init.new_launcher(false).ok();
    init.run()?;
    init.shut_down()?;
    Ok(Exit::Code(0))
}

impl Init {
    fn run(&mut self) -> io::Result<()> {
        while !self.is_stopping
            && (self.session_socket.is_some()
                || self.connections.values().any(Connection::holds_sandbox))
        {
            let is_between_commands =
                self.connections.values().all(|it| it.progress == Progress::Reported);
            if is_between_commands && self.session_socket.is_some() && self.launcher.is_none() {
                self.prepare();
            }
            if self.connections.is_empty() && !self.has_children {
                self.resume_at.clear();
                if !self.turn(Some(Instant::now() + IDLE))? {
                    break;
                }
            } else {
                self.turn(None)?;
            }
        }
        Ok(())
    }

    /// Does now what the next command would have to wait for.
    fn prepare(&mut self) {
        self.launcher = self.new_launcher(false).ok();
        self.counters = Counters::read();
    }

    /// Gives the remaining processes a chance to end well. The kernel kills those that do not.
    fn shut_down(&mut self) -> io::Result<()> {
        self.session_socket = None;
        if !self.is_stopping {
            self.wait_for_children(LAST_OUTPUT)?;
        }
        if let Some(supervisor) = &self.awaits_names {
            let _ = supervisor.send(&Reply::Left(processes::names()), &[]);
        }
        if self.has_children && self.frozen_until.is_none() {
            processes::signal_all(Signal::TERM);
            processes::signal_all(Signal::CONT);
            self.wait_for_children(if self.is_stopping { STOP_GRACE } else { LEFTOVER_GRACE })?;
        }
        Ok(())
    }

    fn wait_for_children(&mut self, time: Duration) -> io::Result<()> {
        let deadline = Instant::now() + time;
        while (self.has_children || self.connections.values().any(Connection::is_relaying))
            && Instant::now() < deadline
        {
            self.turn(Some(deadline))?;
        }
        Ok(())
    }

    /// Handles what happens next, and says whether a descriptor became ready before a deadline.
    fn turn(&mut self, deadline: Option<Instant>) -> io::Result<bool> {
        let deadlines = self.connections.values().filter_map(Connection::deadline);
        let own = [deadline, self.frozen_until, self.resume_at.last().copied()];
        let deadline = deadlines.chain(own.into_iter().flatten()).min();
        let ready = self.wait(deadline)?;
        for &(source, events) in &ready {
            match source {
                Source::Masks => self.check_masks(),
                Source::Children => self.reap()?,
                Source::TrappedCall(id) => {
                    self.connections
                        .entry(id)
                        .or_default()
                        .answer_trapped_call(events, &self.setup);
                }
                Source::Tap(id, index) => self.connection(id).taps[index].advance(),
                Source::Channel(id) => self.answer(id),
                Source::InspectorSocket => {
                    if let Some(Ok(channel)) =
                        self.inspector_socket.as_ref().map(inspectors::accept)
                    {
                        self.add_connection(channel);
                    }
                }
                Source::SessionSocket => {
                    if let Some(listener) = &self.session_socket
                        && let Ok(socket) = accept_with(listener, SocketFlags::CLOEXEC)
                    {
                        self.add_connection(socket.into());
                    }
                }
            }
        }
        if self.frozen_until.is_some_and(|time| time <= Instant::now()) {
            self.give_up_repair();
        }
        if self.resume_at.pop_if(|time| *time <= Instant::now()).is_some() {
            processes::signal_all(Signal::CONT);
        }
        self.connections.retain(|_, connection| connection.advance());
        Ok(!ready.is_empty())
    }

    /// The masks come first, so that no request is served on mounts that have changed.
    fn wait(&self, deadline: Option<Instant>) -> io::Result<Vec<(Source, PollFlags)>> {
        let mut sources = Vec::new();
        for (descriptor, flags) in self.masks.iter().flat_map(MaskWatch::sources) {
            sources.push((Source::Masks, descriptor, flags));
        }
        sources.push((Source::Children, self.child_signals.as_fd(), PollFlags::IN));
        for (&id, connection) in &self.connections {
            if let Some(listener) = &connection.listener {
                sources.push((Source::TrappedCall(id), listener.as_fd(), PollFlags::IN));
            }
            for (index, tap) in connection.taps.iter().enumerate() {
                sources.extend(tap.source().map(|it| (Source::Tap(id, index), it, PollFlags::IN)));
            }
            if let Some(channel) = &connection.channel {
                sources.push((Source::Channel(id), channel.as_fd(), PollFlags::IN));
            }
        }
        if let Some(socket) = &self.session_socket {
            sources.push((Source::SessionSocket, socket.as_fd(), PollFlags::IN));
        }
        // Commands can open these connections, so they must not use up PID 1's descriptors.
        if let Some(socket) = &self.inspector_socket
            && self.connections.len() < MOST_CONNECTIONS_FOR_INSPECTORS
        {
            sources.push((Source::InspectorSocket, socket.as_fd(), PollFlags::IN));
        }
        wait_for_any(&sources, deadline.map(|time| time.saturating_duration_since(Instant::now())))
    }

    fn new_launcher(&self, traps_removals: bool) -> io::Result<Launcher> {
        let filter = if is_sandboxed() {
            Some(Filter::for_sandbox(&self.setup, traps_removals))
        } else {
            None
        };
        Launcher::new(filter)
    }

    fn add_connection(&mut self, channel: Channel) {
        let id = self.connections.last_key_value().map_or(0, |(id, _)| id + 1);
        self.connections.insert(id, Connection::new(channel));
    }

    fn connection(&mut self, id: ConnectionId) -> &mut Connection {
        self.connections.entry(id).or_default()
    }
}
