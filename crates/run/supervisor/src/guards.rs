//! The guard that checks, when a granted command has ended, whether it planted something for the
//! host to run. The monitor looks after what a command without a grant can plant.

use pari_grant::{Approval as Policy, Grant, Grants};
use pari_guard::{Allowed, Approval, Lease, Unapproved, Watch};
use pari_monitor::Guard;
use pari_project::{Answer, Context, Error, Question};

use crate::state::LineState;

/// How many files a question or a note names.
const MAX_FILES: usize = 5;

/// Begins the guard for a command with these grants, if they let it write git's folders or settings.
/// `git` is the watch for the repositories that it names.
pub(crate) fn begin(
    state: &LineState,
    grants: &Grants,
    git: Option<Watch>,
    pushes: bool,
) -> Result<Option<Guard>, Error> {
    let context = &state.inputs.context;
    let mut lease = Lease::default();
    if grants.contains(&Grant::GitWrite) {
        state.checkpoint.allow_git(pushes)?;
        lease.git =
            git.or_else(|| Some(pari_git_run::watch_all_repositories(context, &state.inputs.scan)));
        lease.settings = Allowed::GitUpdates;
    }
    if grants.contains(&Grant::Settings) {
        lease.settings = Allowed::Anything;
    }
    if lease.settings == Allowed::Nothing || state.confinement.is_none() {
        return Ok(None);
    }
    Ok(Some(context.monitor.guard(lease)?))
}

/// Sets aside what was planted, and reports it. If a git write has changed agents' settings in a way
/// that a person has to approve, this asks, and without a yes takes the whole write back. It returns
/// whether the command's work stands.
pub(crate) fn finish(
    state: &LineState,
    guard: Option<Guard>,
    ask: impl FnOnce(Question) -> Answer,
) -> bool {
    let Some(guard) = guard else { return true };
    let context = &state.inputs.context;
    let mut stands = true;
    let found = guard.finish(|unapproved| {
        // Taken before the question, so that nothing done while it waits counts as the git write's.
        let write = state.checkpoint.git_write();
        let files = describe(context, unapproved);
        let question = Question {
            command: state.inputs.text.clone(),
            parts: Vec::new(),
            message: "this git write has changed agents' settings; \"no\" takes all of it back"
                .to_owned(),
            cautions: files.clone(),
            rules: None,
            changes: Vec::new(),
        };
        if context.policy.approval() != Policy::Never && ask(question) == Answer::Once {
            return Approval::Given;
        }
        stands = false;
        let outcome = match write.and_then(|write| state.checkpoint.take_back(write)) {
            Ok(true) => "the git write was taken back",
            _ => "the git write could not be taken back whole",
        };
        state.report.tell(format!(
            "{outcome}, since no person approved its change to {}\n  \
             the user can run it outside pari, or where pari can ask",
            files.join("; ")
        ));
        Approval::Refused
    });
    state.report.set_aside(found);
    stands
}

fn describe(context: &Context, unapproved: &[Unapproved]) -> Vec<String> {
    let mut files = Vec::new();
    for Unapproved { path, why } in unapproved.iter().take(MAX_FILES) {
        let inner = path.strip_prefix(context.project.root()).unwrap_or(path);
        files.push(format!("{}: {why}", pari_grant::escaped(&inner.to_string_lossy())));
    }
    if unapproved.len() > MAX_FILES {
        files.push(format!("and {} more", unapproved.len() - MAX_FILES));
    }
    files
}
