//! `pari mcp`.

use std::io;

use anyhow::{Result, anyhow};
use pari_engine::{Engine, Options, Project, SessionName, Token};
use pari_mcp::Workbench;

use crate::args::Shared;
use crate::print;

pub fn mcp(shared: &Shared) -> Result<()> {
    let (project, options) = (shared.project()?, shared.options()?);
    let own: SessionName =
        format!("mcp-{}", Token::random()?).parse().map_err(|why| anyhow!("{why}"))?;
    let options = Options { session: options.session.or(Some(own.clone())), ..options };
    let surroundings = Shared::surroundings()?;
    // The folder is fixed, but it may become a repository meanwhile.
    let engine = || {
        let root = Some(project.root());
        let now = Project::find(surroundings.clone(), root, shared.session_dir.as_deref())?;
        Engine::new(now.into(), options.clone())
    };

    let first = engine()?;
    print::note(&format!("serving {} in the tier `{}`", project.root(), first.tier()));
    first.warnings().chain(first.trust_hint().map(Into::into)).for_each(|it| print::note(&it));
    let served = pari_mcp::serve(&Workbench::new(engine), io::stdin().lock(), io::stdout());
    project.stop_session(&own)?;
    Ok(served?)
}
