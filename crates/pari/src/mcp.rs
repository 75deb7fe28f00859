//! `pari mcp`.

use std::io;

use anyhow::Result;
use pari_engine::{Engine, Project};
use pari_mcp::Workbench;

use crate::args::Shared;
use crate::own_session::OwnSession;
use crate::print;

pub fn mcp(shared: &Shared) -> Result<()> {
    let project = shared.project()?;
    let mut options = shared.options()?;
    let _own = OwnSession::unless_named(&project, &mut options, "mcp")?;
    let surroundings = Shared::surroundings()?;
    // The folder is fixed, but it may become a repository meanwhile.
    let engine = || {
        let root = Some(project.root());
        let now = Project::find(surroundings.clone(), root, shared.session_dir.as_deref())?;
        Engine::new(now.into(), options.clone())
    };

    let first = engine()?;
    print::note(&format!("serving {} in the tier `{}`", project.root(), first.tier()));
    for note in first.warnings().chain(first.trust_hint().map(Into::into)) {
        print::note(&note);
    }
    Ok(pari_mcp::serve(&Workbench::new(engine), io::stdin().lock(), io::stdout())?)
}
