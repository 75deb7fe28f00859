//! Answering a line's gates: each request is judged again, and runs with its own grant alone.

use std::ffi::{OsStr, OsString};
use std::os::fd::RawFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use camino::Utf8Path;
use pari_git_run::LfsPull;
use pari_grant::Grant;
use pari_init::gate::{Answer, GATE_FD, ROLE, Subject};
use pari_parts::{Kind, Line, Part};
use pari_policy::{Decision, PartDecision, RunPlan, Verdict};
use pari_project::variables::{self, Changes};
use pari_project::{Context, Error, single_decision};

use crate::gate_call::{GateCall, GateHandler};
use crate::granted;
use crate::state::LineState;

/// The descriptor on which a line without a sandbox finds the gate's binary.
pub(crate) const BINARY_FD: RawFd = GATE_FD + 2;

/// The variables that tell git which repository to work in.
const GIT_LOCATION: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];

const FORGED: Error =
    Error::Forged("the gate serves only the line's own commands, as often as the line runs them");

/// The parts that a line's gates may ask for.
pub(crate) struct Gates {
    state: Arc<LineState>,
    /// Indexed by the number in the gate. A part that can run only once is removed when it has.
    parts: Mutex<Vec<Option<GatedPart>>>,
}

/// A part as the line spells it, and the decision on it before the line started.
#[derive(Clone)]
struct GatedPart {
    part: Part,
    decision: PartDecision,
}

impl Gates {
    pub(crate) fn new(state: Arc<LineState>) -> Self {
        Self { state, parts: Mutex::default() }
    }

    /// Registers the parts of an approved line that need a gate. If there are any, it returns the
    /// line with a gate in front of each.
    pub(crate) fn insert(&self, text: &str, line: &Line, decision: &Decision) -> Option<String> {
        let mut parts = self.parts();
        let mut numbers = vec![None; line.parts.len()];
        for (index, (part, decision)) in line.parts.iter().zip(&decision.parts).enumerate() {
            let needs_gate = decision
                .plan()
                .is_some_and(|plan| plan.gated || self.state.inputs.needs_tracked_files(plan));
            if needs_gate && part.can_be_gated() {
                numbers[index] = Some(parts.len());
                parts.push(Some(GatedPart { part: part.clone(), decision: decision.clone() }));
            }
        }
        if numbers.iter().all(Option::is_none) {
            return None;
        }
        Some(line.with_gates(text, |index| numbers[index].map(|number| self.gate_words(number))))
    }

    pub(crate) fn into_handler(self) -> GateHandler {
        let gates = Arc::new(self);
        Arc::new(move |call| gates.answer(call))
    }

    fn gate_words(&self, number: usize) -> String {
        match self.state.confinement {
            Some(_) => format!("{} {ROLE} {number} ", pari_init::BINARY),
            None => format!("/dev/fd/{BINARY_FD} {ROLE} {number} "),
        }
    }

    fn parts(&self) -> MutexGuard<'_, Vec<Option<GatedPart>>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(self: &Arc<Self>, call: GateCall<'_>) -> Result<Answer, Error> {
        let words = call.command.words();
        if words.is_empty() {
            return Ok(Answer::RunInPlace(Vec::new()));
        }
        let text = pari_bash::join(&words);
        log::debug!("a gate asks to run {text}");
        let (earlier, mut part) = self.claim(call.subject, &words, &call.command.folder)?;
        part.fill_variables(|name| call.variables.get(OsStr::new(name))?.to_str());
        if earlier.part.is_unknown() {
            let argv = self.admit_line(&text, &call.command.folder, Some(call.command.argv))?;
            return Ok(Answer::RunInPlace(argv));
        }
        let decision = self.judge(|context| {
            single_decision(context.policy.decide_at_gate(&part, &earlier.decision, context))
        })?;
        self.state.approvals.settle(&text, &decision)?;
        self.run(&part, granted::approved_plan(&decision.parts[0])?, call)
    }

    /// Judges with `decide`. Before a question is asked, the rules are read again, since an earlier
    /// answer may have saved one.
    fn judge(&self, decide: impl Fn(&Context) -> Decision) -> Result<Decision, Error> {
        let context = &self.state.inputs.context;
        let decision = decide(context);
        if decision.verdict == Verdict::Ask {
            return Ok(decide(&context.reload()?));
        }
        Ok(decision)
    }

    /// The registered part that a request is for, and the same part with its real words. It fails
    /// unless the words fit the line's, and the part has not used up its one run.
    fn claim(
        &self,
        subject: Subject,
        words: &[String],
        folder: &Utf8Path,
    ) -> Result<(GatedPart, Part), Error> {
        let Subject::Part(number) = subject else { return Err(FORGED) };
        let mut parts = self.parts();
        let slot = parts.get_mut(number).ok_or(FORGED)?;
        let earlier = slot.clone().ok_or(FORGED)?;
        let as_run = earlier.part.as_run(words, folder).ok_or(FORGED)?;
        if !earlier.part.repeats {
            *slot = None;
        }
        Ok((earlier, as_run))
    }

    /// Judges a command whose name or script was not known before as a new line, with gates of its
    /// own, and returns the words that run it. `argv` are its words, if it is one simple command.
    pub(crate) fn admit_line(
        &self,
        text: &str,
        folder: &Utf8Path,
        argv: Option<Vec<OsString>>,
    ) -> Result<Vec<OsString>, Error> {
        let line = self.state.inputs.context.parse(text, folder)?;
        let decision = self.judge(|context| context.policy.decide(&line, context))?;
        self.state.approvals.settle(text, &decision)?;
        let gated = self.insert(text, &line, &decision);
        let is_builtin = line.parts.first().is_some_and(|part| part.kind == Kind::Shell);
        if let Some(argv) = argv
            && gated.is_none()
            && !is_builtin
        {
            return Ok(argv);
        }
        let text = gated.as_deref().unwrap_or(text);
        Ok(["bash", "--norc", "-c", "--", text].map(Into::into).into())
    }

    /// Runs an approved part, in place if it needs no sandbox of its own.
    fn run(
        self: &Arc<Self>,
        part: &Part,
        plan: &RunPlan,
        call: GateCall<'_>,
    ) -> Result<Answer, Error> {
        let state = &self.state;
        let GateCall { mut command, variables, channel, .. } = call;
        let Some(base) = state.base.get() else {
            return Err(Error::Forged("the line has not started"));
        };
        command.argv.drain(..plan.command_start.min(command.argv.len()));
        if plan.own_command.is_some() {
            let context = state.inputs.context.clone();
            return pari_history::run_as_part(context, &command).map(Answer::Ended);
        }
        if state.confinement.is_none()
            || !state.inputs.needs_own_sandbox(plan)
            || self.reaches_only_own_servers(plan)
        {
            return Ok(Answer::RunInPlace(command.argv));
        }

        let mut changes = variables::difference(&base.variables, variables);
        if plan.known {
            let name = command.argv.first().map(|name| name.to_string_lossy()).unwrap_or_default();
            command.program = state.inputs.context.programs(&name, &command.folder).next();
            if command.program.is_none() {
                // Whatever the line finds by this name is not the program that the grant is for.
                return Ok(Answer::RunInPlace(command.argv));
            }
            changes = declared_changes(part, plan, changes)?;
        }

        let folder = command.folder.clone();
        let (exit, pull) = granted::run_part(state, Some(self), plan, changes, command, channel)?;
        if let Some(LfsPull(line)) = pull {
            match self.admit_line(&line, &folder, None) {
                Ok(argv) => return Ok(Answer::RunInPlace(argv)),
                Err(error) => {
                    state.report.tell(format!("LFS files were left as pointers: {error}"))
                }
            }
        }
        Ok(Answer::Ended(exit))
    }

    /// Whether a part's only grant is for ports of localhost that the base sandbox serves itself.
    fn reaches_only_own_servers(&self, plan: &RunPlan) -> bool {
        let (Some(ports), Some(base)) = (&plan.local_ports, self.state.base_network()) else {
            return false;
        };
        plan.grants.iter().all(|grant| matches!(grant, Grant::Network | Grant::Net(_)))
            && ports.iter().all(|&port| base.serves(port))
    }
}

/// Those of a line's `changes` that a known program gets: the ones in the part's own text, which
/// were judged. Dropping one of [`GIT_LOCATION`] would turn git on another repository, so that fails.
fn declared_changes(part: &Part, plan: &RunPlan, changes: Changes) -> Result<Changes, Error> {
    let mut kept = Changes::new();
    for (name, value) in changes {
        if is_declared(part, &name, value.as_deref()) {
            kept.push((name, value));
        } else if plan.git.is_some() && GIT_LOCATION.iter().any(|it| name == *it) {
            return Err(Error::Unsafe(
                "the line changed GIT_DIR, GIT_WORK_TREE or GIT_INDEX_FILE where pari cannot see it; \
                 set it in front of git, or use `git -C`",
            ));
        }
    }
    Ok(kept)
}

fn is_declared(part: &Part, name: &OsStr, value: Option<&OsStr>) -> bool {
    let (Some(name), Some(value)) = (name.to_str(), value.map(OsStr::to_string_lossy)) else {
        return false;
    };
    part.variables
        .iter()
        .any(|declared| declared.name.admits(name) && declared.value.admits(&value))
}
