//! `pari doctor`.

use anyhow::Result;
use pari_engine::{Engine, Error, Exit, Finding, Health};

use crate::args::Shared;
use crate::print::say;

/// Prints a line or a few for each check. Exits 1 if pari cannot work as things are.
pub fn doctor(shared: &Shared) -> Result<Exit> {
    let surroundings = Shared::surroundings()?;
    let engine = shared.project().and_then(|project| Ok(Engine::new(project, shared.options()?)?));
    let mut findings = pari_engine::examine(&surroundings, engine.as_ref().ok());
    findings.extend(project(&engine));
    let here = engine.as_ref().ok().map(|engine| &**engine.project());
    findings.extend(pari_agents::examine(&surroundings, here));

    for Finding { health, subject, detail } in &findings {
        let mark = match health {
            Health::Good => "ok",
            Health::Limited => "note",
            Health::Broken => "FAIL",
        };
        say!("{mark:4}  {subject:11} {}", detail.replace('\n', &format!("\n{:18}", "")))?;
    }
    Ok(Exit::Code(findings.iter().any(|found| found.health == Health::Broken).into()))
}

fn project(engine: &Result<Engine>) -> Vec<Finding> {
    let found = |health, detail| Finding::new(health, "project", detail);
    match engine {
        Ok(engine) => {
            let summary = format!("{}, in the tier `{}`", engine.project().root(), engine.tier());
            let warnings = engine.warnings().map(|warning| found(Health::Limited, warning));
            [found(Health::Good, summary)].into_iter().chain(warnings).collect()
        }
        // The machine can be checked from anywhere.
        Err(error) if matches!(error.downcast_ref(), Some(Error::NotAProject(..))) => Vec::new(),
        Err(error) => vec![found(Health::Broken, format!("{error:#}"))],
    }
}
