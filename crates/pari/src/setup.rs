//! `pari setup`.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use clap::Args;
use pari_agents::{Client, STARTER_RULES};
use pari_rules::Rule;
use pari_store::{Scope, Store};

use crate::args::Shared;
use crate::import::{agrees, ask, can_ask, lacking, list_skipped, save, translate, with_store};
use crate::print::say;

#[derive(Args)]
pub struct Setup {
    /// The agent.
    #[arg(value_parser = crate::args::OneOf(&Client::ALL))]
    client: Client,
    /// Take pari out of the client again.
    #[arg(long)]
    remove: bool,
    /// Also allow all of local git, fetching and read-only gh, in every project.
    #[arg(long, conflicts_with = "remove")]
    starter_rules: bool,
}

pub fn setup(shared: &Shared, Setup { client, remove, starter_rules }: Setup) -> Result<()> {
    let surroundings = Shared::surroundings()?;
    if remove {
        let plan = pari_agents::Setup::disconnect(client, &surroundings)?;
        if plan.files().next().is_none() {
            return Ok(say!("pari is not set up for {client}")?);
        }
        say!("{plan}")?;
        apply(shared, &plan)?;
        return Ok(say!("{client} no longer uses pari from its next start")?);
    }

    let plan = pari_agents::Setup::connect(client, &surroundings)?;
    let is_set_up = plan.files().next().is_none();
    if is_set_up {
        say!("pari is already set up for {client}")?;
    } else {
        say!("{plan}\nwhat changes for {client}:")?;
        for caveat in plan.caveats() {
            say!("  {caveat}")?;
        }
    }
    // What cannot be carried over is said before anything is changed.
    let mut scopes = vec![Scope::User];
    if shared.project().is_ok() {
        scopes.push(Scope::Project);
    }
    let mut imports = Vec::new();
    for scope in scopes {
        with_store(shared, client, scope, |_, files| {
            let mut found = translate(shared, client, &files)?;
            found.skipped.retain(|(_, why)| why.is_a_surprise());
            imports.push((scope, found.rules));
            list_skipped(&found.skipped)
        })?;
    }
    if !is_set_up {
        apply(shared, &plan)?;
        say!("{client} uses pari from its next start; `pari doctor` checks that")?;
    }

    for (scope, rules) in imports {
        with_store(shared, client, scope, |store, _| {
            let (allows, denies): (Vec<_>, _) = rules.into_iter().partition(Rule::widens);
            let later = format!("pari rules import {client}");
            let heading = format!("{client}'s own limits, which can hold for every use of pari");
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

/// Makes the changes that have been shown, if the user agrees.
fn apply(shared: &Shared, plan: &pari_agents::Setup) -> Result<()> {
    if !shared.yes {
        ensure!(io::stdin().is_terminal(), "nothing was changed; `--yes` makes these changes");
        ensure!(agrees("Make these changes?")?, "nothing was changed");
    }
    Ok(plan.apply()?)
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
