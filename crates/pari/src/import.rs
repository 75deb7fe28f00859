//! `pari rules import`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use clap::Args;
use pari_agents::{Client, Left, rule_files};
use pari_grant::escaped;
use pari_rules::Rule;
use pari_store::{Scope, Store};

use crate::args::Shared;
use crate::print::say;

/// Saved approvals can hold whole scripts.
const MOST_SHOWN: usize = 100;

#[derive(Args)]
pub struct Import {
    /// claude or codex.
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
    ensure!(
        matches!(client, Client::Claude | Client::Codex),
        "only claude's and codex's rules can be imported"
    );
    let scopes: &[_] = match (user, file.is_empty()) {
        (true, _) => &[Scope::User],
        (false, true) => &[Scope::User, Scope::Project],
        (false, false) => &[Scope::Project],
    };
    for &scope in scopes {
        with_store(shared, client, scope, |store, own| {
            let files = if file.is_empty() { &own } else { &file };
            let found = pari_agents::import(client, files)?;
            let names: Vec<_> = files.iter().map(|file| file.as_str()).collect();
            match &names[..] {
                [] if scope == Scope::User => {
                    return Ok(say!("{client} has no rules of the user's")?);
                }
                [] => return Ok(say!("{client} has no rules in this project")?),
                names => say!("from {}", names.join(", "))?,
            }
            list_left(&found.left)?;
            if dry_run {
                return list(&format!("would go in {}", store.rules_file(scope)), &found.rules);
            }
            save(store, scope, &found.rules)
        })?;
    }
    Ok(())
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

pub fn save(store: &Store, scope: Scope, rules: &[Rule]) -> Result<()> {
    if !rules.is_empty() {
        store.add_rules(scope, rules)?;
    }
    list(&format!("now in {}", store.rules_file(scope)), rules)
}

pub fn list(heading: &str, rules: &[Rule]) -> Result<()> {
    if !rules.is_empty() {
        say!("{heading}:")?;
    }
    Ok(rules.iter().try_for_each(|rule| say!("  {rule}"))?)
}

pub fn list_left(left: &[(String, Left)]) -> Result<()> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    left.iter().for_each(|(source, why)| groups.entry(why).or_default().push(source));
    for (why, sources) in groups {
        say!("{why}:")?;
        for source in sources {
            let start = &source[..source.floor_char_boundary(MOST_SHOWN)];
            say!("  {}{}", escaped(start), if start.len() < source.len() { "..." } else { "" })?;
        }
    }
    Ok(())
}
