//! `pari trust`.

use anyhow::Result;
use clap::Subcommand;
use pari_store::Store;

use crate::args::Shared;
use crate::print::say;

#[derive(Subcommand)]
pub enum Trust {
    /// Show the decision, its source, and the changes that wait to be accepted.
    Status,
    /// Trust the project, and accept its rules and settings as they are now.
    On,
    /// Distrust the project.
    Off,
    /// Forget the decision.
    Forget,
    /// Show the decisions for all projects.
    List,
}

pub fn trust(shared: &Shared, action: Trust) -> Result<()> {
    if let Trust::List = action {
        for decided in Store::list(&Shared::surroundings()?.pari_home()?)? {
            say!("{:<10}  {}", decided.trust.to_string(), decided.project)?;
        }
        return Ok(());
    }
    let project = shared.project()?;
    let store = project.store();
    let root = project.root();
    match action {
        Trust::On => {
            // First, so that the servers of a held `.mcp.json` are accepted too.
            for (path, result) in shared.engine()?.release_held_settings()? {
                match result {
                    Ok(()) => say!("put back: {path}")?,
                    Err(cause) => say!("not put back: {path}: {cause}")?,
                }
            }
            let loaded = store.review(None)?;
            store.trust_on(&loaded)?;
            for change in loaded.pending.lines() {
                say!("accepted: {change}")?;
            }
        }
        Trust::Off => store.trust_off()?,
        Trust::Forget => drop(store.forget()?),
        Trust::Status | Trust::List => {}
    }
    say!("{root} is {}", store.status(shared.trust())?)?;
    if let Trust::Status = action {
        for path in shared.engine()?.held_settings()? {
            say!("held back: {path}.pari-held")?;
        }
        for change in store.review(shared.trust())?.pending.lines() {
            say!("not accepted: {change}")?;
        }
    }
    Ok(())
}
