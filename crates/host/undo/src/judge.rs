//! Deciding, path by path, what an undo may do. Nothing is changed here.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::node::{Keep, Node};
use crate::plan::NetChange;
use crate::report::Reason;
use crate::retrieve::Retriever;
use crate::scan::scanner::Scanner;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It is as it had been, or is something that undo passes over.
    Nothing,
    Apply,
    Rebuildable,
    Leave(Reason),
}

/// One path of an undo.
#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) path: PathBuf,
    pub(crate) current: Option<Node>,
    pub(crate) target: Option<Node>,
    pub(crate) verdict: Verdict,
    /// What to report even if the task is carried out, because the result falls short.
    pub(crate) shortfall: Option<Verdict>,
}

impl Task {
    pub(crate) fn removes_folder(&self) -> bool {
        is_folder(self.current.as_ref()) && !is_folder(self.target.as_ref())
    }
}

pub(crate) struct Judge<'a> {
    pub(crate) scanner: &'a Scanner,
    pub(crate) retriever: &'a Retriever,
    pub(crate) force: bool,
}

impl Judge<'_> {
    /// Judges one path by itself.
    pub(crate) fn task(&self, change: &NetChange) -> Task {
        let current = self.scanner.tree.node(&change.path).cloned();
        let mut task = Task {
            path: change.path.clone(),
            target: change.before.clone(),
            current,
            verdict: Verdict::Nothing,
            shortfall: None,
        };
        if Node::same(task.current.as_ref(), task.target.as_ref()) {
            return task;
        }
        if let Some(interruption) = change.interruption.as_ref().filter(|_| !self.force) {
            task.target.clone_from(interruption);
            task.shortfall = Some(Verdict::Leave(Reason::ChangedBetween));
        }
        match &task.target {
            Some(Node::Other) => task.target = None,
            Some(folder) if folder.is_rebuilt() && !is_folder(task.current.as_ref()) => {
                task.target = None;
                task.shortfall = Some(Verdict::Rebuildable);
            }
            Some(Node::Folder { is_listed: false, .. }) if !is_folder(task.current.as_ref()) => {
                task.shortfall = Some(Verdict::Leave(Reason::NotKept));
            }
            _ => {}
        }
        task.verdict = self.verdict(&task, change);
        task
    }

    fn verdict(&self, task: &Task, change: &NetChange) -> Verdict {
        let current = task.current.as_ref();
        let target = task.target.as_ref();
        let after = change.after.as_ref();
        if Node::same(current, target) || Node::same(after, target) {
            return Verdict::Nothing;
        }
        if change.is_withheld {
            return Verdict::Leave(Reason::Withheld);
        }
        // A folder cannot take a file's place in one step, so a killed undo may have left neither.
        let is_half_swapped =
            current.is_none() && target.is_some() && is_folder(target) != is_folder(after);
        // Nothing is lost with the mode of a folder that is being made or removed.
        let is_only_mode = is_folder(current) && is_folder(target) != is_folder(after);
        if !(self.force || Node::same(current, after) || is_half_swapped || is_only_mode) {
            return Verdict::Leave(Reason::ChangedSince);
        }
        let wanted = target.and_then(Node::content);
        let present = current.and_then(Node::content);
        if wanted.map(|it| it.id) == present.map(|it| it.id) {
            Verdict::Apply
        } else if wanted.is_some_and(|it| !self.retriever.has(&self.scanner.contents, it)) {
            Verdict::Leave(Reason::NotKept)
        } else if present.is_some_and(|it| it.keep == Keep::Lost) && !self.force {
            Verdict::Leave(Reason::WouldLose)
        } else {
            Verdict::Apply
        }
    }

    /// Leaves the tasks that depend on one that is left: a folder goes only if all in it does, and
    /// nothing is put below what stays a file or a symlink.
    pub(crate) fn check_dependencies(&self, tasks: &mut [Task]) {
        let mut going: HashSet<PathBuf> = HashSet::new();
        let mut rebuildable: HashSet<PathBuf> = HashSet::new();
        for task in tasks.iter_mut().rev().filter(|task| task.verdict == Verdict::Apply) {
            if task.removes_folder() {
                let children = self.scanner.tree.children(&task.path);
                let children = children.map(|(name, node)| (task.path.join(name), node));
                let staying: Vec<_> = children.filter(|(path, _)| !going.contains(path)).collect();
                let is_rebuilt = task.current.as_ref().is_some_and(Node::is_rebuilt);
                if is_rebuilt || !staying.is_empty() {
                    let only_rebuilt = (staying.iter())
                        .all(|(path, node)| node.is_rebuilt() || rebuildable.contains(path));
                    task.verdict = if task.target.is_none() && (is_rebuilt || only_rebuilt) {
                        rebuildable.insert(task.path.clone());
                        Verdict::Rebuildable
                    } else {
                        Verdict::Leave(Reason::NotEmpty)
                    };
                    continue;
                }
            }
            if task.target.is_none() {
                going.insert(task.path.clone());
            }
        }

        let mut planned: HashMap<PathBuf, bool> = HashMap::new();
        for task in tasks.iter_mut().filter(|task| task.verdict == Verdict::Apply) {
            let can_hold = |folder: &Path| {
                planned
                    .get(folder)
                    .copied()
                    .or_else(|| self.scanner.tree.node(folder).map(Node::is_folder))
            };
            if task.target.is_some()
                && task.path.ancestors().skip(1).find_map(can_hold) == Some(false)
            {
                task.verdict = Verdict::Leave(Reason::ChangedSince);
            } else if is_folder(task.target.as_ref()) {
                planned.insert(task.path.clone(), true);
            }
        }
    }
}

fn is_folder(node: Option<&Node>) -> bool {
    node.is_some_and(Node::is_folder)
}
