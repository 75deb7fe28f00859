//! Choosing changes from the history, and merging those of each path.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::line::{Line, LineId, LineKind};
use crate::node::Node;
use crate::store::history::{Change, History, Standing, Step};

/// Which lines are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lines {
    /// The latest that changed something and has not been undone.
    Latest,
    /// The same, but counting the files that the last undo has left alone.
    LatestOrLeft,
    /// The one with this id.
    Only(LineId),
    /// All that began at this time or later.
    Since(SystemTime),
    /// The same, and what has changed since then while only background processes ran.
    SinceWithBackground(SystemTime),
}

/// The changes that `pari diff` shows and `pari undo` takes back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    /// Whose.
    pub lines: Lines,
    /// If there are any, only the changes at or below these absolute paths.
    #[serde(with = "pari_os::path_bytes::list")]
    pub paths: Vec<PathBuf>,
}

/// What the chosen lines did to one path, taken together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetChange {
    /// Absolute.
    #[serde(with = "pari_os::path_bytes")]
    pub path: PathBuf,
    /// What the first of them found.
    pub before: Option<Node>,
    /// What the last of them left.
    pub after: Option<Node>,
    /// If someone else changed the path between two of the lines: what they left, the last time.
    /// An undo goes back only that far, unless it is forced.
    pub interruption: Option<Option<Node>>,
    /// Set by a caller that must neither show nor restore this path.
    pub is_withheld: bool,
}

impl NetChange {
    /// False if a later line has put the path back as it was.
    pub fn is_change(&self) -> bool {
        !Node::same(self.before.as_ref(), self.after.as_ref())
    }

    /// Whether there is a folder or nothing on both sides.
    pub fn is_about_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(Node::is_folder)
    }
}

/// The result of a [`Selection`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// The lines, oldest first. There are none if nothing matched.
    pub lines: Vec<Line>,
    /// Sorted by path, with a folder before what it holds.
    pub changes: Vec<NetChange>,
    /// Lines that ran at the same time. Their changes are not included, but one of `lines` may have
    /// made some of them.
    pub others: Vec<Line>,
    /// Whether other lines were running, and may have made some of these changes.
    pub is_shared: bool,
    /// Whether the store has forgotten changes from the chosen time, to keep within its bounds.
    pub is_cut_short: bool,
    /// When the last of the changes was found.
    pub last_change: Option<SystemTime>,
    /// The git folder of the project's repository.
    #[serde(with = "pari_os::path_bytes::list")]
    pub(crate) own_git: Vec<PathBuf>,
    pub(crate) steps: Vec<u64>,
    /// Whether one line was chosen out of its turn. What its undo leaves keeps its turn.
    pub(crate) is_by_id: bool,
}

impl Plan {
    /// The git folder that a path is or lies in.
    pub fn git_folder_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        crate::git::layout::git_folder_of(path, self.own_git.first().map(PathBuf::as_path))
    }
}

/// Says whether two versions of git's index differ only in the files' times.
pub(crate) type IsRefresh<'a> = &'a dyn Fn(Option<&Node>, Option<&Node>) -> bool;

pub(crate) fn make(
    history: &History,
    selection: &Selection,
    last_undo: Option<LineId>,
    is_refresh: IsRefresh<'_>,
) -> Plan {
    let mut chosen: Vec<(u64, Step)> = Vec::new();
    let mut others: Vec<Line> = Vec::new();
    for (number, mut step) in history.newest_first() {
        step.changes.retain(|change| selection.covers(change, last_undo));
        if step.changes.is_empty() {
            continue;
        }
        let line = &step.line;
        let is_background = line.kind == LineKind::Background;
        let is_undone = |change: &Change| matches!(change.standing, Standing::UndoneBy(_));
        let (is_chosen, is_related) = match selection.lines {
            Lines::Only(id) => (line.id == id, step.alongside.contains(&id)),
            // What has been undone is chosen, so that it cancels out with its undo. Otherwise taking
            // that undo back would make the change again.
            Lines::Since(time) if is_background && step.time >= time => {
                let is_related = !step.changes.iter().all(is_undone);
                step.changes.retain(is_undone);
                (!step.changes.is_empty(), is_related)
            }
            Lines::SinceWithBackground(time) if is_background => (step.time >= time, false),
            Lines::Since(time) | Lines::SinceWithBackground(time) => {
                (line.began >= time && !is_background, false)
            }
            Lines::Latest | Lines::LatestOrLeft => match (&line.kind, chosen.last()) {
                (LineKind::Background, newer) => (false, newer.is_none()),
                (LineKind::Undo(_), _) => (false, false),
                // The line's earlier steps have to wait until this other line is undone.
                (_, Some((_, newer))) if newer.line.id != line.id => break,
                _ => (true, false),
            },
        };
        if is_related && others.iter().all(|it| it.id != line.id) {
            others.push(line.clone());
        }
        if is_chosen {
            chosen.push((number, step));
        }
    }

    chosen.reverse();
    let is_cut_short = match selection.lines {
        Lines::Since(time) | Lines::SinceWithBackground(time) => history.has_forgotten_since(time),
        _ => false,
    };
    let is_by_id = matches!(selection.lines, Lines::Only(_));
    Plan { others, is_cut_short, is_by_id, ..of_steps(chosen, is_refresh) }
}

/// The plan for these numbered steps, which are given oldest first.
pub(crate) fn of_steps(chosen: Vec<(u64, Step)>, is_refresh: IsRefresh<'_>) -> Plan {
    let mut plan = Plan::default();
    for (number, step) in &chosen {
        plan.steps.push(*number);
        plan.last_change = Some(step.time);
        // A later step knows more about its line, such as that it has pushed.
        match plan.lines.iter_mut().find(|line| line.id == step.line.id) {
            Some(line) => line.clone_from(&step.line),
            None => plan.lines.push(step.line.clone()),
        }
    }
    let is_left_out = |id: &LineId| plan.lines.iter().all(|line| line.id != *id);
    plan.is_shared = chosen.iter().flat_map(|(_, step)| &step.alongside).any(is_left_out);
    plan.changes = merge(chosen.into_iter().flat_map(|(_, step)| step.changes), is_refresh);
    plan
}

impl Selection {
    fn covers(&self, change: &Change, last_undo: Option<LineId>) -> bool {
        let is_open = match (self.lines, change.standing) {
            (Lines::Only(_) | Lines::Since(_) | Lines::SinceWithBackground(_), _)
            | (_, Standing::InEffect) => true,
            (Lines::LatestOrLeft, Standing::LeftBy(undo)) => Some(undo) == last_undo,
            _ => false,
        };
        let is_named = |named: &PathBuf| change.path.starts_with(named);
        is_open && (self.paths.is_empty() || self.paths.iter().any(is_named))
    }
}

/// Merges changes that are given oldest first.
pub(crate) fn merge(
    changes: impl Iterator<Item = Change>,
    is_refresh: IsRefresh<'_>,
) -> Vec<NetChange> {
    // The order of bytes puts a folder before its entries, and is faster than that of paths.
    let mut changes: Vec<_> = changes.collect();
    changes.sort_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
    let mut merged = Vec::<NetChange>::with_capacity(changes.len());
    for Change { path, before, after, .. } in changes {
        let Some(net) = merged.last_mut().filter(|it| it.path.as_os_str() == path.as_os_str())
        else {
            merged.push(NetChange { path, before, after, interruption: None, is_withheld: false });
            continue;
        };
        let is_continuous = Node::same(net.after.as_ref(), before.as_ref())
            || (path.ends_with("index") && is_refresh(net.after.as_ref(), before.as_ref()));
        if !is_continuous {
            net.interruption = Some(before);
        }
        net.after = after;
    }
    merged
}
