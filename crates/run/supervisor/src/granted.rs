//! Running a granted command in a sandbox of its own, and dealing with what it leaves there.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::Arc;

use pari_git_run::{GhGate, GitGates, GitRun, KeyAction, KeyGates, LfsPull, LineFacts};
use pari_init::Channel;
use pari_init::gate::Answer;
use pari_init::message::{Exit, Observations};
use pari_policy::{PartDecision, RunPlan};
use pari_project::variables::Changes;
use pari_project::{Error, single_decision};
use pari_sandbox::Command;
use rustix::process::Signal;

use crate::caller::Caller;
use crate::gate_call::{GateCall, GateHandler};
use crate::gates::Gates;
use crate::git_lines::GitLines;
use crate::guards;
use crate::launch::launch;
use crate::note::{MAX_NAMED, Report, observed};
use crate::request::{CommandKind, SandboxRequest};
use crate::running::RunningCommand;
use crate::secrets::authorship;
use crate::state::LineState;

/// Daemons that other programs start for their own use, and start again when they are gone.
const DAEMONS: &[&str] =
    &["dirmngr", "git", "gpg-agent", "keyboxd", "pari", "sccache", "scdaemon", "ssh-agent"];

/// The sandbox has a PID namespace of its own, so a later `kill $(cat pid)` would hit whichever
/// process of the session has that number.
const OWN_PIDS: &str = "what a granted command left running has process numbers of its own, so \
                        `kill PID` would miss it; `kill $(lsof -ti :PORT)` or `pkill -f` \
                        with that command's words ends it";

/// The plan of a part whose decision has been settled. A refused part never gets this far.
pub(crate) fn approved_plan(part: &PartDecision) -> Result<&RunPlan, Error> {
    part.plan().ok_or(Error::Forged("a refused command cannot run"))
}

/// Runs an approved part with its grants, under guard. `changes` are what the line did to its
/// environment. `gates` are the line's, if the part stands on it. A checkout may leave a download to
/// be made.
pub(crate) fn run_part(
    state: &Arc<LineState>,
    gates: Option<&Arc<Gates>>,
    part: &RunPlan,
    changes: Changes,
    mut command: Command,
    gate: &Channel,
) -> Result<(Exit, Option<LfsPull>), Error> {
    let inputs = &state.inputs;
    let line = LineFacts {
        context: &inputs.context,
        common_grants: &inputs.common_grants,
        base_network: state.base_network().map(Arc::as_ref),
    };
    let mut request = SandboxRequest::for_part(part, changes);
    let mut git = GitRun::plan(line, part, &request.changes, &mut request.grants, &mut command)?;
    git.prepare(&mut request.grants)?;
    request.git = std::mem::take(&mut git.setup);
    request.git.compares = inputs.needs_tracked_files(part);

    if let Some(confinement) = &state.confinement
        && let Some(top) = part.git.as_ref().and_then(|target| target.creates.as_ref())
        && !request.git.repositories.is_empty()
    {
        confinement.new_repositories.guard(top);
    }
    let pushes = part.git.as_ref().is_some_and(|git| git.call.pushes);
    let guard = guards::begin(state, &request.grants, git.watch.take(), pushes)?;
    let mut handler = git.gates.take().map(|gates| git_gate_handler(state.clone(), gates));
    if let Some(gates) = gates
        && !git.lines.is_empty()
    {
        let lines = GitLines::start(gates.clone(), std::mem::take(&mut git.lines), gate)?;
        handler = Some(lines.into_handler(handler));
    }
    let outcome = run_in_own_sandbox(state, request, command, handler, gate)
        .and_then(|exit| git.finish(exit));
    for notice in outcome.iter().flat_map(|outcome| &outcome.notices) {
        state.report.tell(notice.clone());
    }
    if let Some(folder) = outcome.as_ref().ok().and_then(|outcome| outcome.removed.as_ref()) {
        observed::note_removed_folder(&state.inputs.context, folder, &state.report);
    }
    if !guards::finish(state, guard, |question| state.approvals.ask_person(question)) {
        return Ok((Exit::REFUSED, None));
    }
    outcome.map(|outcome| (outcome.exit, outcome.pull))
}

fn git_gate_handler(state: Arc<LineState>, gates: GitGates) -> GateHandler {
    Arc::new(move |call| match &gates {
        GitGates::Keys(keys) => run_key_program(&state, keys, call),
        GitGates::Gh(gh) => run_git_for_gh(&state, gh, call),
    })
}

/// Answers the gate in place of git's ssh or its signing program.
fn run_key_program(
    state: &LineState,
    gates: &KeyGates,
    call: GateCall<'_>,
) -> Result<Answer, Error> {
    let words = call.command.words();
    let program =
        match gates.answer(&state.inputs.context, call.subject, &words, &call.variables)? {
            KeyAction::RunInPlace(argv) => return Ok(Answer::RunInPlace(argv)),
            KeyAction::Run(program) => *program,
        };
    let command = program.command(call.command.descriptors);
    let request = SandboxRequest {
        grants: program.grants,
        kind: CommandKind::KeyProgram,
        git: program.setup,
        ..SandboxRequest::default()
    };
    let exit = run_in_own_sandbox(state, request, command, None, call.channel)?;
    if let Some(advice) = (program.advice)(exit) {
        state.report.tell(advice.to_owned());
    }
    Ok(Answer::Ended(exit))
}

/// Answers the gate in place of gh's git.
fn run_git_for_gh(
    state: &Arc<LineState>,
    gh: &GhGate,
    mut call: GateCall<'_>,
) -> Result<Answer, Error> {
    let git = gh.judge(&state.inputs.context, call.subject, &mut call.command)?;
    state.approvals.settle(&git.label, &single_decision(git.clone()))?;
    Ok(
        match run_part(
            state,
            None,
            approved_plan(&git)?,
            gh.changes.clone(),
            call.command,
            call.channel,
        )? {
            (_, Some(LfsPull(line))) => {
                Answer::RunInPlace(["sh", "-c", &line].map(Into::into).into())
            }
            (exit, None) => Answer::Ended(exit),
        },
    )
}

/// Runs a command for `gate`, and waits until it has ended.
fn run_in_own_sandbox(
    state: &LineState,
    request: SandboxRequest,
    command: Command,
    handler: Option<GateHandler>,
    gate: &Channel,
) -> Result<Exit, Error> {
    let may_linger = request.may_linger();
    let is_checkout = pari_git_run::is_checking_out(&command.words());
    let mut running = launch(state, request, command, handler)?;
    if let Some(base) = state.base_network() {
        running.share_servers(&state.inputs.context, base, gate)?;
    }
    let (exit, mut seen) = match running.wait(Some(gate), None) {
        Ok(ended) => ended,
        Err(error) => {
            running.close();
            return Err(error);
        }
    };
    let base = state.base_network().map(Arc::as_ref);
    observed::note_missed_servers(&mut seen, base, running.has_host_network(), &state.report);

    if !seen.left_processes {
        state.exiting.reap_previous(Some(running.release()));
    } else if may_linger {
        record(state, &std::mem::take(&mut seen), is_checkout);
        let in_session = state.inputs.context.options.session.is_some();
        if in_session {
            state.report.tell(OWN_PIDS.to_owned());
        }
        if gate.send(&Answer::Lingers(exit), &[]).is_ok() {
            // This returns when those processes have gone, or the gate has.
            let caller: &dyn Caller = if in_session { gate } else { &EndsOnSignal(gate) };
            let _ = running.wait(Some(caller), None);
        }
        kill_leftovers(running, "`--session NAME` keeps such processes", &state.report);
    } else {
        let advice = "to keep a process, start it on the line itself with `&`, in a session";
        kill_leftovers(running, advice, &state.report);
    }
    record(state, &seen, is_checkout);
    Ok(exit)
}

/// Acts on what a granted command did, and was kept from.
fn record(state: &LineState, seen: &Observations, is_checkout: bool) {
    match state.checkpoint.touched() {
        Ok(touched) => inspect_touched(state, &touched),
        Err(error) => state.report.tell(error.to_string()),
    }
    observed::note_blocked(&state.inputs.context, seen, is_checkout, &state.report);
}

/// Acts on the repositories and `.env` files that have appeared or changed since the line began.
pub(crate) fn inspect_touched(state: &LineState, touched: &[PathBuf]) {
    let Some(confinement) = &state.confinement else { return };
    let project = &state.inputs.context.project;
    let own = authorship::written_by(&state.inputs.text, project.root(), touched);
    state.inputs.scan.credit(own, &project.state_dir);
    confinement.new_repositories.inspect(touched);
}

/// A gate whose first signal ends the wait. Outside a session that signal is the end of the line, and
/// the note has to name what is still running then.
struct EndsOnSignal<'a>(&'a Channel);

impl AsFd for EndsOnSignal<'_> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Caller for EndsOnSignal<'_> {
    fn signal(&self) -> Option<Signal> {
        None
    }
}

fn kill_leftovers(running: RunningCommand, advice: &str, report: &Report) {
    let killed = running.finish();
    let worth_naming = killed.iter().filter(|name| !DAEMONS.contains(&name.as_str()));
    let names: Vec<_> = worth_naming.take(MAX_NAMED).map(|name| format!("{name:?}")).collect();
    if !names.is_empty() {
        let names = names.join(", ");
        report.tell(format!("ended {names}, which a granted command left running; {advice}"));
    }
}
