//! One command in a sandbox, from its start until all that it started has ended.

use std::collections::BTreeSet;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use pari_init::message::{Exit, Job, Observations, Reply, Request, Variables};
use pari_init::wait_for_any;
use rustix::event::PollFlags;
use rustix::process::Signal;

use crate::command::Command;
use crate::launch::{ask, hear};
use crate::terminal::{End, Relay};
use crate::{Error, Sandbox};

/// Something that a command's supervisor has to act on.
pub enum Event<K> {
    /// This source of the supervisor's own is readable.
    Ready(K),
    /// The command was suspended from its terminal. `SIGCONT` resumes it.
    Stopped,
    /// The command has ended, though what it started may go on.
    Ended(Exit, Observations),
}

/// A command that has started.
pub struct Running {
    relay: Option<Relay>,
    sandbox: Sandbox,
}

#[derive(Clone, Copy)]
enum Source<K> {
    Terminal(End),
    Other(K),
    Sandbox,
}

impl Sandbox {
    /// Starts the sandbox's one command for this call. `from_outside` says whether a terminal among
    /// its descriptors is the user's own, and not already another sandbox's.
    pub fn run(
        self,
        command: Command,
        variables: Variables,
        from_outside: bool,
    ) -> Result<Running, Error> {
        let Command { program, argv, folder, umask, mut descriptors } = command;
        let program = program.map(Into::into).or_else(|| argv.first().cloned()).unwrap_or_default();
        let relayed = if from_outside {
            Relay::is_needed(&descriptors)
        } else {
            Relay::is_interactive(&descriptors)
        };
        let (relay, terminal) =
            match relayed.then(|| ask(&self.channel, &Request::Terminal, &[])).transpose()? {
                Some((_, ends)) => {
                    let [outer, inner] =
                        <[OwnedFd; 2]>::try_from(ends).map_err(|_| Error::Ended)?;
                    Some(Relay::between(&mut descriptors, outer, &inner)?).unzip()
                }
                None => (None, None),
            };
        let (numbers, passed): (_, Vec<_>) =
            descriptors.iter().map(|(number, fd)| (*number, fd.as_fd())).unzip();
        let (folder, bounds) = (folder.into(), self.bounds.clone());
        let job =
            Job { program, argv, variables, folder, umask, descriptors: numbers, terminal, bounds };
        ask(&self.channel, &Request::Start(Box::new(job)), &passed)?;
        // The descriptors close here: a pipe's reader waits for every copy of its other end.
        Ok(Running { relay, sandbox: self })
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
                        self.relay.iter_mut().for_each(|relay| relay.pump(end))
                    }
                    Source::Other(key) => return Ok(Event::Ready(key)),
                    Source::Sandbox => {
                        self.pause();
                        return match hear(&self.sandbox.channel)?.0 {
                            Reply::Ended(exit, seen) => Ok(Event::Ended(exit, seen)),
                            _ => Ok(Event::Stopped),
                        };
                    }
                }
            }
        }
    }

    /// Signals the command's process group.
    pub fn signal(&mut self, signal: Signal) {
        if [Signal::WINCH, Signal::CONT].contains(&signal) {
            self.resume();
        }
        // If the sandbox has gone, the next event says so.
        let _ = self.sandbox.channel.send(&Request::Signal(signal.as_raw()), &[]);
    }

    /// Gives the terminal back for a while, for a prompt.
    pub fn pause(&mut self) {
        self.relay.iter_mut().for_each(Relay::pause);
    }

    /// Takes the terminal again.
    pub fn resume(&mut self) {
        self.relay.iter_mut().for_each(Relay::resume);
    }

    /// Ends a sandbox that is no session's, and names the processes that had to be killed.
    pub fn finish(self) -> BTreeSet<String> {
        let _ = self.sandbox.channel.send(&Request::Finish, &[]);
        self.release();
        match hear(&self.sandbox.channel) {
            Ok((Reply::Left(names), _)) => names,
            _ => BTreeSet::new(),
        }
    }

    /// See [`Sandbox::release`].
    pub fn release(&self) {
        self.sandbox.release();
    }
}
