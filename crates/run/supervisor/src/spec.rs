//! Building a command's `SandboxSpec`. Each feature fills in its share, in the order below.

mod home;
pub(crate) mod proxy;
mod redacted;
#[cfg(test)]
mod tests;
pub(crate) mod trust;

use std::sync::{Arc, OnceLock};

use pari_git_run::GitVariables;
use pari_grant::{Grant, Grants, Tier};
use pari_paths::{NotablePath, Opening, ProjectScan};
use pari_policy::RunPlan;
use pari_project::{Context, Error, variables};
use pari_sandbox::{Command, NetworkMode, SandboxSpec, fit_to_host};

use crate::registries::Downloads;
use crate::request::{CommandKind, SandboxRequest};
use crate::secrets::LineSecrets;

/// What the specs of all of a line's sandboxes are built from.
pub(crate) struct SpecInputs {
    pub(crate) context: Arc<Context>,
    /// The project as it was when the line began. It is empty under the tier `full`.
    pub(crate) scan: Arc<ProjectScan>,
    /// The line.
    pub(crate) text: String,
    /// The grants that every command has.
    pub(crate) common_grants: Grants,
    /// The registries that every command may download from.
    pub(crate) downloads: Arc<Downloads>,
    pub(crate) secrets: Arc<LineSecrets>,
    /// Whether the base sandbox hides a file that git tracks. It takes a read of git's index.
    hides_tracked: OnceLock<bool>,
}

impl SpecInputs {
    pub(crate) fn gather(
        context: Arc<Context>,
        text: String,
        notable_paths: Vec<NotablePath>,
    ) -> Self {
        let mut scan = ProjectScan::default();
        if context.policy.tier() != Tier::Full {
            scan = ProjectScan::new(&context.paths, notable_paths, &context.project.state_dir);
        }
        let common_grants = context.policy.everywhere_checked(&*context);
        let scan = Arc::new(scan);
        Self {
            secrets: Arc::new(LineSecrets::new(context.clone(), scan.clone())),
            downloads: Arc::new(Downloads::new(context.clone())),
            context,
            scan,
            text,
            common_grants,
            hides_tracked: OnceLock::new(),
        }
    }

    /// Whether a part is a git that has to see tracked files that the base sandbox hides.
    pub(crate) fn needs_tracked_files(&self, part: &RunPlan) -> bool {
        let Context { paths, policy, .. } = &*self.context;
        if policy.tier() == Tier::Full || !pari_git_run::compares_work_tree(part) {
            return false;
        }
        *self
            .hides_tracked
            .get_or_init(|| matches!(paths.hides_tracked(&self.scan, policy.limits()), Ok(true)))
    }

    /// Whether a sandbox gets the proxy. One on the host's network does if it has a credential to add.
    pub(crate) fn needs_proxy(&self, spec: &SandboxSpec, kind: CommandKind) -> bool {
        !spec.has_host_network()
            || self.downloads.need_proxy_on_host(kind)
            || (kind != CommandKind::KeyProgram && self.secrets.lends_any(&spec.grants))
    }

    /// Whether a part cannot run in the base sandbox.
    pub(crate) fn needs_own_sandbox(&self, part: &RunPlan) -> bool {
        !part.grants.is_empty()
            || part.confined
            || pari_git_run::needs_line_gates(part)
            || self.needs_tracked_files(part)
    }
}

/// Builds all of a spec but the variables that name the proxy, whose port is not known yet.
pub(crate) fn build(
    inputs: &SpecInputs,
    request: &SandboxRequest,
    command: &Command,
) -> Result<(SandboxSpec, GitVariables), Error> {
    let context = &*inputs.context;
    let project = &context.project;
    let git_config = context.git_config(project.repository.as_ref());

    let mut spec = from_grants(inputs, request)?;
    let known_program = command.program.as_deref().filter(|_| request.kind.is_known());
    inputs.secrets.add_to(&mut spec, known_program)?;
    redacted::add_redacted_files(&mut spec, context, &git_config);
    let git = pari_git_run::add_to_spec(
        &mut spec,
        context,
        &inputs.scan,
        git_config.clone(),
        &request.git,
    )?;
    if let Some(agent) = &context.agent {
        agent.add_to_spec(&context.paths, &mut spec);
    }
    home::add_home(&mut spec, context, &inputs.text, &git_config, request, command)?;
    if request.kind.is_known() {
        variables::prefer_host_programs(context, &mut spec.variables);
    }
    let host_network = spec.has_host_network();
    if inputs.needs_proxy(&spec, request.kind) {
        let upstream = request.git.upstream.as_ref();
        trust::add_trust(&mut spec, project, &inputs.downloads.named, upstream);
    }
    if request.session.is_some() {
        pari_sandbox::add_inspectors(&mut spec.regions, &project.surroundings.binary);
    }
    fit_to_host(&mut spec.regions, &spec.variables, host_network);
    Ok((spec, git))
}

/// The mounts, the environment and the network that the grants and the rules' limits call for.
fn from_grants(inputs: &SpecInputs, request: &SandboxRequest) -> Result<SandboxSpec, Error> {
    let context = &*inputs.context;
    let limits = context.policy.limits();
    let mut grants = inputs.common_grants.clone();
    if request.kind == CommandKind::LimitedInstall {
        grants.retain(|grant| !matches!(grant, Grant::Network | Grant::Net(_)));
    }
    grants.extend(request.grants.iter().cloned());

    // Only the proxy can hold a command to `deny net`, or add a token.
    let has_denied_hosts = !limits.hosts.is_empty() && request.kind != CommandKind::KeyProgram;
    let needs_proxy = has_denied_hosts || !request.git.credentials.is_empty();
    let network = if grants.contains(&Grant::Network) && !needs_proxy {
        NetworkMode::Host
    } else {
        NetworkMode::Proxy
    };

    let opening = Opening {
        grants: &grants,
        limits,
        repositories: &request.git.repositories,
        is_for_git: request.git.compares,
    };
    let regions = context.paths.regions(&inputs.scan, opening)?;
    let variables = variables::sandboxed(context, &grants);
    Ok(SandboxSpec { grants, regions, variables, network })
}
