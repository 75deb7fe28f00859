//! The monitor's process: one thread that waits for requests and for the kernel's events.

mod answer;
mod lifeline;
mod owners;
mod place;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use pari_init::wait_for_any;
use pari_os::{CWD, FileLock, descriptor_path};
use rustix::event::PollFlags;

use crate::protocol::{self, Reply, SOCKET};
use answer::Follower;
use lifeline::Lifeline;
use owners::Owners;
pub(crate) use place::Place;

const LOCK: &str = "monitor.lock";

/// The monitor ends after this long without a request or an open line.
const IDLE: Duration = Duration::from_secs(10 * 60);
/// After reading events it leaves them for this long. Waking it for each would slow the writer down.
const BATCH: Duration = Duration::from_millis(5);
/// Housekeeping waits for this long after a request, since the next is often close behind.
const CHORES_AFTER: Duration = Duration::from_millis(50);
/// A caller that stops in the middle of a message must not hold up the others.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum Source {
    Lifeline,
    Events,
    Owner,
    Client(usize),
    Listener,
}

pub(crate) struct Server {
    follower: Follower,
    owners: Owners,
    lifeline: Lifeline,
    listener: UnixListener,
    clients: Vec<UnixStream>,
    last_request: Instant,
    /// Until then, events are left in the kernel's queue.
    events_wait_until: Option<Instant>,
    chores_due: Option<Instant>,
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
            lifeline: Lifeline::new(&place.state, &place.project),
            follower: Follower::new(place),
            owners: Owners::default(),
            listener,
            clients: Vec::new(),
            last_request: Instant::now(),
            events_wait_until: None,
            chores_due: None,
            _lock: lock,
        }))
    }

    /// Serves until it is idle, or the project or the socket is gone.
    pub(crate) fn run(mut self) -> io::Result<()> {
        loop {
            // Later clients come first, so that dropping one does not move those still to be served.
            for source in self.wait()?.into_iter().rev() {
                match source {
                    Source::Lifeline if self.lifeline.is_cut() => return Ok(()),
                    Source::Lifeline | Source::Owner => {}
                    Source::Events => self.take_events(),
                    Source::Client(number) => self.serve(number),
                    Source::Listener => self.accept(),
                }
            }
            if let Some(timeline) = self.follower.timeline() {
                if self.owners.end_abandoned(timeline) {
                    self.chores_due = Some(Instant::now());
                }
                if self.chores_due.is_some_and(|due| due <= Instant::now()) && !timeline.do_chores()
                {
                    self.chores_due = None;
                }
            }
            if self.owners.is_empty() && self.last_request.elapsed() > IDLE {
                self.owners.end_all(self.follower.timeline());
                return Ok(());
            }
        }
    }

    fn wait(&mut self) -> io::Result<Vec<Source>> {
        let now = Instant::now();
        self.events_wait_until.take_if(|until| *until <= now);
        let idle = Some(self.last_request + IDLE).filter(|_| self.owners.is_empty());
        let deadlines = [
            idle,
            self.events_wait_until,
            self.chores_due,
            self.owners.deadline(),
            self.lifeline.deadline(),
        ];
        let patience =
            deadlines.into_iter().flatten().min().map(|it| it.saturating_duration_since(now));

        let mut sources = Vec::new();
        if self.events_wait_until.is_none() {
            sources.extend(self.follower.descriptor().map(|events| (Source::Events, events)));
        }
        sources.push((Source::Listener, self.listener.as_fd()));
        let clients = self.clients.iter().enumerate();
        sources.extend(clients.map(|(number, client)| (Source::Client(number), client.as_fd())));
        sources.extend(self.owners.descriptors().map(|owner| (Source::Owner, owner)));
        sources.extend(self.lifeline.descriptor().map(|it| (Source::Lifeline, it)));
        let sources: Vec<_> =
            sources.into_iter().map(|(key, fd)| (key, fd, PollFlags::IN)).collect();
        let mut ready: Vec<_> =
            wait_for_any(&sources, patience)?.into_iter().map(|(key, _)| key).collect();
        if self.lifeline.deadline().is_some_and(|due| due <= Instant::now()) {
            ready.push(Source::Lifeline);
        }
        Ok(ready)
    }

    fn take_events(&mut self) {
        if let Some(timeline) = self.follower.timeline() {
            timeline.work_ahead();
            self.owners.note_events(timeline);
        }
        self.events_wait_until = Some(Instant::now() + BATCH);
        self.chores_due.get_or_insert(Instant::now() + CHORES_AFTER);
    }

    fn accept(&mut self) {
        if let Ok((client, _)) = self.listener.accept()
            && client.set_read_timeout(Some(PATIENCE)).is_ok()
            && client.set_write_timeout(Some(PATIENCE)).is_ok()
        {
            self.clients.push(client);
        }
    }

    fn serve(&mut self, number: usize) {
        let client = &self.clients[number];
        let reply = match protocol::receive(client) {
            Ok((settings, request)) => {
                self.follower.answer(settings, request, protocol::peer_of(client))
            }
            // The version in this reply makes the caller replace this process.
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Reply::Done,
            Err(_) => return drop(self.clients.remove(number)),
        };
        if protocol::send(client, &reply).is_err() {
            self.clients.remove(number);
        }
        if let Some(timeline) = self.follower.timeline() {
            self.owners.update(timeline);
        }
        self.last_request = Instant::now();
        self.chores_due = Some(self.last_request + CHORES_AFTER);
    }
}
