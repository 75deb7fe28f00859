//! What a launch has changed, reached and been refused, from the log.

use std::collections::BTreeSet;
use std::time::SystemTime;

use pari_engine::{Engine, Project, Verdict};
use pari_grant::shortened;
use pari_store::{Answer, Entry};
use pari_undo::{Lines, Plan, Selection};

/// A summary is for a glance, so it names a few things and counts the rest.
const MAX_NAMED: usize = 4;

const COMMAND_WIDTH: usize = 48;

/// The point from which a project's entries count.
pub(crate) struct Summary {
    began: SystemTime,
    read_entries: Box<dyn FnOnce() -> Result<Vec<Entry>, pari_store::Error>>,
}

impl Summary {
    pub(crate) fn begin(project: &Project) -> Self {
        Self { began: SystemTime::now(), read_entries: Box::new(project.store().log().follow()) }
    }

    /// A sentence each for the files, the hosts and the refusals, if there are any.
    pub(crate) fn sentences(self, engine: &Engine) -> Vec<String> {
        let project = engine.project();
        let mut entries = match (self.read_entries)() {
            Ok(entries) => entries,
            Err(error) => return vec![format!("there is no summary: {error}")],
        };
        entries.retain(|entry| entry.project == project.root() && entry.time >= self.began);
        entries.sort_by_key(|entry| entry.time);
        let pari = project.pari();
        let mut sentences = Vec::new();

        let mut since = None;
        match changes_since(engine, self.began) {
            Ok(plan) => {
                let what = describe(&plan, project);
                since = plan.lines.first().filter(|_| what.is_some()).map(|line| line.id);
                sentences.extend(what);
            }
            Err(error) => sentences.push(format!("cannot list the changed files: {error}")),
        }

        let hosts = entries.iter().flat_map(|entry| &entry.hosts);
        let hosts: BTreeSet<_> =
            hosts.map(|host| host.trim_end_matches(":443").to_owned()).collect();
        if !hosts.is_empty() {
            sentences.push(format!("reached {}", listed(hosts.into_iter().collect())));
        }

        let mut refused = Vec::new();
        for entry in entries.iter().filter(|entry| was_refused(entry)) {
            let first_row = entry.command.lines().next().unwrap_or_default();
            let command = format!("`{}`", shortened(first_row.to_owned(), COMMAND_WIDTH));
            if !refused.contains(&command) {
                refused.push(command);
            }
        }
        if !refused.is_empty() {
            sentences.push(format!("refused {}; `{pari} log` has the rules", listed(refused)));
        }

        if let Some(id) = since {
            sentences.push(format!("to see the changes: {pari} diff --since {id}"));
            sentences.push(format!("to take them back: {pari} undo --since {id}"));
        }
        sentences
    }
}

fn changes_since(engine: &Engine, time: SystemTime) -> Result<Plan, pari_engine::Error> {
    let selection = Selection { lines: Lines::Since(time), paths: Vec::new() };
    Ok(engine.invocation(&[])?.context.monitor.plan(selection)?)
}

fn describe(plan: &Plan, project: &Project) -> Option<String> {
    let mut files = Vec::new();
    let mut has_git = false;
    for change in plan.changes.iter().filter(|change| change.is_change()) {
        if plan.git_folder_of(&change.path).is_some() {
            has_git = true;
        } else if !change.is_about_folder() {
            let path = change.path.strip_prefix(project.root()).unwrap_or(&change.path);
            files.push(path.display().to_string());
        }
    }
    let mut what = Vec::new();
    if !files.is_empty() {
        let noun = if files.len() == 1 { "file" } else { "files" };
        what.push(format!("{} {noun} ({})", files.len(), listed(files)));
    }
    if has_git {
        what.push("git's branches or index".to_owned());
    }
    if what.is_empty() { None } else { Some(format!("changed {}", what.join(" and "))) }
}

fn was_refused(entry: &Entry) -> bool {
    entry.verdict == Verdict::Deny || matches!(entry.answer, Some(Answer::No | Answer::Nobody))
}

fn listed(mut names: Vec<String>) -> String {
    let more = names.len().saturating_sub(MAX_NAMED);
    names.truncate(MAX_NAMED);
    if more == 0 { names.join(", ") } else { format!("{} and {more} more", names.join(", ")) }
}
