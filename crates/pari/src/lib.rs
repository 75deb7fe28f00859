//! pari's command line: arguments, the terminal prompt and printing. All else is the engine's.
//!
//! It is a library only so that manual pages and tests can read [`command`]. To embed pari, use
//! `pari-engine`.

mod args;
mod check;
mod cli;
mod completions;
mod debug_log;
mod doctor;
mod file;
mod front;
mod history;
mod hook;
mod import;
mod launch;
mod log;
mod mcp;
mod own_session;
mod print;
mod prompt;
mod resources;
mod rules;
mod run;
mod session;
mod setup;
mod shell;
mod trust;

use std::ffi::OsString;

use anyhow::{Result, bail};
use pari_engine::Exit;

pub use cli::command;
use cli::{Arguments, Command};

/// Does what the words of a call say, and ends the process.
pub fn main(argv: Vec<OsString>) -> ! {
    pari_launch::take_role(&argv);
    pari_init::take_role(&argv);
    pari_engine::take_monitors_role(&argv);
    debug_log::init();
    let is_hook = argv.get(1).is_some_and(|word| word == "hook");
    let exit = match Arguments::read(&argv) {
        Ok(arguments) => dispatch(arguments).unwrap_or_else(|error| print::report(&error)),
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Exit::FAILED } else { Exit::Code(0) }
        }
    };
    if is_hook && exit != Exit::Code(0) { hook::BLOCKED } else { exit }.mirror()
}

fn dispatch(arguments: Arguments) -> Result<Exit> {
    let Arguments { shared, line, command, .. } = arguments;
    let command = match (command, line.is_empty()) {
        (None, false) => return run::run(&shared, &args::shell_line(line)?),
        (Some(command), true) => command,
        _ => bail!("give either a command or `-c LINE`; `pari --help` lists the commands"),
    };
    let done = match command {
        Command::Run(run) => return run.start(&shared),
        Command::Check(check) => return check::check(&shared, check),
        Command::Completions(shell) => completions::completions(shell, cli::command()),
        Command::Need { .. } => bail!(
            "`pari need` asks for a grant only as a part of a line: pari run 'pari need network -- COMMAND'"
        ),
        Command::Hook(hook) if pari_launch::is_in_agents_sandbox() => return hook.forward(),
        _ if pari_init::is_inside() => bail!(
            "inside a sandbox, pari can neither see nor change its own state; the user can run this outside"
        ),
        Command::Shell => return shell::shell(&shared),
        Command::File(file) => file::file(&shared, file),
        Command::Resources { json } => resources::resources(&shared, json),
        Command::Server { name } => return resources::server(&shared, &name),
        Command::Rules(action) => return rules::rules(&shared, action),
        Command::Diff(diff) => return history::diff(&shared, &diff),
        Command::Undo(undo) => return history::undo(&shared, &undo),
        Command::Log(options) => log::log(&shared, options),
        Command::Trust(action) => trust::trust(&shared, action),
        Command::Session(action) => session::session(&shared, action),
        Command::Doctor => return doctor::doctor(&shared),
        Command::Setup(setup) => setup::setup(&shared, setup),
        Command::Hook(hook) => hook::hook(&shared, hook),
        Command::Launch(launch) => return launch::launch(&shared, launch),
        Command::Mcp => mcp::mcp(&shared),
        Command::Clean { all } => session::clean(&shared, all),
    };
    done.map(|()| Exit::Code(0))
}
