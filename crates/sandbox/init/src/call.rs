//! One call to a sandbox, as its first process keeps track of it.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use pari_sys::seccomp::Listener;
use rustix::event::PollFlags;
use rustix::process::{Pid, Signal};

use crate::channel::{Channel, wait_for_any};
use crate::message::{Exit, Observations, Reply, Setup};
use crate::signaller::Signaller;
use crate::watch::Watch;
use crate::{broker, replace};

/// One supervisor's conversation, and the command that it started.
#[derive(Default)]
pub(crate) struct Call {
    pub(crate) channel: Option<Channel>,
    /// The command, until it ends.
    pub(crate) leader: Option<Pid>,
    pub(crate) on_terminal: bool,
    /// Open until all that the command started has ended.
    pub(crate) listener: Option<Arc<Listener>>,
    /// Whether there was none, so that any process here may be the command's.
    pub(crate) unwatched: bool,
    pub(crate) watch: Watch,
    /// How the command ended, until its supervisor is told.
    exit: Option<Exit>,
    pub(crate) has_ended: bool,
    pub(crate) signaller: Signaller,
}

impl Call {
    /// A supervisor that cannot be told has gone, which its channel shows next.
    pub(crate) fn tell(&self, reply: &Reply, descriptors: &[OwnedFd]) {
        let descriptors: Vec<_> = descriptors.iter().map(AsFd::as_fd).collect();
        self.channel.iter().for_each(|channel| drop(channel.send(reply, &descriptors)));
    }

    pub(crate) fn signal(&mut self, signal: Option<Signal>) {
        if let Some((leader, signal)) = self.leader.zip(signal) {
            self.signaller.send(leader, signal);
        }
    }

    pub(crate) fn observe(&mut self, events: PollFlags, setup: &Setup) {
        let Some(listener) = self.listener.as_ref().filter(|_| events.contains(PollFlags::IN))
        else {
            self.listener = None;
            return;
        };
        let Ok(call) = listener.next() else { return };
        if self.watch.refuses(&call) {
            return listener.finish(&call, Err(rustix::io::Errno::ROFS.into()));
        }
        self.watch.observe(&call);
        let is_locking = self.watch.is_locking;
        if is_locking && self.signaller.has_terminated() {
            // The signal may be pending still, and would strike just as the lock has been made.
            return listener.finish(&call, Err(rustix::io::Errno::INTR.into()));
        }
        self.signaller.note_call(is_locking);
        if let Some(saved) =
            self.watch.saves_settings.take().and_then(|it| replace::settings_in(&it))
        {
            return listener.finish(&call, saved);
        }
        match call.number == libc::SYS_connect && pari_sys::landlock_abi() < crate::SOCKET_FILES_ABI
        {
            true => broker::connect_for(listener, call, setup),
            false => listener.resume(&call),
        }
    }

    pub(crate) fn end(&mut self, exit: Exit) {
        (self.leader, self.exit) = (None, Some(exit));
    }

    /// The supervisor has gone.
    pub(crate) fn abandon(&mut self) {
        self.channel = None;
        self.leader.into_iter().for_each(|leader| self.signaller.terminate(leader));
    }

    /// Tells the supervisor what has become of its command, and says whether the call goes on.
    pub(crate) fn settle(&mut self, has_children: bool) -> bool {
        if self.exit.is_some() {
            self.listener.take_if(|listener| !has_children || has_hung_up(listener));
        }
        let left_processes = self.listener.is_some() || (self.unwatched && has_children);
        if let Some(exit) = self.exit.take() {
            let seen = Observations { left_processes, ..self.watch.end() };
            self.tell(&Reply::Ended(exit, seen), &[]);
            self.has_ended = true;
        }
        if self.has_ended && !left_processes {
            self.channel.iter().for_each(Channel::hang_up);
            self.signaller = Signaller::default();
        }
        self.signaller.deliver();
        self.channel.is_some()
            || self.leader.is_some()
            || self.listener.is_some()
            || self.signaller.due().is_some()
    }
}

pub(crate) fn has_hung_up(source: &impl AsFd) -> bool {
    wait_for_any(&[((), source.as_fd(), PollFlags::HUP)], Some(Duration::ZERO))
        .is_ok_and(|ready| !ready.is_empty())
}
