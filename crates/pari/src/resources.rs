//! `pari resources` and `pari server`.

use anyhow::Result;
use pari_engine::{Exit, Resources};
use pari_grant::escaped;

use crate::args::Shared;
use crate::print::{self, say};
use crate::run;

pub fn resources(shared: &Shared, json: bool) -> Result<()> {
    let engine = shared.engine()?;
    let resources = engine.resources()?;
    if json {
        return Ok(print::json(&resources)?);
    }
    let Resources { trust, context, skills, servers, withheld, problems } = resources;
    say!("{} is {trust}", engine.project().root())?;
    let row = |kind: &str, name: &str, about: &str| {
        say!("{}", format!("{kind:<8}  {:<16}  {}", escaped(name), escaped(about)).trim_end())
    };
    for file in context {
        row("context", file.name, if file.data { "marked as data" } else { "" })?;
    }
    for skill in skills {
        row("skill", &skill.name, &skill.description)?;
    }
    for server in servers {
        let state = if server.accepted { "" } else { "  # waits for `pari trust on`" };
        row("server", &server.name, &format!("{}{state}", server.command))?;
    }
    for name in withheld {
        row("withheld", name, "not loaded until `pari trust on`")?;
    }
    for problem in &problems {
        print::note(problem);
    }
    Ok(())
}

pub fn server(shared: &Shared, name: &str) -> Result<Exit> {
    let engine = shared.engine()?;
    let line = engine.server_line(name)?;
    let folder = engine.project().root().to_owned();
    run::run_in(engine, &line, &folder)
}
