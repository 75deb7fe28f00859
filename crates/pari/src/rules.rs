//! `pari rules`.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use pari_engine::{Engine, Exit, Options};
use pari_grant::{Approval, Tier};
use pari_rules::{Rule, SourcedRule};
use pari_store::{Scope, Store};

use crate::args::Shared;
use crate::print::{self, say};

#[derive(Subcommand)]
pub enum Rules {
    /// Show each rule, where it stands, and whether it is in force.
    List,
    /// Save a rule.
    Add(Edit),
    /// Remove a rule.
    Remove(Edit),
    /// Find rules that never apply, repeat another, or are wider than they look. Exits 1 if any.
    Lint,
    /// Carry over an agent's own rules, and list those that cannot be.
    Import(crate::import::Import),
}

#[derive(Args)]
pub struct Edit {
    /// The rule, in quotes.
    rule: String,
    /// Use the home's file, which holds for every project.
    #[arg(long)]
    user: bool,
}

pub fn rules(shared: &Shared, action: Rules) -> Result<Exit> {
    match action {
        Rules::List => list(shared)?,
        Rules::Add(edit) => {
            change(shared, &edit, add)?;
            warn(shared, &edit.rule.parse()?);
        }
        Rules::Remove(edit) => change(shared, &edit, remove)?,
        Rules::Lint => return lint(shared),
        Rules::Import(import) => crate::import::import(shared, import)?,
    }
    Ok(Exit::Code(0))
}

fn change(shared: &Shared, edit: &Edit, how: fn(&Store, Scope, Rule) -> Result<()>) -> Result<()> {
    let rule = edit.rule.parse()?;
    if edit.user {
        how(&Shared::surroundings()?.user_store()?, Scope::User, rule)
    } else {
        how(shared.project()?.store(), Scope::Project, rule)
    }
}

/// Rules that wait to be accepted are the ones most worth a look, so all count here.
fn linter(shared: &Shared) -> Result<Engine> {
    let options = Options {
        trust: Some(true),
        tier: Some(Tier::Guarded),
        approval: Some(Approval::OnAsk),
        ..Options::default()
    };
    Ok(Engine::new(shared.project()?, options)?)
}

/// Names the flaw of a rule that is saved by now, so being unable to look is no failure.
fn warn(shared: &Shared, rule: &Rule) {
    let Ok(engine) = linter(shared) else { return };
    if let Some((_, flaw)) = engine.lint().iter().find(|(stated, _)| stated.rule == *rule) {
        print::note(&format!("`{rule}` {flaw}"));
    }
}

fn lint(shared: &Shared) -> Result<Exit> {
    let engine = linter(shared)?;
    let flaws = engine.lint();
    for (stated, flaw) in &flaws {
        say!("{}: `{}` {flaw}", stated.origin, stated.rule)?;
    }
    if flaws.is_empty() {
        say!("no flaws found")?;
    }
    Ok(Exit::Code((!flaws.is_empty()).into()))
}

fn add(store: &Store, scope: Scope, rule: Rule) -> Result<()> {
    let added = store.add_rules(scope, std::slice::from_ref(&rule))? > 0;
    let state = if added { "was added to" } else { "is already in" };
    Ok(say!("`{rule}` {state} {}", store.rules_file(scope))?)
}

fn remove(store: &Store, scope: Scope, rule: Rule) -> Result<()> {
    let file = store.rules_file(scope);
    if !store.remove_rule(scope, &rule)? {
        bail!(
            "`{rule}` is not in {file}; `pari rules list` shows where each rule is, and `--user` chooses the home's file"
        );
    }
    Ok(say!("`{rule}` was removed from {file}")?)
}

fn list(shared: &Shared) -> Result<()> {
    let loaded = shared.rules(shared.project_if_any()?.as_deref())?;
    let is_gone = |stated: &SourcedRule| loaded.pending.removed.contains(stated);
    let in_force = loaded.rules.iter().map(|stated| {
        (
            stated,
            if is_gone(stated) {
                ", accepted earlier and not in the project's file, but in force until `pari trust on`"
            } else {
                ""
            },
        )
    });
    let waiting =
        loaded.pending.added.iter().map(|stated| (stated, ", not in force until `pari trust on`"));
    let rows: Vec<_> = in_force
        .chain(waiting)
        .map(|(stated, state)| (stated.rule.to_string(), &stated.origin, state))
        .collect();
    if rows.is_empty() {
        print::note("there are no rules, so the defaults decide; `pari rules add` saves one");
    }
    let width = rows.iter().map(|(rule, ..)| rule.chars().count()).max().unwrap_or(0).min(48);
    for (rule, origin, state) in rows {
        say!("{rule:<width$}  # {origin}{state}")?;
    }
    Ok(())
}
