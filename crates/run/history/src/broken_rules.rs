//! Tracing a project's unreadable rule or settings file to the line that wrote it.

use std::sync::Arc;

use pari_grant::{escaped, shortened};
use pari_project::{Context, Error, Options, Project};
use pari_store::Scope;
use pari_undo::{LineId, Lines, Mode, Selection};

const COMMAND_WIDTH: usize = 72;

/// `error` from loading the rules, with the way to undo it if a line left the file as it is now.
pub fn trace_broken_rules(project: Arc<Project>, options: Options, error: Error) -> Error {
    let Error::Store(cause) = error else { return error };
    match advice(project, options, &cause) {
        Some(advice) => Error::BrokenByLine(Box::new(cause), advice),
        None => Error::Store(cause),
    }
}

fn advice(project: Arc<Project>, options: Options, cause: &pari_store::Error) -> Option<String> {
    let file = match cause {
        pari_store::Error::Rules(_) => project.store().rules_file(Scope::Project),
        pari_store::Error::Text { path, .. }
        | pari_store::Error::Unfit { path, .. }
        | pari_store::Error::Io { path, .. } => path.clone(),
        _ => return None,
    };
    // Without a state folder no line has run here, and no monitor should be started.
    if !project.state_dir.exists() {
        return None;
    }
    // If this fails too, some other file is at fault.
    let context = Context::load_without_project_files(project, options).ok()?;
    let selection = Selection { lines: Lines::Latest, paths: vec![file.clone().into()] };
    let plan = context.monitor.plan(selection).ok()?;
    let line = plan.lines.last()?.clone();
    // An undo would leave the file alone if the user has changed it since.
    let rehearsal = Mode { force: false, dry_run: true };
    let report =
        context.monitor.undo(LineId::random(), String::new(), plan, rehearsal, true).ok()?;
    if !report.is_complete() {
        return None;
    }
    let project = &context.project;
    let path = file.strip_prefix(project.start()).unwrap_or(&file);
    Some(format!(
        "this file was written by `{}`\n  to take that back, the user can run: {} undo {} -- {}",
        shortened(escaped(&line.command), COMMAND_WIDTH),
        project.pari(),
        line.id,
        pari_bash::quote(path.as_str()),
    ))
}
