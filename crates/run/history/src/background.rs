//! Log entries for what changed while only background processes ran.
//!
//! No call is there to log such a change when it happens, so the entries come from the history.

use std::collections::HashSet;
use std::time::SystemTime;

use pari_grant::Verdict;
use pari_project::Error;
use pari_store::{Changed, Entry};
use pari_undo::{LineKind, Lines, Plan, Selection};

use crate::invocation::Invocation;

impl Invocation {
    /// One entry for each stretch of background processes in which something changed after `since`.
    pub fn background_entries(&self, since: SystemTime) -> Result<Vec<Entry>, Error> {
        let context = &*self.context;
        if !context.loaded.undo.enabled || !context.project.state_dir.exists() {
            return Ok(Vec::new());
        }
        let plan_of = |lines| context.monitor.plan(Selection { lines, paths: Vec::new() });
        let mut entries = Vec::new();
        for line in plan_of(Lines::SinceWithBackground(since))?.lines {
            if line.kind != LineKind::Background {
                continue;
            }
            let plan = plan_of(Lines::Only(line.id))?;
            let time = plan.last_change.unwrap_or(line.began);
            let command = format!("(in the background) {}", line.command);
            entries.push(Entry {
                id: line.id.to_string(),
                rule: "background".to_owned(),
                changed: Some(changed(&plan)),
                ..Entry::new(time, context.project.root().into(), command, Verdict::Allow)
            });
        }
        Ok(entries)
    }
}

/// As for a line, a folder counts only if nothing in it does.
fn changed(plan: &Plan) -> Changed {
    let parents: HashSet<_> = plan.changes.iter().filter_map(|it| it.path.parent()).collect();
    let mut changed = Changed { files: 0, git: false };
    for change in plan.changes.iter().filter(|change| change.is_change()) {
        if plan.git_folder_of(&change.path).is_some() {
            changed.git = true;
        } else if !change.is_about_folder() || !parents.contains(&*change.path) {
            changed.files += 1;
        }
    }
    changed
}
