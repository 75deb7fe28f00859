//! The event loop of one command: its signals, its gates, its network and its questions.

mod granted_servers;

use std::collections::BTreeSet;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::thread::JoinHandle;

use pari_init::Channel;
use pari_init::gate::{Answer, GateSocket};
use pari_init::message::{Exit, Observations};
use pari_project::{Asker, Context, Error};
use pari_sandbox::{Event, Network, Running, Spare};
use rustix::process::Signal;

use self::granted_servers::GrantedServers;
use crate::caller::Caller;
use crate::egress::Egress;
use crate::gate_call::{self, GateHandler};
use crate::prompt::PromptReceiver;

/// Each gate has a thread and a sandbox outside, so a command cannot have them without bound.
const MAX_GATES: usize = 128;

/// A running command, with all that serves it from outside.
pub(crate) struct RunningCommand {
    running: Running,
    egress: Egress,
    gates: Option<(GateSocket, GateHandler)>,
    gate_threads: Vec<JoinHandle<()>>,
    servers: Option<GrantedServers>,
}

/// A descriptor that the loop polls.
#[derive(Clone, Copy)]
enum Source {
    Caller,
    Gate,
    Question,
    Listener(usize),
}

impl RunningCommand {
    pub(crate) fn new(
        running: Running,
        egress: Egress,
        gates: Option<(GateSocket, GateHandler)>,
    ) -> Self {
        Self { running, egress, gates, gate_threads: Vec::new(), servers: None }
    }

    /// Makes this granted command's servers reachable on the `base` sandbox's loopback.
    pub(crate) fn share_servers(
        &mut self,
        context: &Arc<Context>,
        base: &Arc<Network>,
        gate: &Channel,
    ) -> std::io::Result<()> {
        let own = self.egress.network();
        self.servers = Some(GrantedServers::new(context.clone(), base.clone(), own, gate)?);
        Ok(())
    }

    pub(crate) fn has_host_network(&self) -> bool {
        self.egress.network().is_none()
    }

    /// Serves the command until it ends, or until its caller has gone.
    pub(crate) fn wait(
        &mut self,
        caller: Option<&dyn Caller>,
        mut questions: Option<(&PromptReceiver, &mut dyn Asker)>,
    ) -> Result<(Exit, Observations), Error> {
        if let Some(observer) = caller.and_then(Caller::output_observer) {
            self.running.observe_output(move |output| observer(output));
        }
        loop {
            let mut sources: Vec<(Source, BorrowedFd<'_>)> = Vec::new();
            if let Some(caller) = caller {
                sources.push((Source::Caller, caller.as_fd()));
            }
            if let Some((receiver, _)) = &questions {
                sources.push((Source::Question, receiver.as_fd()));
            }
            for (index, listener) in self.egress.idle().enumerate() {
                sources.push((Source::Listener(index), listener));
            }
            if let Some((socket, _)) = &self.gates {
                sources.push((Source::Gate, socket.as_fd()));
            }

            let event = self.running.next(&sources)?;
            if let Event::Ready(Source::Listener(_) | Source::Gate) = event
                && let Some(caller) = caller
            {
                caller.before_threads()?;
            }
            match event {
                Event::Ended(exit, seen) => return Ok((exit, seen)),
                Event::Servers(ports) => {
                    if let Some(servers) = &mut self.servers {
                        servers.update(&ports);
                    }
                }
                Event::Stopped => {
                    if let Some(caller) = caller {
                        caller.suspend();
                    }
                    self.running.signal(Signal::CONT);
                }
                Event::Ready(Source::Caller) => match caller.and_then(Caller::signal) {
                    Some(signal) => self.running.signal(signal),
                    None => {
                        return Ok((Exit::Signal(Signal::KILL.as_raw()), Observations::default()));
                    }
                },
                Event::Ready(Source::Question) => {
                    self.running.pause();
                    if let Some((receiver, asker)) = &mut questions {
                        receiver.answer_one(*asker);
                    }
                    self.running.resume();
                }
                Event::Ready(Source::Listener(index)) => self.egress.activate(index)?,
                Event::Ready(Source::Gate) => self.accept_gate()?,
            }
        }
    }

    /// Ends the sandbox, and waits for the commands that its gates started.
    pub(crate) fn close(self) {
        drop(self.servers);
        drop(self.egress);
        drop(self.gates);
        drop(self.running);
        join_all(self.gate_threads);
    }

    /// As [`Self::close`], for a granted sandbox. It names the processes that had to be killed.
    pub(crate) fn finish(self) -> BTreeSet<String> {
        drop(self.servers);
        drop(self.egress);
        drop(self.gates);
        let killed = self.running.finish();
        join_all(self.gate_threads);
        killed
    }

    /// As [`Self::close`], for a sandbox without processes. Dropping the result waits for its end.
    pub(crate) fn release(self) -> Running {
        self.running.release();
        join_all(self.gate_threads);
        self.running
    }

    /// See [`Running::take_spare`].
    pub(crate) fn take_spare(&mut self) -> Option<Spare> {
        self.running.take_spare()
    }

    /// Takes a gate's connection, and answers it on a thread of its own.
    fn accept_gate(&mut self) -> Result<(), Error> {
        let Some((socket, handler)) = &self.gates else { return Ok(()) };
        let Some(channel) = socket.admit() else {
            // Every process that had the socket's other end is gone.
            self.gates = None;
            return Ok(());
        };
        self.gate_threads.retain(|thread| !thread.is_finished());
        if self.gate_threads.len() >= MAX_GATES {
            let why = format!("a line can run at most {MAX_GATES} granted commands at once");
            let _ = channel.send(&Answer::NotRun(Exit::FAILED, why), &[]);
            return Ok(());
        }
        let handler = handler.clone();
        let thread =
            std::thread::Builder::new().spawn(move || gate_call::serve(&channel, &handler))?;
        self.gate_threads.push(thread);
        Ok(())
    }
}

fn join_all(threads: Vec<JoinHandle<()>>) {
    for thread in threads {
        let _ = thread.join();
    }
}
