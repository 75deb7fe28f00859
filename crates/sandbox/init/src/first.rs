//! A sandbox's first process: starts each command, reaps what they leave, and ends the sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pari_sys::Signals;
use rustix::event::PollFlags;
use rustix::net::{AddressFamily, SocketFlags, SocketType, accept_with, listen, socket_with};
use rustix::process::{
    DumpableBehavior, Pid, Signal, WaitOptions, getpid, kill_process_group, set_dumpable_behavior,
    wait,
};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::call::{Call, has_hung_up};
use crate::channel::{Channel, wait_for_any};
use crate::devices::Devices;
use crate::filter::Filter;
use crate::job::{Launch, Launcher, is_mounted};
use crate::message::{Exit, FileId, Inspection, Job, Reply, Request, Setup};
use crate::watch::Watch;
use crate::{INIT_CHANNEL, confine, processes, sockets};

/// How long a named session stays up with nothing in it.
const IDLE: Duration = Duration::from_secs(30 * 60);

/// How long the last processes get to finish by themselves, as `> >(tee log)` needs.
const LAST_CALL: Duration = Duration::from_millis(100);

/// To `kill`, this group is all the other processes of the namespace.
const EVERYONE_ELSE: Pid = Pid::INIT;

#[derive(Clone, Copy)]
enum Source {
    Mounts,
    Watched(u64),
    Children,
    Channel(u64),
    GateSocket,
}

struct First {
    setup: Setup,
    calls: BTreeMap<u64, Call>,
    /// Where calls join a named session.
    door: Option<OwnedFd>,
    /// Ready for the next command.
    launcher: Option<Launcher>,
    children: Signals,
    has_children: bool,
    was_inspected: bool,
    /// Signals each change of the mounts.
    mounts: Option<File>,
    /// The hidden file that has lost its mask.
    exposed: Option<OsString>,
    /// Who is to hear of the processes that end with the sandbox.
    heir: Option<Channel>,
    devices: Option<Devices>,
}

pub(crate) fn serve() -> io::Result<Exit> {
    // Commands run as the same user, and must not read this process's memory or descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let channel =
        Channel::from(pari_sys::take_inherited(INIT_CHANNEL).ok_or(io::ErrorKind::NotConnected)?);
    // Whatever else pari's caller left open is a way out.
    drop(pari_sys::inherited()?);
    let channel = if is_sandboxed() { channel } else { crate::keeper::keep(channel)? };
    let (setup, mut door) = channel.receive::<Setup>()?;
    if is_sandboxed() {
        confine::close_host_sockets(&setup.sockets)?;
    }
    // The kernel tells those who connect who began to listen, so `session stop` finds this process.
    door.iter().try_for_each(|door| listen(door, 1024))?;
    // With the starter gone, a later call may have found nobody listening and taken the name.
    door.retain(|_| !has_hung_up(&channel));
    let mut first = First {
        mounts: is_sandboxed().then(|| File::open("/proc/self/mountinfo")).transpose()?,
        setup,
        calls: BTreeMap::new(),
        door: door.pop(),
        children: Signals::catch(&[Signal::CHILD])?,
        has_children: false,
        was_inspected: false,
        launcher: None,
        exposed: None,
        heir: None,
        devices: is_sandboxed().then(Devices::hold),
    };
    first.admit(channel);
    first.launcher = Some(first.launcher()?);
    first.run().map(|()| Exit::Code(0))
}

/// As a namespace's first process, this one takes all others with it when it ends.
fn is_sandboxed() -> bool {
    getpid().is_init()
}

impl First {
    fn run(&mut self) -> io::Result<()> {
        while self.door.is_some()
            || self.calls.values().any(|call| {
                call.channel.is_some() || call.leader.is_some() || call.signaller.due().is_some()
            })
        {
            let idle = self.calls.is_empty() && !self.has_children;
            if self.calls.values().all(|call| call.has_ended) && self.door.is_some() {
                self.launcher = Some(self.launcher()?);
            }
            let deadline = self.calls.values().filter_map(|call| call.signaller.due()).min();
            if !self.turn(deadline.or(idle.then(|| Instant::now() + IDLE)))? && idle {
                break;
            }
        }
        let deadline = Instant::now() + LAST_CALL;
        while self.has_children && Instant::now() < deadline {
            self.turn(Some(deadline))?;
        }
        self.heir.iter().try_for_each(|heir| heir.send(&Reply::Left(processes::names()), &[]))
    }

    /// Handles what happens next, and says whether anything did before `deadline`.
    fn turn(&mut self, deadline: Option<Instant>) -> io::Result<bool> {
        let mut sources = Vec::new();
        sources
            .extend(self.mounts.iter().map(|file| (Source::Mounts, file.as_fd(), PollFlags::PRI)));
        sources.push((Source::Children, self.children.as_fd(), PollFlags::IN));
        for (&id, call) in &self.calls {
            sources.extend(
                call.listener.iter().map(|l| (Source::Watched(id), l.as_fd(), PollFlags::IN)),
            );
            sources.extend(
                call.channel.iter().map(|c| (Source::Channel(id), c.as_fd(), PollFlags::IN)),
            );
        }
        sources
            .extend(self.door.iter().map(|door| (Source::GateSocket, door.as_fd(), PollFlags::IN)));
        let patience = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let ready = wait_for_any(&sources, patience)?;

        for &(source, events) in &ready {
            match source {
                Source::Mounts => {
                    // Its rules know nothing of a new mount.
                    self.launcher = None;
                    self.check_masks()?
                }
                Source::Children => self.reap()?,
                Source::Watched(id) => {
                    self.calls.entry(id).or_default().observe(events, &self.setup)
                }
                Source::Channel(id) => self.answer(id),
                Source::GateSocket => {
                    let joined = self
                        .door
                        .iter()
                        .find_map(|door| accept_with(door, SocketFlags::CLOEXEC).ok());
                    joined.into_iter().for_each(|socket| self.admit(socket.into()));
                }
            }
        }
        self.calls.retain(|_, call| call.settle(self.has_children));
        Ok(!ready.is_empty())
    }

    fn launcher(&mut self) -> io::Result<Launcher> {
        self.launcher.take().map_or_else(|| self.new_launcher(false), Ok)
    }

    fn new_launcher(&self, every_removal: bool) -> io::Result<Launcher> {
        let filter = Filter { host_network: self.setup.host_network, every_removal };
        Launcher::new(is_sandboxed().then_some(filter), self.setup.hidden.clone())
    }

    fn admit(&mut self, channel: Channel) {
        let id = self.calls.last_key_value().map_or(0, |(id, _)| id + 1);
        self.call(id).channel = Some(channel);
    }

    fn call(&mut self, id: u64) -> &mut Call {
        self.calls.entry(id).or_default()
    }

    fn answer(&mut self, id: u64) {
        let Some(Ok((request, mut descriptors))) =
            self.call(id).channel.as_ref().map(Channel::receive)
        else {
            return self.call(id).abandon();
        };
        let answer = match request {
            Request::Inspect(mounts) => {
                Ok((Reply::Inspected(self.inspect(mounts)), socket(false).into_iter().collect()))
            }
            Request::Socket { v6 } => socket(v6).map(|socket| (Reply::Made, vec![socket])),
            Request::Servers => Ok((Reply::Servers(sockets::own_servers()), Vec::new())),
            Request::Terminal => terminal().map(|ends| (Reply::Made, ends.into())),
            Request::Start(job) => {
                self.start(id, *job, descriptors).map(|reply| (reply, Vec::new()))
            }
            Request::Attach => {
                return descriptors.pop().into_iter().for_each(|socket| self.admit(socket.into()));
            }
            Request::Finish => {
                self.heir = self.call(id).channel.take();
                return;
            }
            Request::Signal(number) => return self.call(id).signal(Signal::from_named_raw(number)),
        };
        let (reply, made) =
            answer.unwrap_or_else(|error| (Reply::Failed(error.to_string()), Vec::new()));
        self.call(id).tell(&reply, &made);
    }

    fn inspect(&mut self, mounts: Vec<(OsString, Option<FileId>)>) -> Inspection {
        let stale = mounts.into_iter().filter(|(path, file)| !is_mounted(path, *file));
        let stale: Vec<_> = stale.map(|(path, _)| path).collect();
        if !std::mem::replace(&mut self.was_inspected, true) && !stale.is_empty() {
            // It never was what its starter planned, who waits for it to end and then tries again.
            self.door = None;
        }
        let callers = self.calls.values().filter(|call| call.channel.is_some()).count();
        let (label, exposed) = (self.setup.label.clone(), self.exposed.clone());
        Inspection { label, busy: self.has_children || callers > 1, stale, exposed }
    }

    fn start(&mut self, id: u64, job: Job, descriptors: Vec<OwnedFd>) -> io::Result<Reply> {
        if let Some(path) = &self.exposed {
            return Ok(Reply::Exposed(path.clone()));
        }
        let watch = job.bounds.as_ref().map(Watch::begin).unwrap_or_default();
        let on_terminal = job.terminal.is_some();
        job.bounds.iter().for_each(|bounds| self.setup.hidden.clone_from(&bounds.hidden));
        let launcher = match job.bounds.iter().all(|bounds| bounds.unmounted.is_empty()) {
            true => self.launcher()?,
            false => self.new_launcher(true)?,
        };
        Ok(match launcher.launch(job, descriptors)? {
            Launch::Running(pid, listener) => {
                self.has_children = true;
                let call = self.call(id);
                call.unwatched = listener.is_none();
                (call.leader, call.listener, call.watch) =
                    (Some(pid), listener.map(Arc::new), watch);
                call.on_terminal = on_terminal;
                Reply::Started
            }
            Launch::Over(exit) => {
                self.call(id).end(exit);
                Reply::Started
            }
        })
    }

    fn reap(&mut self) -> io::Result<()> {
        self.children.next()?;
        self.devices.iter().for_each(Devices::mend);
        loop {
            let (pid, status) = match wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
                Ok(Some(child)) => child,
                others => {
                    self.has_children = others.is_ok();
                    return Ok(());
                }
            };
            let Some(call) = self.calls.values_mut().find(|call| call.leader == Some(pid)) else {
                continue;
            };
            match Exit::of(status) {
                Some(exit) => call.end(exit),
                None if call.on_terminal => call.tell(&Reply::Stopped, &[]),
                None => {}
            }
        }
    }

    fn check_masks(&mut self) -> io::Result<()> {
        let Some(lost) = self.setup.vital.iter().find(|path| !is_mounted(path, None)) else {
            return Ok(());
        };
        self.calls.values().for_each(|call| call.tell(&Reply::Exposed(lost.clone()), &[]));
        if self.door.is_none() || !self.has_children {
            return Err(io::Error::other("a mask is gone"));
        }
        // Only this process stays, to tell the session's next call what became of the others.
        (self.exposed, self.mounts) = (Some(lost.clone()), None);
        self.calls.values().flat_map(|call| &call.channel).for_each(Channel::hang_up);
        Ok(kill_process_group(EVERYONE_ELSE, Signal::KILL)?)
    }
}

fn socket(v6: bool) -> io::Result<OwnedFd> {
    let family = if v6 { AddressFamily::INET6 } else { AddressFamily::INET };
    Ok(socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?)
}

/// The outer and the inner end of a new pseudo-terminal.
fn terminal() -> io::Result<[OwnedFd; 2]> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let outer = openpt(flags)?;
    unlockpt(&outer)?;
    let inner = ioctl_tiocgptpeer(&outer, flags)?;
    Ok([outer, inner])
}
