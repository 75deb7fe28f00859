//! pari's command line: arguments, the terminal prompt and printing. All else is the engine's.

mod args;
mod check;
mod doctor;
mod file;
mod front;
mod hook;
mod import;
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
use std::io;

use anyhow::{Result, bail};
use clap::Parser;
use clap::error::ErrorKind;
use pari_engine::Exit;

use args::{Arguments, Command};

/// The commands whose argument has blanks in it.
const TAKE_TEXT: [&str; 3] = ["run", "check", "rules"];

fn main() {
    let mut argv: Vec<OsString> = std::env::args_os().collect();
    pari_inside::take_role(&argv);
    // A shell's `-c` is a flag, so callers put other options between it and the line.
    while argv.len() > 3 && argv[1] == "-c" && (argv[2] == "-l" || argv[2] == "--") {
        argv.remove(2);
    }
    let is_hook = argv.get(1).is_some_and(|word| word == "hook");
    let exit = match Arguments::try_parse_from(&argv) {
        Ok(arguments) => dispatch(arguments).unwrap_or_else(|error| report(&error)),
        Err(error) => {
            let _ = error.print();
            let takes_text = |word: &OsString| TAKE_TEXT.iter().any(|command| word == command);
            if error.kind() == ErrorKind::UnknownArgument && argv.get(1).is_some_and(takes_text) {
                print::note("a line or a rule is one argument, so put it in quotes");
            }
            if error.use_stderr() { Exit::FAILED } else { Exit::Code(0) }
        }
    };
    if is_hook && exit != Exit::Code(0) { hook::BLOCKED } else { exit }.mirror()
}

fn dispatch(arguments: Arguments) -> Result<Exit> {
    let Arguments { shared, line, command, .. } = arguments;
    let done = match (command, line) {
        (None, Some(line)) => return run::run(&shared, &line),
        (Some(Command::Run(run)), None) => return run.start(&shared),
        (Some(Command::Check(check)), None) => return check::check(&shared, check),
        (Some(Command::Need { .. }), None) => {
            bail!(
                "`pari need` asks for a grant only as a part of a line: pari run 'pari need network -- COMMAND'"
            )
        }
        (Some(_), None) if pari_inside::is_inside() => {
            bail!(
                "inside a sandbox, pari can neither see nor change its own state; the user can run this outside"
            )
        }
        (Some(Command::Shell), None) => return shell::shell(&shared),
        (Some(Command::File(file)), None) => file::file(&shared, file),
        (Some(Command::Resources { json }), None) => resources::resources(&shared, json),
        (Some(Command::Server { name }), None) => return resources::server(&shared, &name),
        (Some(Command::Rules(action)), None) => return rules::rules(&shared, action),
        (Some(Command::Log(options)), None) => log::log(&shared, options),
        (Some(Command::Trust(action)), None) => trust::trust(&shared, action),
        (Some(Command::Session(action)), None) => session::session(&shared, action),
        (Some(Command::Doctor), None) => return doctor::doctor(&shared),
        (Some(Command::Setup(setup)), None) => setup::setup(&shared, setup),
        (Some(Command::Hook(hook)), None) => hook::hook(&shared, hook),
        (Some(Command::Mcp), None) => mcp::mcp(&shared),
        (Some(Command::Clean), None) => session::clean(&shared),
        _ => bail!("give either a command or `-c LINE`; `pari --help` lists the commands"),
    };
    done.map(|()| Exit::Code(0))
}

/// Says what went wrong, and how that ends the process.
fn report(error: &anyhow::Error) -> Exit {
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return Exit::Signal(rustix::process::Signal::PIPE.as_raw());
    }
    print::note(&format!("{error:#}"));
    error.downcast_ref().map_or(Exit::FAILED, pari_engine::Error::exit)
}
