//! Supervising one command: its signals, its gates, its network and its questions.

use std::collections::BTreeSet;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::Arc;
use std::thread::JoinHandle;

use pari_init::Channel;
use pari_init::gate::{self, Answer, Call, GateSocket};
use pari_init::message::Observations;
use pari_sandbox::{Event, Running};
use pari_sys::Signals;
use rustix::process::Signal;

use crate::ask::Clerk;
use crate::egress::Egress;
use crate::{Asker, Error, Exit};

/// Each gate has a thread and a sandbox outside, so a command cannot have them without bound.
const MOST_GATES: usize = 128;

/// Whoever a command runs for, as the source of its signals. It is readable when it has one.
pub trait Caller: AsFd {
    /// The next signal, or `None` if the caller has gone and the command is to end.
    fn signal(&self) -> Option<Signal>;

    /// Suspends the caller, as Ctrl-Z has the command, and returns when it goes on.
    fn suspend(&self) {}

    /// Called before a thread is started, which is a process's last chance to fork.
    fn before_threads(&self) -> std::io::Result<()> {
        Ok(())
    }
}

/// This process's own signals.
impl Caller for Signals {
    fn signal(&self) -> Option<Signal> {
        self.next().ok()
    }

    fn suspend(&self) {
        let _ = rustix::process::kill_current_process_group(Signal::TSTP);
    }
}

/// A program that ends the command by closing the pipe's other end.
impl Caller for std::io::PipeReader {
    fn signal(&self) -> Option<Signal> {
        None
    }
}

/// Another process, which sends each signal as its number.
impl Caller for Channel {
    fn signal(&self) -> Option<Signal> {
        Signal::from_named_raw(self.receive().ok()?.0)
    }
}

/// A gate's request, its descriptors by number, and the gate itself.
pub(crate) struct Knock<'a> {
    pub(crate) call: Call,
    pub(crate) descriptors: Vec<(RawFd, OwnedFd)>,
    pub(crate) gate: &'a Channel,
}

/// What answers the gates of one command.
pub(crate) type Service = Arc<dyn Fn(Knock<'_>) -> Result<Answer, Error> + Send + Sync>;

/// A running command, with all that serves it from outside.
pub(crate) struct Stage {
    pub(crate) running: Running,
    pub(crate) egress: Egress,
    pub(crate) door: Option<(GateSocket, Service)>,
    pub(crate) gates: Vec<JoinHandle<()>>,
}

#[derive(Clone, Copy)]
enum Source {
    Caller,
    GateSocket,
    Question,
    Listener(usize),
}

impl Stage {
    /// Serves the command until it ends.
    pub(crate) fn attend(
        &mut self,
        caller: Option<&dyn Caller>,
        mut questions: Option<(&Clerk, &mut dyn Asker)>,
    ) -> Result<(Exit, Observations), Error> {
        loop {
            let mut sources: Vec<(Source, BorrowedFd<'_>)> = Vec::new();
            sources.extend(caller.map(|caller| (Source::Caller, caller.as_fd())));
            sources.extend(questions.iter().map(|(clerk, _)| (Source::Question, clerk.as_fd())));
            sources.extend(
                self.egress.idle().enumerate().map(|(index, fd)| (Source::Listener(index), fd)),
            );
            sources.extend(self.door.iter().map(|(door, _)| (Source::GateSocket, door.as_fd())));
            let event = self.running.next(&sources)?;
            if let (Event::Ready(Source::Listener(_) | Source::GateSocket), Some(caller)) =
                (&event, caller)
            {
                caller.before_threads()?;
            }
            match event {
                Event::Ended(exit, seen) => return Ok((exit, seen)),
                Event::Stopped => {
                    caller.iter().for_each(|caller| caller.suspend());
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
                    questions.iter_mut().for_each(|(clerk, asker)| clerk.serve(*asker));
                    self.running.resume();
                }
                Event::Ready(Source::Listener(index)) => self.egress.wake(index)?,
                Event::Ready(Source::GateSocket) => self.admit()?,
            }
        }
    }

    /// Ends the sandbox, and waits for the commands that its gates started.
    pub(crate) fn close(self) {
        let Self { running, egress, door, gates } = self;
        drop((egress, door, running));
        gates.into_iter().for_each(|gate| drop(gate.join()));
    }

    /// As [`Self::close`], for a granted sandbox. It names the processes that had to be killed.
    pub(crate) fn finish(self) -> BTreeSet<String> {
        drop((self.egress, self.door));
        let killed = self.running.finish();
        self.gates.into_iter().for_each(|gate| drop(gate.join()));
        killed
    }

    /// As [`Self::close`], for a sandbox without processes. It is gone once the result is dropped.
    pub(crate) fn release(self) -> Running {
        self.running.release();
        self.gates.into_iter().for_each(|gate| drop(gate.join()));
        self.running
    }

    fn admit(&mut self) -> Result<(), Error> {
        let Some((door, service)) = &self.door else { return Ok(()) };
        let Some(gate) = door.admit() else {
            self.door = None;
            return Ok(());
        };
        self.gates.retain(|gate| !gate.is_finished());
        if self.gates.len() < MOST_GATES {
            let service = service.clone();
            self.gates.push(std::thread::Builder::new().spawn(move || serve(&gate, &service))?);
        } else {
            let why = format!("a line can run at most {MOST_GATES} granted commands at once");
            let _ = gate.send(&Answer::NotRun(Exit::FAILED, why), &[]);
        }
        Ok(())
    }
}

fn serve(gate: &Channel, service: &Service) {
    let Ok((call, descriptors)) = gate.receive::<Call>() else { return };
    let is_ordinary =
        |(number, _): &(RawFd, OwnedFd)| (0..1024).contains(number) && *number != gate::GATE_FD;
    let descriptors =
        call.descriptors.iter().copied().zip(descriptors).filter(is_ordinary).collect();
    let answer = service(Knock { call, descriptors, gate });
    // A gate that has gone needs no answer.
    let _ = gate
        .send(&answer.unwrap_or_else(|error| Answer::NotRun(error.exit(), error.to_string())), &[]);
}
