//! The guards that check, when a command has ended, whether it planted something for the host to run.

use std::path::Path;

use pari_grant::{Grant, Grants};
use pari_guard::{Allowed, Guard, Watch};
use pari_paths::ProjectScan;
use pari_project::{Context, Error, Project};

use crate::note::Report;
use crate::sentry::{Sentry, Starter};

/// Finishes the guards of earlier calls that were killed.
pub(crate) fn recover(project: &Project, report: &Report) {
    for found in pari_guard::recover(&project.state_dir, &|| Sentry::of(project).is_quiet()) {
        report.tell(found.to_string());
    }
}

/// Begins the guards for a command with these grants. `git` is the watch for the repositories that
/// it names.
pub(crate) fn begin(
    context: &Context,
    scan: &ProjectScan,
    grants: &Grants,
    git: Option<Watch>,
) -> Result<Vec<Guard>, Error> {
    let project = &context.project;
    let writes_git = grants.contains(&Grant::GitWrite);
    let mut guards = Vec::new();
    if writes_git {
        let watch = git.unwrap_or_else(|| pari_git_run::watch_all_repositories(context, scan));
        guards.push(begin_one(project, watch)?);
    }
    let allowed = if grants.contains(&Grant::Settings) {
        Allowed::Anything
    } else if writes_git {
        Allowed::GitUpdates
    } else {
        Allowed::Nothing
    };
    let repository = project.repository.clone();
    guards.push(begin_one(
        project,
        Watch::Settings { project: project.root().into(), repository, allowed },
    )?);
    Ok(guards)
}

/// Begins the guard for a line in a session, which has no grant and can leave processes.
pub(crate) fn begin_in_session(
    project: &Project,
    binary: &Path,
) -> Result<(Guard, Option<Starter>), Error> {
    let repository = project.repository.clone();
    let guard = begin_one(project, Watch::Session { project: project.root().into(), repository })?;
    let starter = Sentry::of(project)
        .post(binary)
        .map_err(|error| Error::Folder(project.state_dir.clone(), error))?;
    Ok((guard, starter))
}

fn begin_one(project: &Project, watch: Watch) -> Result<Guard, Error> {
    Guard::begin(&project.state_dir, watch)
        .map_err(|error| Error::Folder(project.state_dir.clone(), error))
}

/// Sets aside what was planted, and reports it.
pub(crate) fn finish(guards: Vec<Guard>, report: &Report) {
    for guard in guards {
        report.set_aside(guard.finish());
    }
}
