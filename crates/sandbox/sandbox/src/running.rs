//! One command in a sandbox, from its start until all that it started has ended.

use std::collections::BTreeSet;
use std::num::NonZeroU16;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use pari_init::message::{Exit, Job, LostMounts, Observations, Reply, Request, Variables};
use pari_init::wait_for_any;
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::process::Signal;

use crate::command::Command;
use crate::error::Error;
use crate::launch::Sandbox;
use crate::protocol::{receive, request, send};
use crate::removal;
use crate::spare::Spare;
use crate::terminal::{End, Relay};

/// How often a lost mask is put back before a command is given up.
const REPAIRS: usize = 3;

/// Something that a command's supervisor has to act on.
pub enum Event<K> {
    /// This source of the supervisor's own is readable.
    Ready(K),
    /// The command was suspended from its terminal. `SIGCONT` resumes it.
    Stopped,
    /// The ports on which a granted command's processes listen have changed to these.
    Servers(BTreeSet<NonZeroU16>),
    /// The command has ended, though what it started may go on.
    Ended(Exit, Observations),
}

/// How a command is looked after while it runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// Whether a terminal among its descriptors is the user's own, and not already another sandbox's.
    pub from_outside: bool,
    /// Whether its stdout may hold error text, which the closing note needs.
    pub errors_on_stdout: bool,
    /// How long it may go on if this call is killed.
    pub time_to_finish: Duration,
}

/// A command that has started.
pub struct Running {
    relay: Option<Relay>,
    sandbox: Sandbox,
    /// Whether PID 1 has reported that nothing of the command is left.
    is_over: bool,
}

#[derive(Clone, Copy)]
enum Source<K> {
    Terminal(End),
    Other(K),
    Sandbox,
}

impl Sandbox {
    /// Starts the sandbox's one command for this call.
    pub fn run(
        self,
        command: Command,
        variables: Variables,
        options: RunOptions,
    ) -> Result<Running, Error> {
        let RunOptions { from_outside, errors_on_stdout, time_to_finish } = options;
        let Command { program, argv, folder, umask, mut descriptors } = command;
        let program = program.map(Into::into).or_else(|| argv.first().cloned()).unwrap_or_default();
        let relayed = if from_outside {
            Relay::is_needed(&descriptors)
        } else {
            Relay::is_interactive(&descriptors)
        };
        let mut relay = None;
        let mut terminal = None;
        if relayed {
            let (_, ends) = request(&self.channel, &Request::Terminal, &[])?;
            let [master, slave] = <[OwnedFd; 2]>::try_from(ends).map_err(|_| Error::Ended)?;
            (relay, terminal) = Some(Relay::between(&mut descriptors, master, &slave)?).unzip();
        }
        let (numbers, passed): (_, Vec<_>) =
            descriptors.iter().map(|(number, fd)| (*number, fd.as_fd())).unzip();
        let start = Request::Start(Box::new(Job {
            program,
            argv,
            variables,
            folder: folder.into(),
            umask,
            descriptors: numbers,
            terminal,
            reports_servers: !from_outside && self.bounds.is_some(),
            errors_on_stdout,
            time_to_finish,
            bounds: self.bounds.clone(),
        }));
        let mut repairs = 0;
        while let (Reply::Unmasked(lost), namespace) = request(&self.channel, &start, &passed)? {
            if repairs == REPAIRS {
                return Err(Error::Exposed(
                    lost.hidden.first().cloned().unwrap_or_default().into(),
                ));
            }
            repairs += 1;
            self.restore_masks(lost, &namespace);
        }
        // The descriptors close here: a pipe's reader waits for every copy of its other end.
        Ok(Running { relay, sandbox: self, is_over: false })
    }

    fn restore_masks(&self, lost: LostMounts, namespace: &[OwnedFd]) {
        if let (Some(masks), [namespace]) = (&self.masks, namespace) {
            masks.restore(lost, namespace);
        }
    }
}

impl Running {
    /// Relays the terminal until something else happens. After [`Event::Ended`], the error
    /// [`Error::Ended`] means that nothing of the command is left.
    pub fn next<K: Copy>(&mut self, others: &[(K, BorrowedFd<'_>)]) -> Result<Event<K>, Error> {
        loop {
            let terminal = self.relay.iter().flat_map(Relay::sources);
            let mut sources: Vec<_> =
                terminal.map(|(end, fd, flags)| (Source::Terminal(end), fd, flags)).collect();
            sources.push((Source::Sandbox, self.sandbox.channel.as_fd(), PollFlags::IN));
            sources
                .extend(others.iter().map(|(key, fd)| (Source::Other(*key), *fd, PollFlags::IN)));
            for (source, _) in wait_for_any(&sources, None)? {
                match source {
                    Source::Terminal(end) => {
                        if let Some(relay) = &mut self.relay {
                            relay.pump(end);
                        }
                    }
                    Source::Other(key) => return Ok(Event::Ready(key)),
                    Source::Sandbox => match self.handle_message() {
                        Ok(None) => break,
                        Ok(Some(event)) => return Ok(event),
                        Err(error) => {
                            self.pause();
                            return Err(error);
                        }
                    },
                }
            }
        }
    }

    /// Acts on PID 1's next message, and returns it if it is one for the supervisor.
    fn handle_message<K>(&mut self) -> Result<Option<Event<K>>, Error> {
        let (reply, descriptors) = receive(&self.sandbox.channel)?;
        match reply {
            Reply::Unmasked(lost) => self.sandbox.restore_masks(lost, &descriptors),
            Reply::Remove(wanted) => {
                let removable = self.sandbox.bounds.as_ref().map_or(&[][..], |it| &it.removable);
                let errno = removal::carry_out(&wanted, removable).err().map(Errno::raw_os_error);
                send(&self.sandbox.channel, &Request::Removed(errno), &[])?;
            }
            Reply::Exited => {
                self.pause();
                let text = self.relay.as_mut().map(|relay| relay.excerpt.take());
                send(&self.sandbox.channel, &Request::TerminalText(text.unwrap_or_default()), &[])?;
            }
            Reply::Stopped => {
                self.pause();
                return Ok(Some(Event::Stopped));
            }
            Reply::Servers(ports) => {
                return Ok(Some(Event::Servers(
                    ports.into_iter().flat_map(NonZeroU16::new).collect(),
                )));
            }
            Reply::Ended(exit, seen) => {
                self.is_over = !seen.left_processes;
                return Ok(Some(Event::Ended(exit, seen)));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Signals the command's process group.
    pub fn signal(&mut self, signal: Signal) {
        if [Signal::WINCH, Signal::CONT].contains(&signal) {
            self.resume();
        }
        // If the sandbox has gone, the next event says so.
        let _ = self.sandbox.channel.send(&Request::Signal(signal.as_raw()), &[]);
    }

    /// Shows `observer` all that the command writes to the terminal from now on.
    pub fn observe_output(&mut self, observer: impl Fn(&[u8]) + Send + 'static) {
        if let Some(relay) = &mut self.relay {
            relay.observer = Some(Box::new(observer));
        }
    }

    /// Gives the terminal back for a while, for a prompt.
    pub fn pause(&mut self) {
        if let Some(relay) = &mut self.relay {
            relay.pause();
        }
    }

    /// Takes the terminal again.
    pub fn resume(&mut self) {
        if let Some(relay) = &mut self.relay {
            relay.resume();
        }
    }

    /// Ends a sandbox that is no session's, and names the processes that had to be ended.
    pub fn finish(self) -> BTreeSet<String> {
        let _ = self.sandbox.channel.send(&Request::Finish, &[]);
        self.release();
        loop {
            match receive(&self.sandbox.channel) {
                Ok((Reply::Left(names), _)) => return names,
                Ok(_) => {}
                Err(_) => return BTreeSet::new(),
            }
        }
    }

    /// Takes the means to use the sandbox again, if its command has ended and left no process.
    pub fn take_spare(&mut self) -> Option<Spare> {
        if self.is_over { self.sandbox.take_spare() } else { None }
    }

    /// See [`Sandbox::release`].
    pub fn release(&self) {
        self.sandbox.release();
    }
}
