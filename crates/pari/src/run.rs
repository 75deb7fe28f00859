//! `pari run`.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;
use pari_engine::{Approved, Asker, Caller, Engine, Error, Exit, Finished, Nobody, Ticket, Token};
use pari_grant::Tier;
use pari_launch::Request;
use rustix::stdio::{stderr, stdin, stdout};

use crate::args::{Shared, Source};
use crate::front::Front;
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
            (Some(token), [line]) if pari_launch::is_in_agents_sandbox() => {
                let shown = line.to_string_lossy().into_owned();
                Ok(Request::Ticket { token: token.to_string(), shown }.forward()?)
            }
            (Some(_), [line]) if pari_init::is_inside() => run(shared, &line.to_string_lossy()),
            (Some(token), words) => redeem(token, words),
            (None, _) => self.source.with(|line| run(shared, line)),
        }
    }
}

pub fn run(shared: &Shared, line: &str) -> Result<Exit> {
    if pari_init::is_inside() {
        if pari_launch::is_in_agents_sandbox() {
            return Ok(Request::line(line.to_owned())?.forward()?);
        }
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
    finish_with(approved, &mut Terminal, None)
}

/// The client owns the terminal, if there is one, so nobody is asked from here.
fn redeem(token: Token, words: &[OsString]) -> Result<Exit> {
    let mut surroundings = Shared::surroundings()?;
    pari_agents::restore_environment(&mut surroundings);
    let ticket = Ticket::take(&surroundings, token)?;
    if words != [&*pari_agents::shown(&ticket.text)] {
        return Err(Error::Forged("this ticket is for another command").into());
    }
    let bookmark = ticket.bookmark.clone();
    let approved = ticket.redeem(surroundings)?;
    warn_of(approved.tier());
    finish_with(approved, &mut Nobody, bookmark)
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

/// Runs a line as this process's last work, and saves the folder that it ends in to `bookmark`.
fn finish_with(
    approved: Approved,
    asker: &mut dyn Asker,
    bookmark: Option<Utf8PathBuf>,
) -> Result<Exit> {
    let front = Front::new(approved.may_leave_processes())?;
    let Finished { exit, leftovers, folder, .. } =
        supervise(approved, stdin().try_clone_to_owned()?, &front, asker)?;
    if let Some((bookmark, folder)) = bookmark.zip(folder)
        && let Err(error) = pari_agents::leave_bookmark(&bookmark, &folder)
    {
        print::note(&format!("the next command will not start in {folder}: {error}"));
    }
    leftovers.map_or(Ok(()), |leftovers| front.outlast(exit, leftovers))?;
    Ok(exit)
}
