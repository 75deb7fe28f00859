//! `pari rules import`.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use camino::Utf8PathBuf;
use clap::Args;
use pari_agents::{Client, Skipped, rule_files};
use pari_grant::escaped;
use pari_rules::Rule;
use pari_store::{Scope, Store, Trust};

use crate::args::Shared;
use crate::print::say;

/// Saved approvals can hold whole scripts.
const MOST_SHOWN: usize = 100;

#[derive(Args)]
pub struct Import {
    /// The agent.
    #[arg(value_parser = crate::args::OneOf(&Client::ALL))]
    client: Client,
    /// Read these files, in place of the client's own.
    #[arg(long, value_name = "FILE")]
    file: Vec<Utf8PathBuf>,
    /// Import only the user's rules, or save those of `--file` for every project.
    #[arg(long)]
    user: bool,
    /// Show the result, and save nothing.
    #[arg(long)]
    dry_run: bool,
}

pub fn import(shared: &Shared, Import { client, file, user, dry_run }: Import) -> Result<()> {
    let scopes: &[_] = match (user, file.is_empty()) {
        (true, _) => &[Scope::User],
        (false, true) => &[Scope::User, Scope::Project],
        (false, false) => &[Scope::Project],
    };
    for &scope in scopes {
        with_store(shared, client, scope, |store, own| {
            let files = if file.is_empty() { &own } else { &file };
            let found = translate(shared, client, files)?;
            let names: Vec<_> = files.iter().map(|file| file.as_str()).collect();
            match &names[..] {
                [] if scope == Scope::User => {
                    return Ok(say!("{client} has no rules of the user's")?);
                }
                [] => return Ok(say!("{client} has no rules in this project")?),
                names => say!("from {}", names.join(", "))?,
            }
            list_skipped(&found.skipped)?;
            if dry_run {
                return list(&format!("would go in {}", store.rules_file(scope)), &found.rules);
            }
            // `--trust` lasts for one run, and what is saved here lasts.
            let flag = shared.trust().filter(|&trusts| !trusts);
            if scope == Scope::User
                || !file.is_empty()
                || store.status(flag)?.trust == Trust::Trusted
            {
                return save(store, scope, &found.rules);
            }
            let (allows, limits): (Vec<_>, _) = found.rules.into_iter().partition(Rule::widens);
            save(store, scope, &limits)?;
            offer_untrusted(shared, client, store, &lacking(store, &allows)?)
        })?;
    }
    Ok(())
}

/// Such a project's allows are someone else's wishes, which only a person accepts.
fn offer_untrusted(shared: &Shared, client: Client, store: &Store, allows: &[Rule]) -> Result<()> {
    let heading = "this project is not trusted, and also allows";
    if allows.is_empty() {
        return Ok(());
    } else if can_ask(shared) {
        return ask(store, Scope::Project, heading, allows);
    }
    list(heading, allows)?;
    let again = format!("{} rules import {client}", shared.project()?.pari());
    Ok(say!("these were not added; on a terminal and without `--yes`, `{again}` asks about them")?)
}

/// Calls `work` with a scope's store, and the files in which `client` keeps that scope's rules.
pub fn with_store(
    shared: &Shared,
    client: Client,
    scope: Scope,
    work: impl FnOnce(&Store, Vec<Utf8PathBuf>) -> Result<()>,
) -> Result<()> {
    let surroundings = Shared::surroundings()?;
    match scope {
        Scope::User => work(&surroundings.user_store()?, rule_files(client, &surroundings, None)?),
        Scope::Project => {
            let project = shared.project()?;
            work(project.store(), rule_files(client, &surroundings, Some(project.root()))?)
        }
    }
}

/// Translates `files`, sparing the code of the project that pari is called in.
pub fn translate(
    shared: &Shared,
    client: Client,
    files: &[Utf8PathBuf],
) -> Result<pari_agents::Import> {
    let project = shared.project_if_any()?;
    Ok(pari_agents::import(client, files, project.as_ref().map(|project| project.root()))?)
}

pub fn save(store: &Store, scope: Scope, rules: &[Rule]) -> Result<()> {
    if !rules.is_empty() {
        store.add_rules(scope, rules)?;
    }
    list(&format!("now in {}", store.rules_file(scope)), rules)
}

/// Those of `rules` that are not in force.
pub fn lacking(store: &Store, rules: &[Rule]) -> Result<Vec<Rule>> {
    let in_force = store.load(None)?.rules;
    let is_new = |rule: &&Rule| !in_force.iter().any(|stated| stated.rule == **rule);
    Ok(rules.iter().filter(is_new).cloned().collect())
}

pub fn can_ask(shared: &Shared) -> bool {
    !shared.yes && io::stdin().is_terminal()
}

/// Shows `rules`, and saves them if the user agrees.
pub fn ask(store: &Store, scope: Scope, heading: &str, rules: &[Rule]) -> Result<()> {
    list(heading, rules)?;
    if agrees(&format!("Add these to {}?", store.rules_file(scope)))? {
        store.add_rules(scope, rules)?;
    }
    Ok(())
}

pub fn agrees(question: &str) -> io::Result<bool> {
    write!(io::stdout(), "{} [y/N] ", escaped(question))?;
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn list(heading: &str, rules: &[Rule]) -> Result<()> {
    if !rules.is_empty() {
        say!("{heading}:")?;
    }
    for rule in rules {
        say!("  {rule}")?;
    }
    Ok(())
}

pub fn list_skipped(skipped: &[(String, Skipped)]) -> Result<()> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (source, why) in skipped {
        groups.entry(why).or_default().push(source);
    }
    for (why, sources) in groups {
        say!("{why}:")?;
        for source in sources {
            let start = &source[..source.floor_char_boundary(MOST_SHOWN)];
            say!("  {}{}", escaped(start), if start.len() < source.len() { "..." } else { "" })?;
        }
    }
    Ok(())
}
