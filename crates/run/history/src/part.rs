//! `pari diff` and `pari undo` as parts of a line. The supervisor answers them outside the sandbox.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::sync::Arc;

use clap::Parser;
use pari_init::message::Exit;
use pari_project::{Context, Error};
use pari_sandbox::Command;

use crate::diff::Diff;
use crate::invocation::Invocation;
use crate::output::Output;
use crate::undo::Undo;

/// None of pari's shared options are taken here. The project and the rules are the line's.
#[derive(Parser)]
#[command(name = "pari")]
enum Arguments {
    /// Show what a line changed.
    Diff(Diff),
    /// Take back what a line changed.
    Undo(Undo),
}

/// Runs an approved part, which writes to its own stdout and stderr.
pub fn run_as_part(context: Arc<Context>, command: &Command) -> Result<Exit, Error> {
    let stream = |wanted| match command.descriptors.iter().find(|(number, _)| *number == wanted) {
        Some((_, descriptor)) => descriptor.try_clone().map(File::from),
        None => File::options().write(true).open("/dev/null"),
    };
    let stdout = stream(1)?;
    let is_terminal = stdout.as_fd().is_terminal();
    let mut output = Output {
        stdout: &mut io::BufWriter::new(stdout),
        stderr: &mut stream(2)?,
        has_colour: is_terminal,
        is_terminal,
    };
    let invocation = Invocation {
        context,
        folder: command.folder.clone(),
        command: pari_bash::join(&command.words()),
        is_part: true,
    };
    let exit = match Arguments::try_parse_from(&command.argv) {
        Ok(Arguments::Diff(diff)) => diff.run(&invocation, &mut output).map(|()| Exit::Code(0)),
        Ok(Arguments::Undo(undo)) => undo.run(&invocation, &mut output),
        Err(error) if error.use_stderr() => {
            write!(output.stderr, "{error}").map(|()| Exit::FAILED).map_err(Into::into)
        }
        Err(help) => write!(output.stdout, "{help}").map(|()| Exit::Code(0)).map_err(Into::into),
    };
    match exit.and_then(|exit| Ok(output.stdout.flush().map(|()| exit)?)) {
        Err(Error::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            Ok(Exit::Signal(rustix::process::Signal::PIPE.as_raw()))
        }
        exit => exit,
    }
}
