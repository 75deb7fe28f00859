//! Runs the commands that a granted git is told to run, as by `rebase --exec`.
//!
//! The runner is a child of git's own gate. So it is in the base sandbox, and each command has the
//! line's environment, streams and servers, and none of git's grants.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::channel::Channel;
use crate::job;
use crate::message::{Exit, Variables};

/// One command for the runner, which answers with an [`Exit`].
#[derive(Debug, Serialize, Deserialize)]
pub struct LineJob {
    /// The program and its arguments.
    pub argv: Vec<OsString>,
    /// The folder that git would have started it in.
    pub folder: PathBuf,
    /// What git adds to its environment.
    pub variables: Variables,
}

/// Runs each command that comes over `jobs`, until the supervisor hangs up.
pub(crate) fn serve(jobs: &Channel) -> Exit {
    while let Ok((LineJob { argv, folder, variables }, _)) = jobs.receive() {
        let [program, arguments @ ..] = &argv[..] else { break };
        let mut command = Command::new(program);
        command.args(arguments).env("PWD", &folder).current_dir(folder).envs(variables);
        let exit = match command.status() {
            Ok(status) => match status.signal() {
                Some(signal) => Exit::Signal(signal),
                None => status.code().map_or(Exit::FAILED, |code| Exit::Code(code as u8)),
            },
            Err(error) => job::not_started(program, &error, rustix::stdio::stderr()),
        };
        if jobs.send(&exit, &[]).is_err() {
            break;
        }
    }
    Exit::Code(0)
}
