//! Answering the gates in place of the commands that git is told to run, as by `rebase --exec`.

use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, PoisonError};

use pari_init::gate::{Answer, Subject};
use pari_init::message::Exit;
use pari_init::{Channel, LineJob, wait_for_any};
use pari_project::Error;
use rustix::event::PollFlags;
use rustix::process::Signal;

use crate::gate_call::{GateCall, GateHandler};
use crate::gates::Gates;

/// The variables that `git submodule foreach` gives its command.
const SUBMODULE_VARIABLES: [&str; 6] =
    ["displaypath", "name", "path", "sha1", "sm_path", "toplevel"];

const UNNAMED: Error = Error::Forged("git may run only the commands that its own line has named");

/// The commands of one git.
pub(crate) struct GitLines {
    gates: Arc<Gates>,
    texts: Vec<String>,
    /// The channel to the runner in the base sandbox, which takes one command at a time.
    runner: Mutex<Channel>,
}

impl GitLines {
    /// Has git's own `gate` start a runner for these commands.
    pub(crate) fn start(
        gates: Arc<Gates>,
        texts: Vec<String>,
        gate: &Channel,
    ) -> Result<Self, Error> {
        let (runner, far) = Channel::pair()?;
        gate.send(&Answer::RunsLines, &[far.as_fd()])?;
        Ok(Self { gates, texts, runner: Mutex::new(runner) })
    }

    /// The handler for all of git's gates. `others` answers those for its keys.
    pub(crate) fn into_handler(self, others: Option<GateHandler>) -> GateHandler {
        Arc::new(move |call| match &others {
            Some(others) if call.subject != Subject::Line => others(call),
            _ => self.answer(call),
        })
    }

    fn answer(&self, call: GateCall<'_>) -> Result<Answer, Error> {
        let GateCall { subject: Subject::Line, command, mut variables, channel } = call else {
            return Err(UNNAMED);
        };
        let words = command.words();
        let text = self.texts.iter().find(|text| words == [text.as_str()]).ok_or(UNNAMED)?;
        let runner = self.runner.lock().unwrap_or_else(PoisonError::into_inner);
        let argv = self.gates.admit_line(text, &command.folder, None)?;
        variables.retain(|name, _| SUBMODULE_VARIABLES.iter().any(|it| name == it));
        runner.send(&LineJob { argv, folder: command.folder.into(), variables }, &[])?;

        // git's gate stirs only for a signal, or because git's sandbox has ended.
        let sources =
            [(true, runner.as_fd(), PollFlags::IN), (false, channel.as_fd(), PollFlags::IN)];
        if let [(true, _), ..] = wait_for_any(&sources, None)?[..]
            && let Ok((exit, _)) = runner.receive()
        {
            return Ok(Answer::Ended(exit));
        }
        // A late status must not be taken for the next command's.
        runner.hang_up();
        Ok(Answer::Ended(Exit::Signal(Signal::TERM.as_raw())))
    }
}
