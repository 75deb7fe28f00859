//! `pari run`.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;
use pari_engine::{Approved, Asker, Caller, Engine, Error, Exit, Finished, Nobody, Ticket, Token};
use pari_grant::Tier;
use pari_inside::gate::{Answer, await_answer};
use pari_inside::{Channel, PASSED_ON};
use pari_sys::Signals;
use rustix::process::{Signal, WaitOptions, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout, stderr, stdin, stdout};

use crate::args::{Shared, Source};
use crate::print;
use crate::prompt::Terminal;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    source: Source,
    /// Run what an agent's hook has judged. Only the ticket's options count.
    #[arg(long, hide = true, requires = "words")]
    ticket: Option<Token>,
}

impl Run {
    pub fn start(self, shared: &Shared) -> Result<Exit> {
        match (self.ticket, &self.source.words[..]) {
            (Some(_), [line]) if pari_inside::is_inside() => run(shared, line),
            (Some(token), words) => redeem(token, words),
            (None, _) => run(shared, &self.source.read()?),
        }
    }
}

pub fn run(shared: &Shared, line: &str) -> Result<Exit> {
    if pari_inside::is_inside() {
        // There is nothing to grant from in here, and the sandbox around holds.
        return Err(std::process::Command::new("bash")
            .args(["--norc", "-c", "--", line])
            .exec()
            .into());
    }
    let engine = shared.engine()?;
    let folder = engine.project().start().to_owned();
    run_in(engine, line, &folder)
}

/// Runs a line that starts in `folder`, as this process's last work.
pub fn run_in(engine: Engine, line: &str, folder: &Utf8Path) -> Result<Exit> {
    warn_of(engine.tier());
    let approved = engine.approve(line, folder, &mut Terminal)?;
    Job { approved, asker: &mut Terminal, bookmark: None }.run()
}

/// The client owns the terminal, if there is one, so nobody is asked from here.
fn redeem(token: Token, words: &[String]) -> Result<Exit> {
    let surroundings = Shared::surroundings()?;
    let ticket = Ticket::take(&surroundings, token)?;
    if words != [pari_agents::shown(&ticket.text)] {
        return Err(Error::Forged("this ticket is for another command").into());
    }
    let bookmark = ticket.bookmark.clone();
    let approved = ticket.redeem(surroundings)?;
    warn_of(approved.tier());
    Job { approved, asker: &mut Nobody, bookmark }.run()
}

fn warn_of(tier: Tier) {
    if tier == Tier::Full {
        print::note("the tier is `full`: this command runs with no sandbox");
    }
}

/// Runs a line on this process's stdout and stderr, and prints its notes.
pub fn supervise(
    approved: Approved,
    input: OwnedFd,
    caller: &dyn Caller,
    asker: &mut dyn Asker,
) -> Result<Finished> {
    let streams = [input, stdout().try_clone_to_owned()?, stderr().try_clone_to_owned()?];
    let finished = approved.run(streams, caller, asker)?;
    if !finished.notes.is_empty() {
        print::note(&finished.notes.join("\n      "));
    }
    Ok(finished)
}

/// A line that is ready to run on this process's streams.
struct Job<'a> {
    approved: Approved,
    asker: &'a mut dyn Asker,
    /// Where to save the folder that it ends in.
    bookmark: Option<Utf8PathBuf>,
}

impl Job<'_> {
    fn run(self) -> Result<Exit> {
        let signals = Signals::catch(&PASSED_ON)?;
        let exit = match self.approved.may_leave_processes() {
            true => self.run_in_two(&signals)?,
            false => self.supervise(&signals)?.exit,
        };
        // A signal that came too late for the command must not change its status.
        std::mem::forget(signals);
        Ok(exit)
    }

    fn supervise(self, caller: &dyn Caller) -> Result<Finished> {
        let finished = supervise(self.approved, stdin().try_clone_to_owned()?, caller, self.asker)?;
        if let Some((bookmark, folder)) = self.bookmark.zip(finished.folder.as_ref())
            && let Err(error) = pari_agents::leave_bookmark(&bookmark, folder)
        {
            print::note(&format!("the next command will not start in {folder}: {error}"));
        }
        Ok(finished)
    }

    /// A server that a line leaves in its session still needs its supervisor when the call is over. So
    /// a child supervises, and this process stands in for it as a gate would.
    fn run_in_two(self, signals: &Signals) -> Result<Exit> {
        let (front, back) = Channel::pair()?;
        if let Some(child) = pari_sys::fork()? {
            drop(back);
            if let Ok(Answer::Ended(exit)) = await_answer(&front, signals) {
                return Ok(exit);
            }
            let status = waitpid(Some(child), WaitOptions::empty())?;
            return Ok(status.and_then(|(_, status)| Exit::of(status)).unwrap_or(Exit::FAILED));
        }
        drop(front);
        let front = Front(back, signals);
        let Finished { exit, leftovers, .. } = self.supervise(&front)?;
        if let Some(leftovers) = leftovers {
            detach()?;
            let _ = front.0.send(&Answer::Ended(exit), &[]);
            leftovers.serve();
        }
        Ok(exit)
    }
}

/// The parent that stands in for this process.
struct Front<'a>(Channel, &'a Signals);

impl Caller for Front<'_> {
    fn signal(&self) -> Option<Signal> {
        self.0.signal()
    }

    fn suspend(&self) {
        self.1.suspend();
    }
}

impl AsFd for Front<'_> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Lets go of all that pari's caller could be waiting on.
fn detach() -> io::Result<()> {
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&nothing).and(dup2_stdout(&nothing)).and(dup2_stderr(&nothing))?;
    drop(pari_sys::inherited()?);
    rustix::process::setsid()?;
    std::env::set_current_dir("/")
}
