//! `pari session` and `pari clean`.

use anyhow::Result;
use clap::Subcommand;
use pari_engine::{SessionName, clean_all, readable_size};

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
    let here = shared.project_here(&project);
    let projects = [Some(&*project), here.as_ref()].into_iter().flatten();
    match action {
        Session::List => {
            for owner in projects {
                let is_inner = owner.root() != project.root();
                let place = if is_inner { format!("  in {}", owner.root()) } else { String::new() };
                for (name, busy) in owner.sessions() {
                    say!("{name}  {}{place}", if busy { "busy" } else { "idle" })?;
                }
            }
        }
        Session::Stop { name } => {
            for owner in projects {
                if owner.stop_session(&name)? {
                    return Ok(say!("session {name} was stopped")?);
                }
            }
            say!("session {name} is not running in {}", project.root())?
        }
    }
    Ok(())
}

pub fn clean(shared: &Shared, all: bool) -> Result<()> {
    if all {
        let freed = readable_size(clean_all(&Shared::surroundings()?.pari_home()?)?);
        return Ok(say!("the private home and /tmp of every project are empty; {freed} freed")?);
    }
    let project = shared.project()?;
    project.clean()?;
    Ok(say!("the private home and /tmp of {} are empty", project.root())?)
}
