//! Which repositories a git write opens, and what it may leave in them.

use pari_git::{Link, Repository};
use pari_guard::{Purpose, Watch};
use pari_needs::GitPurpose;
use pari_paths::{ProjectScan, lossy};
use pari_policy::{GitTarget, Remote, RunPlan};
use pari_project::Context;

use crate::context::GitContext;
use crate::lines;

/// What any git write may leave: in a new repository, the hooks of the user's own template.
pub(crate) fn default_purpose(context: &Context) -> Purpose {
    let template = context.git_config(None).get_path("init.templateDir");
    Purpose { template, ..Purpose::default() }
}

/// What an approved command's words say that it is for.
pub(crate) fn purpose_of(context: &Context, part: &RunPlan) -> Purpose {
    let mut purpose = default_purpose(context);
    purpose.rebase_commands = lines::rebase_commands(part);
    match part.git.as_ref().and_then(|target| target.call.purpose.as_ref()) {
        Some(GitPurpose::Hooks) => purpose.hooks = true,
        Some(GitPurpose::Keys(keys)) => purpose.keys.clone_from(keys),
        _ => {}
    }
    purpose
}

/// The command's own repository, the local ones that it pushes to, and the one that it makes.
pub(crate) fn written_repositories(git: &GitContext<'_>, target: &GitTarget) -> Vec<Repository> {
    let mut written = Vec::from_iter(git.repository.clone());
    for remote in &target.remotes {
        if let Remote::Local(folder) = remote
            && target.call.pushes
        {
            written.extend(git.line.context.repository_at(folder));
        }
    }
    if let Some(top) = &target.creates {
        written.push(Repository {
            work_tree: Some(top.clone()),
            git_dir: top.join(".git"),
            common_dir: top.join(".git"),
            link: Link::Direct,
        });
    }
    written
}

/// The watch for a git write that names no repository, and so has all of the project's.
pub fn watch_all_repositories(context: &Context, scan: &ProjectScan) -> Watch {
    let mut all = Vec::from_iter(context.project.repository.clone());
    for top in scan.repositories() {
        all.extend(Repository::at(&lossy(top), &context.paths.view()));
    }
    watch_repositories(context, &all, default_purpose(context))
}

/// The watch for a git write to these repositories.
pub(crate) fn watch_repositories(
    context: &Context,
    repositories: &[Repository],
    purpose: Purpose,
) -> Watch {
    let view = context.paths.view();
    let mut git_dirs = Vec::new();
    let mut work_trees = Vec::new();
    for repository in repositories {
        git_dirs.push(repository.common_dir.clone());
        work_trees.extend(repository.work_tree.clone());
        let related = [repository.submodules(&view), repository.linked_work_trees(&view)].concat();
        work_trees.extend(related.into_iter().filter_map(|other| other.work_tree));
    }
    for folders in [&mut git_dirs, &mut work_trees] {
        // The host never runs what is in the private /tmp.
        folders.retain(|folder| view(folder) == *folder);
        folders.sort();
        folders.dedup();
    }
    Watch { git_dirs, work_trees, purpose }
}
