//! Deciding what an undo may do in git's folders.
//!
//! Refs, `HEAD`, the index and the stash are restored as the files that they are, so loose refs,
//! packed refs and reftables need no code of their own. Those files only make sense together, so a
//! repository is restored whole or not at all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pari_git::{ObjectFormat, visit_index_bytes};

use crate::git::index;
use crate::git::layout::{is_about_remote, is_in_objects, names_commits};
use crate::judge::{Judge, Task, Verdict};
use crate::node::{ContentId, Node};
use crate::plan::{NetChange, Plan};
use crate::report::Reason;
use crate::retrieve::Retriever;
use crate::scan::scanner::Scanner;

/// Judges every change of a plan.
pub(crate) fn tasks(judge: &Judge<'_>, plan: &Plan) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut repositories: BTreeMap<&Path, Vec<&NetChange>> = BTreeMap::new();
    for change in &plan.changes {
        match plan.git_folder_of(&change.path) {
            Some(git) => repositories.entry(git).or_default().push(change),
            None => tasks.push(judge.task(change)),
        }
    }
    for (git, changes) in repositories {
        tasks.extend(repository_tasks(judge, git, &changes));
    }
    tasks.sort_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
    judge.check_dependencies(&mut tasks);
    tasks
}

fn repository_tasks(judge: &Judge<'_>, git: &Path, changes: &[&NetChange]) -> Vec<Task> {
    let is_removal = changes.iter().any(|change| change.path == git && change.before.is_none());
    let mut tasks = Vec::new();
    for change in changes {
        let inner = change.path.strip_prefix(git).unwrap_or(&change.path);
        let mut task = judge.task(&with_refreshes_ignored(judge, change));
        // Objects and what is known of remotes only grow. What is missing of them comes back.
        let only_grows = !is_removal && (is_in_objects(inner) || is_about_remote(inner));
        // git leaves empty folders itself, and a later branch may be using one.
        let is_spare = !is_removal && task.removes_folder() && inner.iter().any(|it| it == "refs");
        if (only_grows && task.current.is_some()) || is_spare {
            task.verdict = Verdict::Nothing;
            task.shortfall = None;
        }
        tasks.push(task);
    }
    if let Some(reason) = obstacle(judge, git, &tasks, is_removal) {
        for task in &mut tasks {
            task.verdict = Verdict::Leave(reason.clone());
        }
    }
    tasks
}

/// The change, allowing for `git status` having rewritten the index after the lines.
fn with_refreshes_ignored(judge: &Judge<'_>, change: &NetChange) -> NetChange {
    let mut change = change.clone();
    let current = judge.scanner.tree.node(&change.path);
    if change.path.ends_with("index")
        && !Node::same(current, change.after.as_ref())
        && is_same_index(judge.scanner, judge.retriever, current, change.after.as_ref())
    {
        change.after = current.cloned();
    }
    change
}

/// Whether two files are versions of git's index that stage the same things.
pub(crate) fn is_same_index(
    scanner: &Scanner,
    retriever: &Retriever,
    one: Option<&Node>,
    other: Option<&Node>,
) -> bool {
    let read = |node: Option<&Node>| retriever.read(&scanner.contents, node?.content()?);
    read(one).zip(read(other)).is_some_and(|(one, other)| index::stage_the_same(&one, &other))
}

/// Why this repository has to stay as it is.
fn obstacle(judge: &Judge<'_>, git: &Path, tasks: &[Task], is_removal: bool) -> Option<Reason> {
    let verdicts = tasks.iter().flat_map(|task| task.shortfall.iter().chain([&task.verdict]));
    for verdict in verdicts {
        if let Verdict::Leave(reason) = verdict {
            return Some(reason.clone());
        }
    }
    let applied: Vec<_> = tasks.iter().filter(|task| task.verdict == Verdict::Apply).collect();
    let is_locked =
        |task: &&Task| task.path.with_added_extension("lock").symlink_metadata().is_ok();
    if !judge.force && applied.iter().any(is_locked) {
        return Some(Reason::GitIsBusy);
    }
    if is_removal {
        let entries = judge.scanner.tree.all().filter(|(folder, _, _)| folder.starts_with(git));
        return (entries.count() >= applied.len().max(1)).then_some(Reason::NotEmpty);
    }
    let inner = |task: &Task| task.path.strip_prefix(git).map(PathBuf::from).unwrap_or_default();
    let restores_objects = applied.iter().any(|task| is_in_objects(&inner(task)));
    let can_check = Some(git) == judge.scanner.git.folder() && !restores_objects;
    let is_dangling = |task: &&Task| names_missing_object(judge, &inner(task), task);
    (can_check && applied.iter().any(is_dangling)).then_some(Reason::GitHasPruned)
}

/// Whether the version to restore of a ref, or of the index, names an object that git no longer has.
fn names_missing_object(judge: &Judge<'_>, inner: &Path, task: &Task) -> bool {
    let is_index = inner.ends_with("index") && !inner.starts_with("modules");
    let content = task.target.as_ref().and_then(Node::content);
    let content = content.filter(|_| names_commits(inner) || is_index);
    let Some(bytes) = content.and_then(|it| judge.retriever.read(&judge.scanner.contents, it))
    else {
        return false;
    };
    let mut ids = Vec::new();
    if names_commits(inner) {
        let lines = bytes.split(|&byte| byte == b'\n');
        ids.extend(lines.filter_map(|line| ContentId::parse(line.get(..40)?)));
    } else {
        let _ = visit_index_bytes(&bytes, ObjectFormat::Sha1, |entry| {
            ids.extend(index::blob(entry).filter(|id| !judge.scanner.git.holds(*id)));
        });
    }
    ids.into_iter().any(|id| judge.retriever.git_has(id) == Some(false))
}
