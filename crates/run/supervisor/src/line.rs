//! Running an approved line in its base sandbox.

mod command;

use std::os::fd::OwnedFd;
use std::sync::{Arc, OnceLock};

use camino::Utf8PathBuf;
use pari_git_run::NewRepositories;
use pari_grant::Tier;
use pari_history::Checkpoint;
use pari_init::message::Exit;
use pari_parts::Line;
use pari_policy::{Decision, PartDecision};
use pari_project::{Asker, Context, Error};
use pari_sandbox::{SessionName, Tools};
use pari_store::Changed;

use crate::approvals::Approvals;
use crate::caller::Caller;
use crate::gates::Gates;
use crate::granted::inspect_touched;
use crate::guards;
use crate::last_folder::FolderTrace;
use crate::launch::{launch, start_empty};
use crate::note::{PrivateWrites, Report, Summary, observed};
use crate::prompt::PromptSender;
use crate::request::SandboxRequest;
use crate::running::RunningCommand;
use crate::spec::SpecInputs;
use crate::state::{Confinement, ExitingSandbox, LineState};

/// The lowest limit on open files that leaves room for the descriptors from `GATE_FD` on.
const LEAST_OPEN_FILES: u64 = 256;

/// A line whose every question has been answered.
pub struct ApprovedLine {
    /// The rules that it was judged by.
    pub context: Arc<Context>,
    /// The line as it was given.
    pub text: String,
    /// The folder that it starts in.
    pub folder: Utf8PathBuf,
    /// Its parts.
    pub line: Line,
    /// The decision on each of them.
    pub decision: Decision,
    /// Where `cd -` leads.
    pub previous_folder: Option<Utf8PathBuf>,
    /// Whether to find out the folder that it ends in.
    pub traces_folder: bool,
}

impl ApprovedLine {
    /// The session that it runs in. A line whose shell itself holds a grant runs in none, since that
    /// grant must not be left to later lines.
    pub fn session(&self) -> Option<&SessionName> {
        if self.decision.line_grants.is_empty() {
            self.context.options.session.as_ref()
        } else {
            None
        }
    }

    /// Test runners and package managers report failures on stdout. What `cat` or `git log` prints
    /// is only data, unless the line sends stderr there, so their stdout is handed over unread.
    fn may_print_errors_on_stdout(&self) -> bool {
        let mut plans =
            self.decision.parts.iter().take(self.line.parts.len()).map(PartDecision::plan);
        plans.any(|plan| plan.is_none_or(|plan| !plan.known))
            || self.text.contains("2>&1")
            || self.text.contains("|&")
    }
}

/// How a line ended.
#[must_use]
pub struct Finished {
    /// The exit status of its shell.
    pub exit: Exit,
    /// What was blocked or set aside, with the way forward. It is empty if nothing was.
    pub notes: Vec<String>,
    /// In a named session, what may still be running.
    pub leftovers: Option<Leftovers>,
    /// If it was traced, the folder that the line says it ended in. `None` means that the next line
    /// starts where this one did. It is only a place to start, and gives no access.
    pub folder: Option<Utf8PathBuf>,
}

/// The background processes of a line. They keep running if this is dropped, but lose their
/// granted commands and the proxy.
pub struct Leftovers(RunningCommand);

impl Leftovers {
    /// Serves them until the last one has ended. Nobody is asked anything.
    pub fn serve(mut self) {
        while self.0.wait(None, None).is_ok() {}
        self.0.close();
    }
}

/// Runs a line with these as its stdin, stdout and stderr.
///
/// `record` is called once the line has ended, while its sandbox is still being torn down, so that
/// the two overlap. If it fails, its error becomes a note.
pub fn run(
    approved: ApprovedLine,
    checkpoint: Checkpoint,
    streams: [OwnedFd; 3],
    caller: &dyn Caller,
    asker: &mut dyn Asker,
    record: impl FnOnce(Summary, Option<Changed>) -> Result<(), Error>,
) -> Result<Finished, Error> {
    let context = &approved.context;
    let project = &context.project;
    pari_os::allow_open_files(LEAST_OPEN_FILES).map_err(pari_sandbox::Error::Io)?;
    let (prompt_sender, prompt_receiver) = caller.prompt_channel()?;
    let prompt = if asker.is_present() { Some(prompt_sender) } else { None };
    let state = Arc::new(begin(&approved, checkpoint, prompt)?);
    let report = &state.report;

    let gates = Gates::new(state.clone());
    let gated = gates.insert(&approved.text, &approved.line, &approved.decision);
    let trace = if approved.traces_folder {
        FolderTrace::begin(&approved.text, &approved.line)?
    } else {
        None
    };
    let command = command::base_command(&approved, gated.as_deref(), trace.as_ref(), streams)?;
    let handler = if gated.is_some() { Some(gates.into_handler()) } else { None };
    let in_session = approved.session().is_some();
    let mut grants = approved.decision.line_grants.clone();
    let _new_folders = pari_git_run::NewFolders::prepare(&approved.decision, &mut grants);
    let request = SandboxRequest {
        grants,
        errors_on_stdout: approved.may_print_errors_on_stdout(),
        session: approved.session().cloned(),
        ..SandboxRequest::default()
    };

    let guard = guards::begin(&state, &request.grants, None, false)?;
    let private_writes = PrivateWrites::begin(context, &approved.line);
    let mut running = launch(&state, request, command, handler)?;
    let questions = if asker.is_present() {
        Some((&prompt_receiver, &mut *asker as &mut dyn Asker))
    } else {
        None
    };
    let ended = running.wait(Some(caller), questions);
    drop(prompt_receiver);
    drop(state.take_empty_sandbox());

    let mut leftovers = None;
    let mut exiting = None;
    let mut spare = None;
    match &ended {
        Ok((_, seen)) if !seen.left_processes => {
            spare = running.take_spare();
            exiting = Some(running.release());
        }
        Ok(_) if in_session => leftovers = Some(Leftovers(running)),
        _ => running.close(),
    }
    // Nobody knows what a line that was cut short has left running.
    let left_nothing = matches!(&ended, Ok((Exit::Code(_), seen)) if !seen.left_processes);
    let is_saved = state.inputs.secrets.save_edits(report);
    let stands = guards::finish(&state, guard, |question| asker.ask(&question));
    let changed = end_checkpoint(&state, in_session && !left_nothing);
    if let Some(spare) = spare {
        context.monitor.keep_spare(spare);
    }
    let (exit, seen) = ended?;
    let exit = if is_saved && stands { exit } else { Exit::REFUSED };
    if state.confinement.is_some() {
        observed::note_blocked(context, &seen, false, report);
        private_writes.note(context, report);
    }

    let summary = report.summary(exit);
    state.inputs.secrets.add_notes(&approved.text, &state.inputs.common_grants, &summary, report);
    if let Err(error) = record(summary, changed) {
        report.tell(error.to_string());
    }
    state.exiting.reap_previous(None);
    let folder = trace.and_then(|trace| trace.end(context));
    let notes = report.take_notes(project);
    drop(exiting);
    Ok(Finished { exit, notes, leftovers, folder })
}

/// Checks the repositories that the line has made, and then closes its record of changes.
fn end_checkpoint(state: &LineState, leaves_processes: bool) -> Option<Changed> {
    let finish_guards = || {
        for result in state.confinement.iter().flat_map(|it| it.new_repositories.finish()) {
            state.report.set_aside(result);
        }
    };
    // A folder with a `HEAD` from an earlier line can become a repository, although this line
    // touches no notable path.
    inspect_touched(state, &[]);
    let ended = state.checkpoint.end(leaves_processes, |touched| {
        inspect_touched(state, touched);
        finish_guards();
    });
    finish_guards();
    match ended {
        Ok(ended) => {
            for note in ended.notes {
                state.report.tell(note);
            }
            ended.changed
        }
        Err(error) => {
            state.report.tell(error.to_string());
            None
        }
    }
}

/// Gathers what all of the line's sandboxes share.
fn begin(
    approved: &ApprovedLine,
    mut checkpoint: Checkpoint,
    prompt: Option<PromptSender>,
) -> Result<LineState, Error> {
    let context = &approved.context;
    let report = Arc::new(Report::default());
    let mut tools = None;
    if context.policy.tier() != Tier::Full {
        let bubblewrap =
            context.trusted_program("bwrap").ok_or(pari_sandbox::Error::NoBubblewrap)?;
        tools = Some(Tools { bubblewrap, binary: context.project.surroundings.binary.clone() });
    }
    let inputs =
        SpecInputs::gather(context.clone(), approved.text.clone(), checkpoint.take_notable_paths());
    let mut plans = approved.decision.parts.iter().filter_map(PartDecision::plan);
    let granted = plans.find(|plan| plan.gated && !plan.grants.is_empty());
    let confinement = tools.map(|tools| Confinement {
        empty_sandbox: granted.and_then(|part| start_empty(context, &part.grants, &tools)).into(),
        tools,
        new_repositories: NewRepositories::begin(context.clone(), inputs.scan.clone()),
    });
    inputs.secrets.prepare_edits(&approved.decision)?;
    let approvals = Approvals::new(
        context.clone(),
        report.clone(),
        inputs.secrets.clone(),
        approved.text.clone(),
        prompt,
    );
    Ok(LineState {
        inputs,
        checkpoint,
        confinement,
        base: OnceLock::new(),
        approvals: Arc::new(approvals),
        report,
        previous_folder: approved.previous_folder.clone(),
        tools: approved.decision.parts.iter().filter_map(|it| Some(it.plan()?.tool)).collect(),
        exiting: ExitingSandbox::default(),
    })
}
