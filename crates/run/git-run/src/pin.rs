//! Holding git to the repository that was approved. In a subfolder, another command could create a
//! `.git` that git's upward search would find first.

use std::ffi::OsString;

use pari_bash::Word;
use pari_git::Repository;
use pari_policy::GitTarget;
use pari_project::Context;
use pari_project::variables::Changes;

use crate::context::GitContext;
use crate::setup::GitSetup;

/// Starts git at the top of its work tree where that changes nothing, and otherwise sets `GIT_DIR`.
/// The first is better, because hooks inherit the variable and take every repository for this one.
pub(crate) fn pin_repository(
    git: &GitContext<'_>,
    target: &GitTarget,
    changes: &Changes,
    setup: &mut GitSetup,
    argv: &mut Vec<OsString>,
) {
    let Some(Repository { work_tree: Some(top), git_dir, .. }) = &git.repository else { return };
    let context = git.line.context;
    let inherited = context.project.surroundings.variables.keys();
    let mut variables = changes.iter().map(|(name, _)| name).chain(inherited);
    let names_repository = target.call.git_dir.is_some()
        || target.call.work_tree.is_some()
        || variables.any(|name| name == "GIT_DIR" || name == "GIT_WORK_TREE");
    if *top == target.folder || !git.is_git() || names_repository {
        return;
    }
    match whole_tree_subcommand(context, target, argv) {
        Some(index) => {
            argv.splice(index..index, ["-C".into(), top.into()]);
        }
        None => {
            setup.export("GIT_DIR", git_dir);
            setup.export("GIT_WORK_TREE", top);
        }
    }
}

/// The index of the subcommand, if git's folder makes no difference to it.
fn whole_tree_subcommand(
    context: &Context,
    target: &GitTarget,
    argv: &[OsString],
) -> Option<usize> {
    let texts = argv.iter().map(|word| word.to_str()).collect::<Option<Vec<_>>>()?;
    let profile = pari_needs::profile(&Vec::from_iter(texts.iter().copied().map(Word::from)));
    let index = profile.subcommand.start;
    let rest = texts.get(index + 1..)?;
    let has_pathspec = rest.iter().any(|it| it.starts_with("--pathspec") || it.contains(":."));
    if has_pathspec || !profile.git.is_some_and(|call| call.ignores_folder) {
        return None;
    }
    let values = rest.iter().filter_map(|word| word.rsplit('=').next());
    for word in values.chain(profile.mentions.iter().filter_map(Word::literal)) {
        let is_relative = !word.is_empty() && !word.starts_with('/');
        if is_relative && context.paths.view()(&target.folder.join(word)).exists() {
            return None;
        }
    }
    Some(index)
}
