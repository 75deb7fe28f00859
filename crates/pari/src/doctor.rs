//! `pari doctor`.

use anyhow::Result;
use pari_engine::{Engine, Error, Exit, Finding, Health};

use crate::args::Shared;
use crate::print::{self, Page};

/// Prints a line or a few for each check. Exits 1 if pari cannot work as things are.
pub fn doctor(shared: &Shared) -> Result<Exit> {
    let surroundings = Shared::surroundings()?;
    let engine = shared.project().and_then(|project| Ok(Engine::new(project, shared.options()?)?));
    let mut findings = pari_engine::examine(&surroundings, engine.as_ref().ok());
    findings.extend(project(&engine));
    if let Ok(engine) = &engine {
        findings.push(Finding::new(Health::Good, "registries", engine.registries().join("\n")));
    }
    let whole = engine.as_ref().ok().map(|engine| &**engine.project());
    let here = whole.and_then(|whole| shared.project_here(whole));
    let projects: Vec<_> = whole.into_iter().chain(&here).collect();
    findings.extend(pari_agents::examine(&surroundings, &projects));

    let mut page = Page::new();
    for Finding { health, subject, detail } in &findings {
        match health {
            Health::Good => page.styled(print::GOOD, "ok  "),
            Health::Limited => page.styled(print::DOUBTFUL, "note"),
            Health::Broken => page.styled(print::BAD, "FAIL"),
        };
        page.plain(&format!("  {subject:11} {}\n", detail.replace('\n', &format!("\n{:18}", ""))));
    }
    page.print()?;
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
