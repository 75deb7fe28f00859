//! Giving a sandbox its home.

use std::path::Path;

use pari_git::Config;
use pari_grant::Grant;
use pari_home::{Request, Role};
use pari_project::{Context, Error};
use pari_sandbox::{Command, SandboxSpec};

use crate::request::{CommandKind, SandboxRequest};

/// Takes the user's files out of the spec, and puts in the home that the command is to have.
pub(super) fn add_home(
    spec: &mut SandboxSpec,
    context: &Context,
    line: &str,
    git_config: &Config,
    request: &SandboxRequest,
    command: &Command,
) -> Result<(), Error> {
    let role = role(request, command);
    // The rest of the line says nothing about which tools a known program uses.
    let program = command.program.as_deref().and_then(|path| path.file_name()?.to_str());
    let request = Request {
        role,
        line: program.filter(|_| matches!(role, Role::Known | Role::Isolated)).unwrap_or(line),
        start: &command.folder,
        is_session: request.session.is_some(),
        writes_git: spec.grants.contains(&Grant::GitWrite),
        git_config,
        limits: context.policy.limits(),
    };
    let added = context.private_home().add_mounts(&request, &mut spec.regions, &mut spec.variables);
    added.map_err(|error| Error::Folder(context.project.state_dir.join("home"), error))
}

/// How far the command may rely on what other commands have left.
fn role(request: &SandboxRequest, command: &Command) -> Role {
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
        _ if holds_key => Role::Isolated,
        _ if runs_hooks => Role::Git,
        _ => Role::Known,
    }
}
