//! Showing git's settings files without the credentials in them.

use camino::Utf8Path;
use pari_git::Config;
use pari_grant::Place;
use pari_project::Context;
use pari_sandbox::SandboxSpec;

/// Mounts a redacted copy over each settings file that holds a credential.
pub(super) fn add_redacted_files(spec: &mut SandboxSpec, context: &Context, git_config: &Config) {
    let project = &context.project;
    let files = pari_credentials::redacted_git_files(
        git_config,
        &project.surroundings.variables,
        project.repository.as_ref(),
        &|path| spec.hides(path.as_ref()),
    );
    for file in files {
        let path = file.path.as_std_path();
        let is_denied = context.policy.limits().unreadable.iter().any(|it| it.covers(&file.path));
        let is_in_private_tmp = context.paths.on_host(path) != path;
        if is_denied
            || is_in_private_tmp
            || is_tracked(context, &file.path)
            || context.is_named_by(&spec.grants, path)
        {
            continue;
        }
        spec.regions.stand_in(file.path.into(), file.content);
    }
}

/// Whether the project tracks a file, as a repository of dotfiles does. git would commit its copy.
fn is_tracked(context: &Context, path: &Utf8Path) -> bool {
    let Some(repository) = &context.project.repository else { return false };
    path.starts_with(context.project.root())
        && matches!(context.paths.place(path.as_ref()), Place::Project | Place::Settings)
        && pari_git::tracked(repository, path, &context.paths.view()).is_some()
}
