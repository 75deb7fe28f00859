//! Giving tools private caches in place of those in the home.

use std::path::Path;

use pari_caches::{Caches, Role};
use pari_grant::Grant;
use pari_project::{Context, Error};
use pari_sandbox::{Command, SandboxSpec, runtime_folder};

use crate::request::{CommandKind, SandboxRequest};

/// Mounts the project's caches, and points the tools' variables at them.
pub(super) fn add_private_caches(
    spec: &mut SandboxSpec,
    context: &Context,
    line: &str,
    request: &SandboxRequest,
    command: &Command,
) -> Result<(), Error> {
    let runtime = runtime_folder();
    let folder = context.project.state_dir.join("cache");
    let role = role(request, command, &runtime);
    let caches =
        Caches { paths: &context.paths, folder: &folder, line, start: &command.folder, role };
    caches
        .furnish(&mut spec.regions, &mut spec.variables)
        .map_err(|error| Error::Folder(folder, error))?;

    let netrc = context.paths.follow(context.project.roots.home.join(".netrc").as_ref()).real;
    if spec.regions.is_hidden(&netrc) {
        // Some tools give up on a file that exists and cannot be opened.
        spec.set_default("NETRC", "/dev/null");
    }
    Ok(())
}

/// How far the command may rely on the project's caches. `scratch` is its own, and empty.
fn role<'a>(request: &SandboxRequest, command: &Command, scratch: &'a Path) -> Role<'a> {
    let name = command.program.as_deref().and_then(Path::file_name);
    let runs_hooks = name.is_some_and(|name| name == "git");
    let runs_git = runs_hooks || name.is_some_and(|name| name == "gh");
    let holds_key = request.grants.iter().any(|grant| match grant {
        Grant::Read(_) | Grant::Env(_) | Grant::Socket(_) => true,
        // git writes work trees and local remotes.
        Grant::Write(_) => !runs_git,
        _ => false,
    });
    match request.kind {
        CommandKind::LimitedInstall => Role::Install { is_online: false },
        CommandKind::ProjectCode if request.grants.contains(&Grant::PackageNetwork) => {
            Role::Install { is_online: true }
        }
        CommandKind::ProjectCode => Role::Project,
        _ if holds_key => Role::Keyholder(scratch),
        _ if runs_hooks => Role::Project,
        _ => Role::Known,
    }
}
