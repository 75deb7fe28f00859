//! Ending the lines that nobody will report back on.

use std::collections::HashMap;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use pari_init::wait_for_any;
use pari_undo::{LineId, LineKind, Timeline};
use rustix::event::PollFlags;
use rustix::process::{Pid, PidfdFlags, pidfd_open};

/// A sandbox outlives its killed supervisor by a moment, and a client's write comes in pieces.
const GRACE: Duration = Duration::from_millis(100);
/// How long a client may take to write a file that it has announced. It may be asking its user.
const ANNOUNCEMENT: Duration = Duration::from_secs(10 * 60);

/// What ends a line that is never ended by a request.
enum Ending {
    /// The exit of the process that began it. A pidfd becomes readable then.
    Process(OwnedFd),
    At(Instant),
    /// Nothing. Its process is in another PID namespace, or it stands for a session's processes.
    Never,
}

#[derive(Default)]
pub(super) struct Owners {
    endings: HashMap<LineId, Ending>,
    /// When to make a checkpoint, because an announced file has been written.
    checkpoint_due: Option<Instant>,
}

impl Owners {
    /// Whether no line is being waited for.
    pub(super) fn is_empty(&self) -> bool {
        self.endings.values().all(|ending| matches!(ending, Ending::Never))
    }

    pub(super) fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.endings.values().filter_map(|ending| match ending {
            Ending::Process(process) => Some(process.as_fd()),
            _ => None,
        })
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        let times = self.endings.values().filter_map(|ending| match ending {
            Ending::At(time) => Some(*time),
            _ => None,
        });
        times.chain(self.checkpoint_due).min()
    }

    /// Takes note of the lines that have begun or ended.
    pub(super) fn update(&mut self, timeline: &Timeline) {
        self.endings.retain(|id, _| timeline.open_lines().any(|(line, _)| line.id == *id));
        for (line, owner) in timeline.open_lines() {
            self.endings.entry(line.id).or_insert_with(|| {
                match (&line.kind, owner.and_then(Pid::from_raw)) {
                    (LineKind::Announced(_), _) => Ending::At(Instant::now() + ANNOUNCEMENT),
                    (_, Some(owner)) => pidfd_open(owner, PidfdFlags::empty())
                        .map_or_else(|_| Ending::At(Instant::now() + GRACE), Ending::Process),
                    (_, None) => Ending::Never,
                }
            });
        }
    }

    pub(super) fn note_events(&mut self, timeline: &Timeline) {
        if timeline.has_announced_write() {
            self.checkpoint_due.get_or_insert(Instant::now() + GRACE);
        }
    }

    /// Ends the lines whose time has come, and says whether there were any.
    pub(super) fn end_abandoned(&mut self, timeline: &mut Timeline) -> bool {
        let now = Instant::now();
        let mut has_ended = self.checkpoint_due.take_if(|due| *due <= now).is_some();
        if has_ended {
            timeline.checkpoint();
        }
        for (id, ending) in &mut self.endings {
            match ending {
                Ending::Process(process) if has_exited(process) => {
                    *ending = Ending::At(now + GRACE)
                }
                Ending::At(time) if *time <= now => {
                    timeline.end(*id, false);
                    has_ended = true;
                }
                _ => {}
            }
        }
        if has_ended {
            self.update(timeline);
        }
        has_ended
    }

    pub(super) fn end_all(&mut self, timeline: Option<&mut Timeline>) {
        if let Some(timeline) = timeline {
            for (id, _) in self.endings.drain() {
                timeline.end(id, false);
            }
        }
    }
}

fn has_exited(process: &OwnedFd) -> bool {
    let sources = [((), process.as_fd(), PollFlags::IN)];
    wait_for_any(&sources, Some(Duration::ZERO)).is_ok_and(|ready| !ready.is_empty())
}
