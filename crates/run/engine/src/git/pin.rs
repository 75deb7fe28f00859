//! Holding git to the repository that was approved. Below the top of a work tree, another command
//! could put a repository of its own in git's way.

use std::ffi::OsString;

use pari_bash::Word;
use pari_git::Repository;
use pari_policy::GitTarget;

use super::Scene;
use crate::outfit::Order;

/// Unless an option names a file, these do the same from any folder of the work tree.
const WHOLE_TREE: [&str; 9] =
    ["cherry-pick", "fetch", "merge", "pull", "push", "rebase", "revert", "switch", "tag"];

/// So do these, without operands.
const WHOLE_TREE_ALONE: [&str; 2] = ["checkout", "commit"];

impl Scene<'_> {
    /// Starts git at the top where that changes nothing, because hooks would inherit variables,
    /// and take every repository for this one.
    pub(super) fn pin(&self, target: &GitTarget, order: &mut Order<'_>, argv: &mut Vec<OsString>) {
        let callers = self.shared.engine.project.surroundings.variables.keys();
        let mut variables = order.changes.iter().map(|(name, _)| name).chain(callers);
        let chooses_itself = target.call.git_dir.is_some()
            || target.call.work_tree.is_some()
            || variables.any(|name| name == "GIT_DIR" || name == "GIT_WORK_TREE");
        if let Some(Repository { work_tree: Some(top), git_dir, .. }) = &self.repository
            && *top != target.folder
            && self.is_git
            && !chooses_itself
        {
            match self.whole_tree_subcommand(target, argv) {
                Some(at) => drop(argv.splice(at..at, ["-C".into(), top.into()])),
                None => {
                    order.export("GIT_DIR", git_dir);
                    order.export("GIT_WORK_TREE", top);
                }
            }
        }
    }

    /// Where the subcommand stands, if git's folder makes no difference to it.
    fn whole_tree_subcommand(&self, target: &GitTarget, argv: &[OsString]) -> Option<usize> {
        let texts = argv.iter().map(|word| word.to_str()).collect::<Option<Vec<_>>>()?;
        let profile = pari_needs::profile(&Vec::from_iter(texts.iter().copied().map(Word::from)));
        let (at, paths) = (profile.subcommand.start, &self.shared.engine.paths);
        let (name, rest) = texts.get(at..)?.split_first()?;
        let is_alone = profile.operands.iter().all(|&operand| operand <= at);
        let values = rest.iter().filter_map(|word| word.rsplit('=').next());
        let mut relative = (values.chain(profile.mentions.iter().filter_map(Word::literal)))
            .filter(|word| !word.is_empty() && !word.starts_with('/'));
        let has_paths = rest.iter().any(|it| it.starts_with("--pathspec") || it.contains(":."));
        let is_whole = !has_paths
            && (WHOLE_TREE.contains(name) || (WHOLE_TREE_ALONE.contains(name) && is_alone));
        (is_whole && !relative.any(|word| paths.view()(&target.folder.join(word)).exists()))
            .then_some(at)
    }
}
