//! Showing and taking back what lines have changed.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::Timeline;
use crate::judge::{Judge, Task, Verdict};
use crate::judge_git::{self, is_same_index};
use crate::line::{Line, LineId, LineKind};
use crate::node::{Content, Node};
use crate::plan::{self, Plan, Selection};
use crate::report::{Action, Mode, Outcome, Reason, Report};
use crate::restore::Restorer;
use crate::retrieve::Retriever;
use crate::store::history::Standing;

impl Timeline {
    /// The changes that a selection means.
    pub fn plan(&mut self, selection: &Selection) -> Plan {
        self.checkpoint();
        let retriever = Retriever::new(&self.scanner.git);
        let is_refresh = |one: Option<&Node>, other: Option<&Node>| {
            is_same_index(&self.scanner, &retriever, one, other)
        };
        let mut plan = plan::make(&self.history, selection, self.progress.last_undo, &is_refresh);
        plan.own_git.extend(self.scanner.git.folder().map(Into::into));
        plan
    }

    /// What an open line has changed since its latest git write began.
    pub fn plan_git_write(&mut self, id: LineId) -> Plan {
        self.checkpoint();
        let open = self.position(id).map(|position| &self.progress.open[position]);
        let numbers = open.iter().flat_map(|open| &open.steps[open.steps_before_git..]);
        let steps = numbers.filter_map(|&number| Some((number, self.history.read(number)?)));
        let mut plan = plan::of_steps(steps.collect(), &|_, _| false);
        plan.own_git.extend(self.scanner.git.folder().map(Into::into));
        plan
    }

    /// When this line began, if it has changed anything.
    pub fn began(&self, id: LineId) -> Option<SystemTime> {
        let mut steps = self.history.newest_first();
        steps.find(|(_, step)| step.line.id == id).map(|(_, step)| step.line.began)
    }

    /// A content's bytes, or `None` if they were not kept.
    pub fn read(&self, content: Content) -> Option<Vec<u8>> {
        Retriever::new(&self.scanner.git).read(&self.scanner.contents, content)
    }

    /// Takes back a plan's changes. The undo enters the history as the line `id`, with the text
    /// `command`. An error means that nothing was changed.
    pub fn undo(
        &mut self,
        id: LineId,
        command: &str,
        plan: &Plan,
        mode: Mode,
    ) -> io::Result<Report> {
        let mut roots: Vec<_> = plan.lines.iter().flat_map(|line| line.roots.clone()).collect();
        roots.sort();
        roots.dedup();
        self.follow(&roots);
        self.checkpoint();
        let retriever = Retriever::new(&self.scanner.git);
        let judge = Judge { scanner: &self.scanner, retriever: &retriever, force: mode.force };
        let mut tasks = judge_git::tasks(&judge, plan);
        if mode.dry_run {
            return Ok(Report { outcomes: outcomes(&tasks, plan), ..Report::default() });
        }

        let line = Line {
            kind: LineKind::Undo(plan.steps.clone()),
            writes_git: tasks.iter().any(|task| plan.git_folder_of(&task.path).is_some()),
            ..Line::new(id, command, roots)
        };
        self.begin(line, None);
        // An undo that cannot be recorded could not be undone.
        let restorer = match self.error.take().filter(|_| !mode.force) {
            Some(error) => Err(error),
            None => Restorer::new(&mut self.scanner, &retriever, mode.force),
        };
        let result = restorer.map(|restorer| restorer.run(&mut tasks));
        if result.is_ok() {
            self.progress.last_undo = Some(id);
        }
        let summary = self.end(id, false);
        result?;
        if let Err(error) = self.mark(id, plan, &tasks) {
            self.error = Some(error);
        }
        Ok(Report { outcomes: outcomes(&tasks, plan), summary })
    }

    /// Records in the history what the undo `id` has dealt with, so that the next goes further back.
    fn mark(&mut self, id: LineId, plan: &Plan, tasks: &[Task]) -> io::Result<()> {
        let standings: HashMap<&Path, Standing> = (tasks.iter())
            .filter_map(|task| {
                match task.shortfall.iter().chain([&task.verdict]).find_map(reason) {
                    Some(Reason::Failed(_)) => None,
                    Some(_) if plan.is_by_id => None,
                    Some(_) => Some((&*task.path, Standing::LeftBy(id))),
                    None => Some((&*task.path, Standing::UndoneBy(id))),
                }
            })
            .collect();
        // Undoing an undo puts what it had taken back in effect again.
        for line in &plan.lines {
            if let LineKind::Undo(steps) = &line.kind {
                self.update_steps(steps, |path, standing| {
                    let is_redone = standings.get(path) == Some(&Standing::UndoneBy(id));
                    (is_redone && standing == Standing::UndoneBy(line.id))
                        .then_some(Standing::InEffect)
                })?;
            }
        }
        self.update_steps(&plan.steps, |path, _| standings.get(path).copied())
    }

    fn update_steps(
        &mut self,
        numbers: &[u64],
        update: impl Fn(&Path, Standing) -> Option<Standing>,
    ) -> io::Result<()> {
        for &number in numbers {
            let Some(mut step) = self.history.read(number) else { continue };
            for change in &mut step.changes {
                change.standing = update(&change.path, change.standing).unwrap_or(change.standing);
            }
            self.history.write(number, &step)?;
        }
        Ok(())
    }
}

fn reason(verdict: &Verdict) -> Option<&Reason> {
    match verdict {
        Verdict::Leave(reason) => Some(reason),
        _ => None,
    }
}

fn outcomes(tasks: &[Task], plan: &Plan) -> Vec<Outcome> {
    let mut outcomes: Vec<Outcome> = Vec::new();
    let mut repositories: HashMap<&Path, usize> = HashMap::new();
    for task in tasks {
        let verdict = match (&task.verdict, &task.shortfall) {
            (Verdict::Nothing | Verdict::Apply, Some(shortfall)) => shortfall,
            (verdict, _) => verdict,
        };
        let git = plan.git_folder_of(&task.path);
        let action = match verdict {
            Verdict::Nothing => continue,
            Verdict::Apply if task.target.is_none() && git.is_none_or(|git| git == task.path) => {
                Action::Removed
            }
            Verdict::Apply => Action::Restored,
            Verdict::Rebuildable => Action::Rebuildable,
            Verdict::Leave(reason) => Action::Left(reason.clone()),
        };
        let is_folder = task.target.as_ref().or(task.current.as_ref()).is_none_or(Node::is_folder);
        match git.map(|git| (git, repositories.get(git))) {
            None => outcomes.push(Outcome { path: task.path.clone(), is_folder, action }),
            Some((git, None)) => {
                repositories.insert(git, outcomes.len());
                let is_folder = is_folder || git != task.path;
                outcomes.push(Outcome { path: git.into(), is_folder, action });
            }
            Some((_, Some(&position))) if matches!(action, Action::Left(_)) => {
                outcomes[position].action = action;
            }
            Some(_) => {}
        }
    }
    // A folder that stays for the sake of something that is named needs no mention of its own.
    let staying =
        outcomes.iter().filter(|it| matches!(it.action, Action::Left(_) | Action::Rebuildable));
    let explained: HashSet<_> = staying
        .filter_map(|it| Some((it.path.parent()?.to_owned(), it.action == Action::Rebuildable)))
        .collect();
    outcomes.retain(|it| match it.action {
        Action::Left(Reason::NotEmpty) => !explained.contains(&(it.path.clone(), false)),
        Action::Rebuildable => !explained.contains(&(it.path.clone(), true)),
        _ => true,
    });
    outcomes
}
