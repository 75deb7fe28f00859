//! `pari launch`.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use clap::{Args, ValueHint};
use pari_engine::Exit;
use pari_launch::{Ended, Error, Program};

use crate::args::Shared;
use crate::print;

#[derive(Args)]
pub struct Launch {
    /// A client's name, or `--` and any other agent. All that follows is that agent's own.
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT")]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

pub fn launch(shared: &Shared, Launch { mut words }: Launch) -> Result<Exit> {
    // clap drops a `--` in front of the words without saying so.
    let has_dashes = std::env::args_os().nth_back(words.len()).is_some_and(|word| word == "--");
    let name = words.remove(0).into_string().map_err(|name| anyhow!("{name:?} is not UTF-8"))?;
    let program = if has_dashes {
        Program::Other(name)
    } else {
        Program::Client(name.parse().map_err(|_| {
            let known = pari_agents::Client::ALL.map(|client| client.name()).join(", ");
            let other = pari_bash::join(&["pari", "launch", "--", &name]);
            anyhow!("the clients are {known}; for any other agent, run: {other}")
        })?)
    };
    let launch = pari_launch::Launch {
        program,
        arguments: words,
        surroundings: Shared::surroundings()?,
        options: shared.options()?,
        project: shared.project.clone(),
        session_dir: shared.session_dir.clone(),
    };
    let Ended { exit, summary } = match launch.run(&print::note) {
        // It says by itself whether it is a refusal.
        Err(Error::Engine(error)) => return Err(error.into()),
        ended => ended?,
    };
    if !summary.is_empty() {
        print::note(&summary.join("\n      "));
    }
    Ok(exit)
}
