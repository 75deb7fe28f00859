//! The monitor's process: one loop that waits for requests, for the kernel's events and for timers.

mod follower;
mod owners;
mod place;
mod removal_watch;
mod sessions;
mod settings_watch;
mod spare;
mod timers;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use pari_init::wait_for_any;
use pari_os::{CWD, FileLock, descriptor_path};
use pari_undo::{LineId, LineKind};
use rustix::event::PollFlags;

use crate::protocol::{self, Request, SOCKET, Settings};
use follower::Follower;
pub(crate) use follower::STORE;
use owners::Owners;
pub(crate) use place::Place;
use removal_watch::RemovalWatch;
use sessions::{Finding, Sessions};
use spare::SpareSlot;
use timers::{Task, Timers};

pub(crate) const LOCK: &str = "monitor.lock";

/// A caller that stops in the middle of a message must not hold up the others.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(2);

const ENDED: &str = "this project's sessions were ended, because their settings kept changing";

#[derive(Clone, Copy)]
enum Source {
    Removal,
    Sessions,
    Owner(i32),
    Client(usize),
    Listener,
    Events,
}

pub(crate) struct Server {
    place: Place,
    /// The first request opens it, since that brings the settings.
    follower: Option<Follower>,
    owners: Owners,
    sessions: Sessions,
    /// Whether [`Sessions::look`] has yet to answer.
    is_looking: bool,
    spare: SpareSlot,
    removal_watch: RemovalWatch,
    listener: UnixListener,
    clients: Vec<UnixStream>,
    /// When a line last ended that may have left processes.
    last_end: Instant,
    timers: Timers,
    _lock: FileLock,
}

impl Server {
    /// `None` if the project has a monitor already.
    pub(crate) fn listen(place: Place) -> io::Result<Option<Self>> {
        let Some(lock) = FileLock::try_acquire(place.state.join(LOCK))? else { return Ok(None) };
        let folder = pari_os::open_folder(CWD, &place.state)?;
        let address = descriptor_path(&folder).join(SOCKET);
        pari_os::remove_tree(&address)?;
        let listener = UnixListener::bind(address)?;
        Ok(Some(Self {
            removal_watch: RemovalWatch::new(&place.state, &place.project),
            sessions: Sessions::new(&place.state)?,
            place,
            follower: None,
            owners: Owners::default(),
            is_looking: false,
            spare: SpareSlot::default(),
            listener,
            clients: Vec::new(),
            last_end: Instant::now(),
            timers: Timers::default(),
            _lock: lock,
        }))
    }

    /// Serves until it is idle, or the project or the socket is gone.
    pub(crate) fn run(mut self) -> io::Result<()> {
        self.timers.start(Task::Exit);
        loop {
            for source in self.wait()? {
                match source {
                    Source::Removal if self.removal_watch.is_gone() => return Ok(()),
                    Source::Removal => {}
                    Source::Sessions => self.read_session_finding(),
                    Source::Owner(process) => self.owners.note_exit(process),
                    Source::Client(number) => self.serve(number),
                    Source::Listener => self.accept(),
                    Source::Events => self.take_events(),
                }
            }
            for task in self.timers.take_due() {
                if task == Task::Exit && self.owners.is_empty() && self.background().is_none() {
                    return Ok(());
                }
                self.perform(task);
            }
            self.update_tasks();
        }
    }

    fn wait(&mut self) -> io::Result<Vec<Source>> {
        let gone = self.owners.gone().map(|(_, due)| due);
        let deadline = gone.chain(self.timers.next()).chain(self.removal_watch.deadline()).min();
        let timeout = deadline.map(|due| due.saturating_duration_since(Instant::now()));

        let mut sources = vec![(Source::Sessions, self.sessions.descriptor())];
        sources.extend(self.removal_watch.descriptor().map(|it| (Source::Removal, it)));
        sources.extend(self.owners.descriptors().map(|(process, it)| (Source::Owner(process), it)));
        // Later clients come first, so that dropping one does not move those still to be served.
        let clients = self.clients.iter().enumerate().rev();
        sources.extend(clients.map(|(number, client)| (Source::Client(number), client.as_fd())));
        sources.push((Source::Listener, self.listener.as_fd()));
        if let Some(follower) =
            self.follower.as_ref().filter(|_| !self.timers.is_running(Task::ReadEvents))
        {
            sources.extend(follower.timeline.descriptor().map(|it| (Source::Events, it)));
        }
        let sources: Vec<_> =
            sources.into_iter().map(|(key, fd)| (key, fd, PollFlags::IN)).collect();
        let mut ready: Vec<_> =
            wait_for_any(&sources, timeout)?.into_iter().map(|(key, _)| key).collect();
        if self.removal_watch.deadline().is_some_and(|due| due <= Instant::now()) {
            ready.push(Source::Removal);
        }
        Ok(ready)
    }

    fn accept(&mut self) {
        if let Ok((client, _)) = self.listener.accept()
            && client.set_read_timeout(Some(CLIENT_TIMEOUT)).is_ok()
            && client.set_write_timeout(Some(CLIENT_TIMEOUT)).is_ok()
        {
            self.clients.push(client);
        }
    }

    fn serve(&mut self, number: usize) {
        let client = &self.clients[number];
        let answered = match protocol::receive::<(Settings, Request)>(client) {
            Ok(((_, Request::AwaitSandbox), pidfds)) => {
                if let Some(caller) = protocol::peer_of(client).filter(|_| !pidfds.is_empty()) {
                    self.owners.add_sandboxes(caller.as_raw_pid(), pidfds);
                }
                Ok(())
            }
            Ok(((_, Request::KeepSpare), descriptors)) => {
                self.spare.keep(descriptors);
                self.timers.restart(Task::DropSpare);
                Ok(())
            }
            Ok(((_, Request::TakeSpare), _)) => {
                let spare = self.spare.held.take();
                let descriptors: Vec<_> =
                    spare.iter().flat_map(|it| &it.0).map(AsFd::as_fd).collect();
                protocol::send(client, &Ok::<_, String>(self.spare.is_open()), &descriptors)
            }
            Ok(((settings, request), _)) => {
                if let Request::End { leaves_processes: true, .. }
                | Request::EndUntouched { leaves_processes: true, .. } = request
                {
                    self.last_end = Instant::now();
                }
                let roots = settings.roots.clone();
                match Follower::open(&self.place, settings, self.follower.take()) {
                    Ok(follower) => self.follower.insert(follower).answer(client, &roots, request),
                    Err(error) => protocol::send(client, &Err::<(), _>(error.to_string()), &[]),
                }
            }
            // The version in this message makes the caller replace this process.
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                protocol::send(client, &(), &[])
            }
            Err(error) => Err(error),
        };
        if answered.is_err() {
            self.clients.remove(number);
        }
        self.timers.restart(Task::Chores);
        self.timers.restart(Task::Exit);
    }

    fn take_events(&mut self) {
        let Some(Follower { timeline, settings_watch, .. }) = &mut self.follower else { return };
        timeline.work_ahead();
        if timeline.has_announced_write() {
            self.timers.start(Task::Checkpoint);
        }
        if settings_watch.may_have_sandbox(timeline) {
            self.timers.start(Task::ReviewSettings);
        }
        self.timers.start(Task::ReadEvents);
        self.timers.start(Task::Chores);
    }

    fn read_session_finding(&mut self) {
        let background = self.background();
        let (Some(finding), Some(follower)) = (self.sessions.finding(), &mut self.follower) else {
            return;
        };
        match (finding, background) {
            (Finding::Ending, _) => return follower.notices.push(ENDED.to_owned()),
            // A line that has ended since may have left processes that the look did not see.
            (Finding::Quiet(asked), Some(id)) if asked > self.last_end => {
                follower.abandon_line(id, false)
            }
            _ => {}
        }
        self.is_looking = false;
    }

    fn perform(&mut self, task: Task) {
        let Some(follower) = &mut self.follower else { return };
        match task {
            Task::ReadEvents => {}
            Task::ReviewSettings => drop(follower.settings_watch.review(&mut follower.timeline)),
            Task::Checkpoint => follower.checkpoint(),
            Task::LookAtSessions => self.is_looking = self.sessions.look().is_ok(),
            Task::Expire => {
                let lines = follower.timeline.open_lines().map(|(line, _)| line);
                let announced = lines.filter(|line| matches!(line.kind, LineKind::Announced(_)));
                let old = announced
                    .filter(|it| it.began.elapsed().is_ok_and(|age| age > task.delay() / 2));
                for id in old.map(|line| line.id).collect::<Vec<_>>() {
                    follower.abandon_line(id, false);
                }
            }
            Task::Chores if follower.timeline.do_chores() => self.timers.set(task, Instant::now()),
            Task::Chores => {}
            Task::DropSpare => self.spare.held = None,
            Task::Exit => self.timers.start(task),
        }
    }

    /// Finishes what killed processes have left, and schedules what the open lines call for.
    fn update_tasks(&mut self) {
        let Some(follower) = &mut self.follower else { return };
        let gone = self.owners.gone().filter(|(_, due)| *due <= Instant::now());
        for process in gone.map(|(process, _)| process).collect::<Vec<_>>() {
            follower.abandon(process);
            self.last_end = Instant::now();
            self.timers.start(Task::Chores);
        }

        let Follower { timeline, settings_watch, .. } = follower;
        let mut owners: std::collections::BTreeSet<_> =
            settings_watch.guards.leases().filter_map(|(_, owner, _)| owner).collect();
        for (line, owner) in timeline.open_lines() {
            match line.kind {
                LineKind::Announced(_) => self.timers.start(Task::Expire),
                _ => owners.extend(owner),
            }
        }
        self.owners.follow(&owners);
        if !timeline.hears_everything() && settings_watch.may_have_sandbox(timeline) {
            self.timers.start(Task::ReviewSettings);
        }
        if settings_watch.is_planting_repeated() {
            let _ = self.sessions.end_if_busy();
        }
        let _ = settings_watch.guards.save();
        if self.background().is_some() && !self.is_looking {
            self.timers.start(Task::LookAtSessions);
        }
    }

    /// The line that stands for the sessions' processes, if there may be any.
    fn background(&self) -> Option<LineId> {
        let mut lines = self.follower.as_ref()?.timeline.open_lines();
        lines
            .find(|(line, owner)| line.kind == LineKind::Background && owner.is_none())
            .map(|(line, _)| line.id)
    }
}
