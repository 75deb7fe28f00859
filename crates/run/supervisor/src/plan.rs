//! The sandboxes that a line would have, without starting any.

use std::sync::Arc;

use camino::Utf8Path;
use pari_git_run::{GitRun, LineFacts};
use pari_grant::Tier;
use pari_policy::{Decision, RunPlan, Verdict};
use pari_project::variables::Changes;
use pari_project::{Context, Error};
use pari_sandbox::{Command, SandboxSpec};

use crate::request::SandboxRequest;
use crate::spec::{self, SpecInputs};

/// One sandbox that a line would have.
pub struct PlannedSandbox {
    /// The words of the granted part that it is for. `None` is the base sandbox, which runs the rest.
    pub part: Option<Vec<String>>,
    /// What it would read, write and reach.
    pub spec: SandboxSpec,
}

/// The sandboxes of a line, supposing that each question is answered with yes. A refused line has
/// none, and neither has one under the tier `full`.
pub fn plan(
    context: Arc<Context>,
    text: &str,
    folder: &Utf8Path,
    decision: &Decision,
) -> Result<Vec<PlannedSandbox>, Error> {
    if decision.verdict == Verdict::Deny || context.policy.tier() == Tier::Full {
        return Ok(Vec::new());
    }
    let notable_paths = context.monitor.notable_paths()?;
    let inputs = SpecInputs::gather(context, text.to_owned(), notable_paths);
    let request =
        SandboxRequest { grants: decision.line_grants.clone(), ..SandboxRequest::default() };
    let (spec, _) = spec::build(&inputs, &request, &command(&[], folder))?;
    let mut sandboxes = vec![PlannedSandbox { part: None, spec }];
    for part in &decision.parts {
        let Some(plan) = part.plan() else { continue };
        let has_gate = plan.gated || inputs.needs_tracked_files(plan);
        if has_gate && inputs.needs_own_sandbox(plan) {
            let spec = plan_part(&inputs, plan, &part.argv, folder)?;
            sandboxes.push(PlannedSandbox { part: Some(part.argv.clone()), spec });
        }
    }
    Ok(sandboxes)
}

fn plan_part(
    inputs: &SpecInputs,
    part: &RunPlan,
    argv: &[String],
    folder: &Utf8Path,
) -> Result<SandboxSpec, Error> {
    let context = &inputs.context;
    let words = argv.get(part.command_start..).unwrap_or_default();
    let mut command = command(words, folder);
    if part.known
        && let Some(name) = words.first()
    {
        command.program = context.programs(name, folder).next();
    }
    let line = LineFacts { context, common_grants: &inputs.common_grants, base_network: None };
    let mut request = SandboxRequest::for_part(part, Changes::new());
    let mut git = GitRun::plan(line, part, &request.changes, &mut request.grants, &mut command)?;
    request.git = std::mem::take(&mut git.setup);
    request.git.compares = inputs.needs_tracked_files(part);
    Ok(spec::build(inputs, &request, &command)?.0)
}

fn command(words: &[String], folder: &Utf8Path) -> Command {
    let argv = words.iter().map(Into::into).collect();
    Command { program: None, argv, folder: folder.into(), umask: 0, descriptors: Vec::new() }
}
