//! One supervisor's connection to PID 1, and the command that it has started.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pari_sys::seccomp::{Listener, Notification};
use rustix::event::PollFlags;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::channel::Channel;
use crate::evidence::{Circumstances, ErrorTap};
use crate::message::{Exit, Observations, Reply, Setup};
use crate::sockets::ServerWatch;
use crate::{broker, removal, rename};

/// How long a command whose supervisor has gone gets to clean up, before it is killed. git may be in
/// `fsync` on a busy disk, and leaves its lock files behind if it is killed there.
const GRACE: Duration = Duration::from_secs(2);

/// How far a connection's command has come.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Progress {
    #[default]
    NotStarted,
    /// The process that PID 1 started is running. It leads its own session and process group.
    Running(Pid),
    /// That process has ended, and its last output is on its way to the caller.
    Exited(Exit),
    /// The supervisor has been told.
    Reported,
}

#[derive(Default)]
pub(crate) struct Connection {
    /// `None` once the supervisor has gone.
    pub(crate) channel: Option<Channel>,
    pub(crate) progress: Progress,
    /// The ID of the command's session, in the sense of `setsid`.
    pub(crate) session: Option<Pid>,
    /// The orphans that PID 1 has adopted and that may be this command's.
    pub(crate) orphans: HashSet<Pid>,
    pub(crate) on_terminal: bool,
    /// The command's seccomp listener, if it has one, until all its processes have ended.
    pub(crate) listener: Option<Arc<Listener>>,
    /// The mount points that the supervisor removes for the command.
    pub(crate) removable: Vec<OsString>,
    /// The calls that wait for that, oldest first, each with its path.
    removals: VecDeque<(Notification, OsString)>,
    pub(crate) taps: Vec<ErrorTap>,
    /// What the command wrote to its terminal, once the supervisor has sent that.
    pub(crate) terminal_text: Option<Vec<u8>>,
    pub(crate) circumstances: Option<Circumstances>,
    pub(crate) servers: Option<ServerWatch>,
    pub(crate) time_to_finish: Duration,
    /// When an abandoned command's process group gets `SIGTERM`.
    terminate_at: Option<Instant>,
    /// When it is killed.
    kill_at: Option<Instant>,
}

impl Connection {
    pub(crate) fn new(channel: Channel) -> Self {
        Self { channel: Some(channel), ..Self::default() }
    }

    /// Sends a reply. If the supervisor has gone, its channel shows that in the next turn.
    pub(crate) fn send(&self, reply: &Reply, descriptors: &[OwnedFd]) {
        if let Some(channel) = &self.channel {
            let descriptors: Vec<_> = descriptors.iter().map(AsFd::as_fd).collect();
            let _ = channel.send(reply, &descriptors);
        }
    }

    /// Whether a process of its command may be alive.
    pub(crate) fn has_processes(&self) -> bool {
        matches!(self.progress, Progress::Running(_)) || !self.orphans.is_empty()
    }

    /// Whether the sandbox has to stay up for it.
    pub(crate) fn holds_sandbox(&self) -> bool {
        self.channel.is_some()
            || matches!(self.progress, Progress::Running(_))
            || self.kill_at.is_some()
    }

    pub(crate) fn is_relaying(&self) -> bool {
        self.taps.iter().any(|tap| tap.source().is_some())
    }

    /// When [`Self::advance`] next has something to do by the clock.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.terminate_at.or(self.kill_at).or(self.servers.as_ref().map(ServerWatch::next_check))
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        match self.progress {
            Progress::Running(leader) => drop(kill_process_group(leader, signal)),
            // A caller that has stopped reading must still be able to interrupt the call.
            Progress::Exited(exit) if ![Signal::WINCH, Signal::CONT].contains(&signal) => {
                self.report(exit);
            }
            _ => {}
        }
    }

    /// Answers a system call that seccomp has trapped.
    pub(crate) fn answer_trapped_call(&mut self, events: PollFlags, setup: &Setup) {
        if !events.contains(PollFlags::IN) {
            self.listener = None;
        }
        let Some(listener) = &self.listener else { return };
        let Ok(call) = listener.next() else { return };
        if call.number == libc::SYS_connect {
            broker::connect_for(listener, call, setup);
        } else if let Some(result) = rename::carry_out(&call) {
            listener.finish(&call, result);
        } else if self.channel.is_some()
            && let Some(removal) = removal::asked_by(&call, &self.removable)
        {
            self.removals.push_back((call, removal.path.clone()));
            self.send(&Reply::Remove(removal), &[]);
        } else {
            listener.resume(&call);
        }
    }

    /// Ends the oldest call that waits for a removal, and returns its path if that is gone.
    pub(crate) fn finish_removal(&mut self, result: io::Result<()>) -> Option<OsString> {
        let (call, path) = self.removals.pop_front()?;
        let is_gone = result.is_ok();
        self.listener.as_ref()?.finish(&call, result);
        is_gone.then_some(path)
    }

    /// Records the end of the process that PID 1 started.
    pub(crate) fn exited(&mut self, exit: Exit) {
        self.progress = Progress::Exited(exit);
        for tap in &mut self.taps {
            tap.flush();
        }
        if self.on_terminal {
            self.send(&Reply::Exited, &[]);
        }
    }

    /// Ends the command, because its supervisor has gone.
    pub(crate) fn abandon(&mut self) {
        self.channel = None;
        self.servers = None;
        while !self.removals.is_empty() {
            self.finish_removal(Err(rustix::io::Errno::BUSY.into()));
        }
        if let Progress::Running(_) = self.progress {
            self.terminate_at = Some(Instant::now() + self.time_to_finish);
            self.kill_at = Some(Instant::now() + self.time_to_finish + GRACE);
        }
    }

    /// Tells the supervisor what is new, and says whether the connection still has to be kept.
    pub(crate) fn advance(&mut self) -> bool {
        if self.servers.as_ref().is_some_and(|servers| servers.next_check() <= Instant::now()) {
            self.report_servers();
        }
        if let Progress::Exited(exit) = self.progress {
            let awaits_terminal = self.on_terminal && self.terminal_text.is_none();
            let is_waiting = awaits_terminal || self.taps.iter().any(ErrorTap::is_flushing);
            if !is_waiting || self.channel.is_none() {
                self.report(exit);
            }
        }
        if self.progress == Progress::Reported && self.orphans.is_empty() {
            // The supervisor takes the end of the channel to mean that no process is left.
            if let Some(channel) = &self.channel {
                channel.hang_up();
            }
            self.terminate_at = None;
            self.kill_at = None;
            self.servers = None;
        }
        for (time, signal) in
            [(&mut self.terminate_at, Signal::TERM), (&mut self.kill_at, Signal::KILL)]
        {
            if time.take_if(|time| *time <= Instant::now()).is_some()
                && let Some(group) = self.session
            {
                let _ = kill_process_group(group, signal);
            }
        }
        self.holds_sandbox()
            || self.has_processes()
            || self.listener.is_some()
            || self.is_relaying()
    }

    fn report_servers(&mut self) {
        if let Some(ports) = self.servers.as_mut().and_then(ServerWatch::check) {
            self.send(&Reply::Servers(ports), &[]);
        }
    }

    fn report(&mut self, exit: Exit) {
        let mut text = self.terminal_text.take().unwrap_or_default();
        for tap in &mut self.taps {
            text.extend(tap.take_text());
        }
        let mut seen = match self.circumstances.take() {
            Some(circumstances) => circumstances.observe(&text, exit),
            None => Observations::default(),
        };
        seen.left_processes = !self.orphans.is_empty();
        if seen.left_processes {
            // The line's next command may use a server that this one has started.
            self.report_servers();
        }
        self.send(&Reply::Ended(exit, seen), &[]);
        self.progress = Progress::Reported;
    }
}
