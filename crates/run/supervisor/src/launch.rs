//! From a request to a started command: build the spec, start or join the sandbox, open its ways out.

use std::time::Duration;

use pari_grant::{Grant, Grants};
use pari_init::gate::{GATE_FD, GateSocket};
use pari_init::message::Variables;
use pari_project::{Context, Error, variables};
use pari_rules::Rule;
use pari_sandbox::Error::{Moved, Refused};
use pari_sandbox::{
    Command, EmptySandbox, MountPlan, RunOptions, Sandbox, SandboxSpec, SessionName,
    SessionRequest, Spare, Tools, runtime_folder,
};

use crate::egress::{self, Egress, EgressInputs};
use crate::gate_call::GateHandler;
use crate::note::{Report, observed};
use crate::request::SandboxRequest;
use crate::running::RunningCommand;
use crate::spec::{self, proxy};
use crate::state::{Base, LineState};

/// How often a sandbox that did not start is planned afresh.
const RETRIES: usize = 3;

/// How long a git write may go on once pari has been killed. Most end by themselves in this time,
/// and a signal that meets git just as it creates a lock file leaves that file behind.
const GIT_WRITE_TIME: Duration = Duration::from_millis(500);

/// Starts a command. The first one that a line starts is its base. `handler` answers its gates.
pub(crate) fn launch(
    state: &LineState,
    mut request: SandboxRequest,
    mut command: Command,
    handler: Option<GateHandler>,
) -> Result<RunningCommand, Error> {
    let context = &*state.inputs.context;
    state.report.add_grants(&request.grants);
    let Started { sandbox, egress, mut variables } = match &state.confinement {
        Some(confinement) => start_with_retries(state, &mut request, &command, &confinement.tools)?,
        None => Started {
            sandbox: start_unconfined(context, request.session.as_ref(), &state.report)?,
            egress: Egress::default(),
            variables: variables::unsandboxed(context),
        },
    };
    if let Some(pidfd) = sandbox.pidfd() {
        context.monitor.await_sandbox(pidfd);
    }
    if let Some(folder) = &state.previous_folder {
        variables.insert("OLDPWD".into(), folder.into());
    }
    variables::apply(&mut variables, request.changes);
    variables::apply(&mut variables, request.git.variables);
    variables.insert("PWD".into(), command.folder.clone().into());
    let base = Base { variables: variables.clone(), network: egress.network() };
    let is_base = state.base.set(base).is_ok();

    let mut gates = None;
    if let Some(handler) = handler {
        let (socket, inner_end) = GateSocket::new()?;
        command.descriptors.push((GATE_FD, inner_end));
        gates = Some((socket, handler));
    }
    log::debug!("running {} in {}", pari_bash::join(&command.words()), command.folder);
    let writes_git = request.grants.contains(&Grant::GitWrite);
    let options = RunOptions {
        from_outside: is_base,
        errors_on_stdout: request.errors_on_stdout,
        time_to_finish: if writes_git { GIT_WRITE_TIME } else { Duration::ZERO },
    };
    Ok(RunningCommand::new(sandbox.run(command, variables, options)?, egress, gates))
}

/// A sandbox that is up, and has no command yet.
struct Started {
    sandbox: Sandbox,
    egress: Egress,
    variables: Variables,
}

/// A file can vanish between its planning and its mount, as a shell's history does while it is saved.
fn start_with_retries(
    state: &LineState,
    request: &mut SandboxRequest,
    command: &Command,
    tools: &Tools,
) -> Result<Started, Error> {
    let mut retries = 0;
    loop {
        match start(state, request, command, tools) {
            Err(Error::Sandbox(error @ (Moved(_) | Refused(_)))) if retries < RETRIES => {
                log::debug!("planning the sandbox again: {error}");
                retries += 1;
            }
            result => return result,
        }
    }
}

fn start(
    state: &LineState,
    request: &mut SandboxRequest,
    command: &Command,
    tools: &Tools,
) -> Result<Started, Error> {
    let context = &state.inputs.context;
    let reuse = Reuse::prepare(state, request, tools)?;
    let (mut spec, git_variables) = spec::build(&state.inputs, request, command)?;
    log::debug!("sandbox:\n{spec}");
    observed::note_hidden_tracked_files(context, &spec.regions.unseen, &state.report);
    if request.git.sweeps() {
        observed::note_left_out_files(context, &spec.regions, &state.report);
    }
    let mut sandbox = start_or_join(state, &mut spec, request, reuse, tools)?;

    let mut egress = Egress::default();
    let downloads = &state.inputs.downloads;
    if state.inputs.needs_proxy(&spec, request.kind) {
        let network = if spec.has_host_network() { None } else { Some(sandbox.network()?) };
        let inputs = EgressInputs {
            context,
            approvals: &state.approvals,
            report: &state.report,
            downloads,
            common_grants: &state.inputs.common_grants,
            base: state.base.get(),
        };
        let address;
        (egress, address) = Egress::open(inputs, network, request, &spec.grants)?;
        let can_approve = state.approvals.can_approve();
        proxy::add_proxy(&mut spec, &address, &state.tools, request.kind, can_approve);
        proxy::add_manager_settings(&mut spec, &downloads.named, downloads.are_closed());
    }
    git_variables.add_to(&mut spec);
    Ok(Started { sandbox, egress, variables: spec.variables })
}

/// What a plain run has before its plan: the last one's sandbox, or else one that is starting.
struct Reuse {
    spare: Option<Spare>,
    empty: Option<EmptySandbox>,
}

impl Reuse {
    /// `None` for a sandbox that is not to be used again. What a command leaves in a tmpfs must never
    /// meet a grant, or an agent's login.
    fn prepare(
        state: &LineState,
        request: &SandboxRequest,
        tools: &Tools,
    ) -> Result<Option<Self>, Error> {
        let context = &state.inputs.context;
        let is_plain = state.base.get().is_none()
            && request.session.is_none()
            && request.grants.is_empty()
            && context.agent.is_none();
        if !is_plain {
            return Ok(None);
        }
        let (spare, true) = context.monitor.take_spare()? else { return Ok(None) };
        let empty =
            if spare.is_none() { start_empty(context, &request.grants, tools) } else { None };
        Ok(Some(Self { spare, empty }))
    }
}

/// Starts the namespaces that a command with these grants is likely to need, so that Bubblewrap
/// works while pari plans. A failure shows when the command is due.
pub(crate) fn start_empty(
    context: &Context,
    grants: &Grants,
    tools: &Tools,
) -> Option<EmptySandbox> {
    let host_network =
        grants.contains(&Grant::Network) || context.policy.everywhere().contains(&Grant::Network);
    EmptySandbox::start(tools, host_network).ok()
}

/// Brings the spec's mounts up, in a new sandbox, the last plain run's, or a session.
fn start_or_join(
    state: &LineState,
    spec: &mut SandboxSpec,
    request: &SandboxRequest,
    reuse: Option<Reuse>,
    tools: &Tools,
) -> Result<Sandbox, Error> {
    let context = &state.inputs.context;
    let regions = std::mem::take(&mut spec.regions);
    let mut plan = MountPlan::new(regions, &runtime_folder(), spec.has_host_network());
    let Some(name) = &request.session else {
        return Ok(match reuse {
            Some(Reuse { spare, empty }) => Sandbox::reuse_or_start(spare, empty, &plan, tools)?,
            None => Sandbox::start(&plan, tools, state.take_empty_sandbox())?,
        });
    };
    if !spec.has_host_network() {
        plan.own_ports = egress::ports_from_options(context);
    }
    join_session(context, name, Some((&plan, tools)), &state.report)
}

fn start_unconfined(
    context: &Context,
    session: Option<&SessionName>,
    report: &Report,
) -> Result<Sandbox, Error> {
    let project = &context.project;
    let binary = &project.surroundings.binary;
    let Some(name) = session else { return Ok(Sandbox::unconfined(binary)?) };
    project.make_state_dir()?;
    join_session(context, name, None, report)
}

fn join_session(
    context: &Context,
    name: &SessionName,
    sandbox: Option<(&MountPlan, &Tools)>,
    report: &Report,
) -> Result<Sandbox, Error> {
    let binary = &context.project.surroundings.binary;
    let request = SessionRequest { sandbox, binary, options: &session_options(context) };
    let mut notices = Vec::new();
    let joined = context.project.session(name).connect_or_start(request, &mut notices);
    for notice in notices {
        report.tell(notice.to_string());
    }
    Ok(joined?)
}

/// The options that calls have to agree on to share a session.
fn session_options(context: &Context) -> String {
    // One call's path rules must not change the mounts under another call's running commands.
    let shapes_mounts = |rule: &&Rule| {
        use Rule::{AllowRead, AllowWrite, DenyRead, DenyWrite, ReadOnly};
        matches!(rule, AllowRead(_) | AllowWrite(_) | DenyRead(_) | DenyWrite(_) | ReadOnly)
    };
    let rules: Vec<_> = context.options.rules.iter().filter(shapes_mounts).collect();
    format!("{:?}", (context.options.tier, context.options.trust, rules))
}
