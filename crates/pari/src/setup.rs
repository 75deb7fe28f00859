//! `pari setup`.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};
use clap::Args;
use pari_agents::{Client, STARTER_RULES};
use pari_rules::Rule;
use pari_store::{Scope, Store};

use crate::args::Shared;
use crate::import::{agrees, ask, can_ask, lacking, list_left, save, with_store};
use crate::print::say;

#[derive(Args)]
pub struct Setup {
    /// The agent.
    #[arg(value_parser = crate::args::OneOf(&Client::ALL))]
    client: Client,
    /// Take pari out of the client again.
    #[arg(long)]
    remove: bool,
    /// Also allow local git and read-only gh, in every project.
    #[arg(long, conflicts_with = "remove")]
    starter_rules: bool,
}

pub fn setup(shared: &Shared, Setup { client, remove, starter_rules }: Setup) -> Result<()> {
    let surroundings = Shared::surroundings()?;
    let plan = if remove { pari_agents::Setup::disconnect } else { pari_agents::Setup::connect };
    let plan = plan(client, &surroundings)?;
    if plan.files().next().is_none() {
        say!("pari is {} set up for {client}", if remove { "not" } else { "already" })?;
    } else {
        say!("{plan}")?;
        if !shared.yes {
            ensure!(io::stdin().is_terminal(), "nothing was changed; `--yes` makes these changes");
            if !agrees("Make these changes?")? {
                bail!("nothing was changed");
            }
        }
        plan.apply()?;
        let state = if remove { "no longer uses" } else { "uses" };
        say!("{client} {state} pari from its next start; `pari doctor` checks that")?;
    }
    if remove {
        return Ok(());
    }

    let scopes = [Some(Scope::User), shared.project().is_ok().then_some(Scope::Project)];
    for scope in scopes.into_iter().flatten() {
        with_store(shared, client, scope, |store, files| {
            let mut found = pari_agents::import(client, &files)?;
            let (allows, denies): (Vec<_>, _) = found.rules.into_iter().partition(Rule::widens);
            found.left.retain(|(_, why)| why.is_a_surprise());
            list_left(&found.left)?;
            let later = format!("pari rules import {client}");
            let heading = format!("{client}'s own limits, which do not see wrapped commands");
            offer(shared, (store, scope), &heading, &denies, &later)?;
            offer(shared, (store, scope), &format!("{client} also allows"), &allows, &later)
        })?;
    }
    let store = surroundings.user_store()?;
    let starters = STARTER_RULES.iter().map(|rule| rule.parse()).collect::<Result<Vec<_>, _>>()?;
    if starter_rules {
        return save(&store, Scope::User, &starters);
    }
    let later = format!("pari setup {client} --starter-rules");
    offer(shared, (&store, Scope::User), "starter rules", &starters, &later)
}

/// `--yes` takes only what narrows.
fn offer(
    shared: &Shared,
    (store, scope): (&Store, Scope),
    heading: &str,
    rules: &[Rule],
    later: &str,
) -> Result<()> {
    match &lacking(store, rules)?[..] {
        [] => Ok(()),
        rules if can_ask(shared) => ask(store, scope, heading, rules),
        rules if shared.yes && !rules.iter().any(Rule::widens) => save(store, scope, rules),
        [first, ..] => Ok(say!("{heading}: `{first}` and the like; to add them: {later}")?),
    }
}
