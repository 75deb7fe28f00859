//! `pari hook`.

use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use pari_agents::Client;
use pari_engine::Exit;

use crate::args::Shared;
use crate::print;

/// The one status that makes every client block the call.
pub const BLOCKED: Exit = Exit::Code(2);

/// A client that gives up on its hook may run the call as it is.
const DEADLINE: Duration = Duration::from_secs(25);

const LARGEST_EVENT: u64 = 64 << 20;

#[derive(Args)]
pub struct Hook {
    /// The agent.
    #[arg(value_parser = crate::args::OneOf(&Client::ALL))]
    client: Client,
    /// Stay, and answer each call as an MCP server, which can ask with pari's own choices.
    #[arg(long)]
    serve: bool,
}

impl Hook {
    /// Leaves the answer to `pari launch`, outside this sandbox.
    pub fn forward(self) -> Result<Exit> {
        let client = self.client.name().to_owned();
        Ok(pari_launch::Request::Hook { client, serves: self.serve }.forward()?)
    }
}

pub fn hook(shared: &Shared, Hook { client, serve }: Hook) -> Result<()> {
    let mut surroundings = Shared::surroundings()?;
    pari_agents::restore_environment(&mut surroundings);
    let hook = pari_agents::Hook {
        client,
        surroundings,
        options: shared.options()?,
        project: shared.project.clone(),
        session_dir: shared.session_dir.clone(),
        launched: None,
    };
    if serve {
        return Ok(pari_mcp::serve(&hook, io::stdin().lock(), io::stdout())?);
    }
    std::thread::Builder::new().spawn(|| {
        std::thread::sleep(DEADLINE);
        print::note("there was no decision in time, so this call is blocked");
        BLOCKED.mirror()
    })?;
    let mut event = Vec::new();
    let length = io::stdin().take(LARGEST_EVENT + 1).read_to_end(&mut event)?;
    ensure!(length as u64 <= LARGEST_EVENT, "this call is over the limit of 64 MiB");
    Ok(writeln!(io::stdout(), "{}", hook.answer(&event)?)?)
}
