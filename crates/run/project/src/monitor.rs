//! What a call tells its project's monitor.

use std::io;
use std::path::Path;
use std::sync::Arc;

use pari_git::{Config, host_view};
use pari_grant::Limits;
use pari_monitor::{Bounds, Launch, Monitor, Settings};
use pari_paths::{Paths, ProjectScan};
use pari_store::UndoSettings;

use crate::project::Project;

pub(crate) fn monitor(
    project: &Arc<Project>,
    paths: &Paths,
    limits: &Limits,
    undo: UndoSettings,
) -> Monitor {
    let roots: Vec<_> = paths.project_roots().map(ToOwned::to_owned).collect();
    let mut excluded = project.roots.state.clone();
    excluded.retain(|state| roots.iter().any(|root| state.starts_with(root)));
    let patterns = limits.unreadable.iter().chain(&limits.unwritable);
    let patterns =
        patterns.filter(|it| ProjectScan::looks_for(project.root(), it)).cloned().collect();
    let bounds = Some(Bounds { age: undo.age, bytes: undo.bytes }).filter(|_| undo.enabled);

    let launch = Launch {
        binary: project.surroundings.binary.clone(),
        state: project.state_dir.clone(),
        project: project.root().into(),
        prepare: Box::new({
            let project = project.clone();
            move || project.make_state_dir().map_err(io::Error::other)
        }),
        git_converts: Box::new({
            let project = project.clone();
            move || git_converts(&project)
        }),
    };
    Monitor::new(launch, Settings { roots, excluded, bounds, patterns })
}

/// Whether the user's own settings can make a checked-out file differ from its blob.
fn git_converts(project: &Project) -> bool {
    let home = &project.roots.home;
    let variables = &project.surroundings.variables;
    let config = Config::load(home, variables, project.repository.as_ref(), &host_view);
    let usual = pari_git::config_home(home, variables).join("git/attributes");
    config.get("core.autocrlf").is_some_and(|value| !value.eq_ignore_ascii_case("false"))
        || config.get_path("core.attributesFile").unwrap_or(usual).exists()
        || Path::new("/etc/gitattributes").exists()
}
