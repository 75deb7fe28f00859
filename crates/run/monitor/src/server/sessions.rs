//! Asking the project's sessions whether they have processes, and ending them.
//!
//! A session can be slow to answer, so this is done on a thread of its own.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use pari_init::wait_for_any;
use pari_sandbox::Session;
use rustix::event::PollFlags;

const PAUSE: Duration = Duration::from_millis(250);

/// What a thread has found.
pub(super) enum Finding {
    /// At this time, or just after it, no session had a process.
    Quiet(Instant),
    Busy,
    /// Sessions that had processes are being ended.
    Ending,
}

pub(super) struct Sessions {
    folder: Utf8PathBuf,
    findings: (Sender<Finding>, Receiver<Finding>),
    /// A byte for each finding makes the channel usable with `poll`.
    wake: (PipeReader, PipeWriter),
}

impl Sessions {
    pub(super) fn new(state: &Utf8Path) -> io::Result<Self> {
        Ok(Self { folder: state.join("sessions"), findings: mpsc::channel(), wake: io::pipe()? })
    }

    /// Becomes readable when there is a [`Self::finding`].
    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.wake.0.as_fd()
    }

    pub(super) fn finding(&mut self) -> Option<Finding> {
        self.wake.0.read_exact(&mut [0]).ok()?;
        self.findings.1.try_recv().ok()
    }

    /// Finds [`Finding::Quiet`] or [`Finding::Busy`], after a pause that a session's end cuts short.
    pub(super) fn look(&self) -> io::Result<()> {
        self.spawn(|folder, tell| {
            let mut sessions = Session::list(folder).into_iter().filter(|(_, is_busy)| *is_busy);
            if let Some(ending) = sessions.find_map(|(name, _)| Session::new(folder, name).ending())
            {
                let _ = wait_for_any(&[((), ending.as_fd(), PollFlags::IN)], Some(PAUSE));
            }
            let asked = Instant::now();
            tell(if is_busy(folder) { Finding::Busy } else { Finding::Quiet(asked) });
        })
    }

    pub(super) fn end_if_busy(&self) -> io::Result<()> {
        self.spawn(|folder, tell| {
            if is_busy(folder) {
                tell(Finding::Ending);
                for (name, _) in Session::list(folder) {
                    // One that cannot be stopped is tried again after further finds.
                    let _ = Session::new(folder, name).stop();
                }
            }
        })
    }

    fn spawn(
        &self,
        work: impl FnOnce(&Utf8Path, &dyn Fn(Finding)) + Send + 'static,
    ) -> io::Result<()> {
        let folder = self.folder.clone();
        let findings = self.findings.0.clone();
        let wake = self.wake.1.try_clone()?;
        let tell = move |finding| {
            let _ = findings.send(finding);
            let _ = (&wake).write_all(&[0]);
        };
        thread::Builder::new().spawn(move || work(&folder, &tell)).map(drop)
    }
}

fn is_busy(folder: &Utf8Path) -> bool {
    Session::list(folder).iter().any(|(_, is_busy)| *is_busy)
}
