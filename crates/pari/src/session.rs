//! `pari session` and `pari clean`.

use anyhow::Result;
use clap::Subcommand;
use pari_engine::SessionName;

use crate::args::Shared;
use crate::print::say;

#[derive(Subcommand)]
pub enum Session {
    /// Show the sessions that are up.
    List,
    /// End a session with all its processes.
    Stop {
        /// The session.
        name: SessionName,
    },
}

pub fn session(shared: &Shared, action: Session) -> Result<()> {
    let project = shared.project()?;
    match action {
        Session::List => {
            for (name, busy) in project.sessions() {
                say!("{name}  {}", if busy { "busy" } else { "idle" })?;
            }
        }
        Session::Stop { name } if project.stop_session(&name)? => {
            say!("session {name} was stopped")?
        }
        Session::Stop { name } => say!("session {name} is not running in {}", project.root())?,
    }
    Ok(())
}

pub fn clean(shared: &Shared) -> Result<()> {
    let project = shared.project()?;
    project.clean()?;
    Ok(say!("the private /tmp and caches of {} are empty", project.root())?)
}
