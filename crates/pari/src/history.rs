//! `pari diff` and `pari undo`.

use std::io::{self, IsTerminal};

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use pari_engine::history::{Diff, Invocation, Output, Undo};
use pari_engine::{Engine, Exit};

use crate::args::Shared;

pub fn diff(shared: &Shared, diff: &Diff) -> Result<Exit> {
    run(shared, |invocation, output| diff.run(invocation, output).map(|()| Exit::Code(0)))
}

pub fn undo(shared: &Shared, undo: &Undo) -> Result<Exit> {
    run(shared, |invocation, output| undo.run(invocation, output))
}

fn run(
    shared: &Shared,
    command: impl FnOnce(&Invocation, &mut Output<'_>) -> Result<Exit, pari_engine::Error>,
) -> Result<Exit> {
    let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let words: Vec<_> = ["pari".to_owned()].into_iter().chain(arguments).collect();
    let invocation = Engine::user_invocation(shared.project()?, shared.options()?, &words)?;
    let mut output = Output {
        stdout: &mut io::BufWriter::new(io::stdout()),
        stderr: &mut io::stderr(),
        has_colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        is_terminal: io::stdout().is_terminal(),
    };
    let exit = match command(&invocation, &mut output) {
        // Unwrapped, so that a closed pipe is seen as one.
        Err(pari_engine::Error::Io(error)) => return Err(error.into()),
        exit => exit?,
    };
    output.stdout.flush()?;
    Ok(exit)
}
