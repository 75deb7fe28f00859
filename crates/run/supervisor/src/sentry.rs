//! Keeps agent settings from being planted while a project's sessions have processes.
//!
//! No mount can protect a file that is not there, and a client reads its settings without asking
//! pari. A line's own guard looks only when the line ends, and a client may kill it. So a process
//! that is nobody's child looks a few times a second, for as long as a session is up.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use pari_guard::Held;
use pari_init::wait_for_any;
use pari_sandbox::Session;
use pari_sys::Spawn;
use rustix::event::PollFlags;
use rustix::process::{Pid, WaitOptions, waitpid};

use pari_init::message::Exit;
use pari_project::Project;

/// The argument that makes the binary a sentry.
const ROLE: &str = "--sentry";

const TICK: Duration = Duration::from_millis(250);

/// What is planted again and again would be there most of the time, so this many finds within this
/// time end the sessions. A person who tries again makes fewer.
const MOST_FINDS: usize = 6;
const PROBATION: Duration = Duration::from_secs(60);

const ADVICE: &str = "a process of a session may have done that; if it was you, stop the \
                      sessions (`pari session list`) and make the change again";

const ENDED: &str = "this project's sessions were ended, because their settings kept changing";

const UNWATCHED: &str = "this project's sessions were ended, because pari cannot watch them";

/// One project's sentry, whether or not it is running.
pub(crate) struct Sentry {
    own: Utf8PathBuf,
    root: Utf8PathBuf,
}

/// The process that starts a sentry, and ends at once.
pub(crate) struct Starter(Pid);

impl Drop for Starter {
    fn drop(&mut self) {
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(self.0), WaitOptions::empty()));
    }
}

/// Plays the sentry if the process's arguments say so, and otherwise returns.
pub fn take_sentrys_role(argv: &[OsString]) {
    if let [_, role, own, root] = argv
        && role == ROLE
        && let Some((own, root)) = own.to_str().zip(root.to_str())
    {
        let served = Sentry { own: own.into(), root: root.into() }.serve();
        served.map_or(Exit::FAILED, |()| Exit::Code(0)).mirror()
    }
}

impl Sentry {
    pub(crate) fn of(project: &Project) -> Self {
        Self { own: project.state_dir.clone(), root: project.root().into() }
    }

    /// Starts it, unless it is running. The line's guard has to have begun.
    pub(crate) fn post(&self, program: &std::path::Path) -> io::Result<Option<Starter>> {
        if self.take_post()?.is_none() {
            return Ok(None);
        }
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        let descriptors = &[0, 1, 2].map(|number| (number, nothing.as_fd()));
        let argv = &["pari", ROLE, self.own.as_str(), self.root.as_str()].map(Into::into);
        Ok(Some(Starter(Spawn { program, argv, environment: &[], descriptors }.start()?)))
    }

    /// Whether no session has a process.
    pub(crate) fn is_quiet(&self) -> bool {
        Session::list(&self.sessions()).iter().all(|(_, is_busy)| !is_busy)
    }

    /// What it has done since it was last asked.
    pub(crate) fn news(&self) -> Vec<String> {
        let text = Held::when_free(&self.own.join("news")).and_then(|news| {
            let text = io::read_to_string(&news.0)?;
            if text.is_empty() { Ok(text) } else { news.0.set_len(0).map(|()| text) }
        });
        let text = text.unwrap_or_else(|error| format!("cannot tell what was set aside: {error}"));
        text.lines().map(Into::into).collect()
    }

    fn serve(&self) -> io::Result<()> {
        // Whatever pari's caller left open, it may be waiting on.
        drop(pari_sys::inherited()?);
        std::env::set_current_dir("/")?;
        if pari_sys::fork()?.is_some() {
            return Ok(());
        }
        while let Some(post) = self.take_post()? {
            self.watch().inspect_err(|error| self.give_up(error))?;
            drop(post);
            // A line that has just found the post taken relies on this process.
            if self.is_idle()? {
                break;
            }
        }
        Ok(())
    }

    /// Returns when there is neither a session nor a line.
    fn watch(&self) -> io::Result<()> {
        let (mut ending, mut finds) = (None::<OwnedFd>, Vec::<Instant>::new());
        loop {
            if ending.is_none() {
                ending = self.each_session().find_map(|session| session.ending());
            }
            let is_over = ending.is_none() && self.is_idle()?;
            finds.retain(|time| time.elapsed() < PROBATION);
            if self.look(finds.len() + 1 >= MOST_FINDS)? {
                finds.push(Instant::now());
            }
            if is_over {
                return Ok(());
            }
            let sources: Vec<_> = ending.iter().map(|it| ((), it.as_fd(), PollFlags::IN)).collect();
            if !wait_for_any(&sources, Some(TICK))?.is_empty() {
                ending = None;
            }
        }
    }

    /// Says whether anything was planted.
    fn look(&self, is_on_probation: bool) -> io::Result<bool> {
        // Held throughout, so that a line that ends meanwhile still hears of this.
        let news = Held::when_free(&self.own.join("news"))?;
        let found = pari_guard::patrol(&self.own, &self.root, &|| self.is_quiet())?;
        if found.is_empty() {
            return Ok(false);
        }
        let ends = is_on_probation && !self.is_quiet();
        let told = io::read_to_string(&news.0)?;
        let lines = found.iter().map(ToString::to_string);
        for line in lines.chain([if ends { ENDED } else { ADVICE }.to_owned()]) {
            if !told.contains(&line) {
                writeln!(&news.0, "{line}")?;
            }
        }
        if ends {
            self.end_sessions();
        }
        Ok(true)
    }

    /// No process may go on unwatched, as after one has filled the disk.
    fn give_up(&self, error: &io::Error) {
        self.end_sessions();
        if let Ok(news) = Held::when_free(&self.own.join("news")) {
            let told = io::read_to_string(&news.0);
            let _ = told.and_then(|_| writeln!(&news.0, "{UNWATCHED}: {error}"));
        }
    }

    /// One that cannot be stopped is tried again at the next find.
    fn end_sessions(&self) {
        self.each_session().for_each(|session| drop(session.stop()));
    }

    fn take_post(&self) -> io::Result<Option<Held>> {
        // Another version's may be unable to read this one's records.
        Held::unless_taken(&self.own.join(concat!("sentry-", env!("CARGO_PKG_VERSION"))))
    }

    fn is_idle(&self) -> io::Result<bool> {
        Ok(!pari_guard::is_guarded(&self.own, &self.root)? && self.is_quiet())
    }

    fn sessions(&self) -> Utf8PathBuf {
        self.own.join("sessions")
    }

    fn each_session(&self) -> impl Iterator<Item = Session> {
        let folder = self.sessions();
        Session::list(&folder).into_iter().map(move |(name, _)| Session::new(&folder, name))
    }
}
