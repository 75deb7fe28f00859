//! `pari rules`.

use anyhow::{Result, bail};
use pari_rules::{Rule, Stated};
use pari_store::{Scope, Store};

use crate::args::{Edit, Rules, Shared};
use crate::print::say;

pub fn rules(shared: &Shared, action: Rules) -> Result<()> {
    let (Edit { rule, user }, change): (_, fn(&Store, Scope, Rule) -> _) = match action {
        Rules::List => return list(shared),
        Rules::Import(import) => return crate::import::import(shared, import),
        Rules::Add(edit) => (edit, add),
        Rules::Remove(edit) => (edit, remove),
    };
    match user {
        true => change(&Shared::surroundings()?.user_store()?, Scope::User, rule.parse()?),
        false => change(shared.project()?.store(), Scope::Project, rule.parse()?),
    }
}

fn add(store: &Store, scope: Scope, rule: Rule) -> Result<()> {
    let added = store.add_rules(scope, std::slice::from_ref(&rule))? > 0;
    let state = if added { "was added to" } else { "is already in" };
    Ok(say!("`{rule}` {state} {}", store.rules_file(scope))?)
}

fn remove(store: &Store, scope: Scope, rule: Rule) -> Result<()> {
    let file = store.rules_file(scope);
    if !store.remove_rule(scope, &rule)? {
        bail!("`{rule}` is not in {file}; `pari rules list` shows where each rule is");
    }
    Ok(say!("`{rule}` was removed from {file}")?)
}

fn list(shared: &Shared) -> Result<()> {
    let loaded = shared.project()?.store().load(shared.trust())?;
    let is_gone = |stated: &Stated| loaded.pending.removed.contains(stated);
    let in_force = loaded.rules.iter().map(|stated| {
        (
            stated,
            if is_gone(stated) {
                ", removed from the project's file but in force until `pari trust on`"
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
    let width = rows.iter().map(|(rule, ..)| rule.chars().count()).max().unwrap_or(0).min(48);
    for (rule, origin, state) in rows {
        say!("{rule:<width$}  # {origin}{state}")?;
    }
    Ok(())
}
