//! What git makes of hidden files: it has to compare the tracked ones, and leave the others alone.

use pari_git::Config;
use pari_grant::SETTINGS;
use pari_needs::Errand;
use pari_paths::{Access, Regions, lossy};
use pari_policy::Judged;

use crate::outfit::Order;
use crate::shared::Shared;
use crate::stand_ins::is_secret;

/// The commands that only read, and tell how the work tree differs from the index.
const COMPARING: [&str; 6] =
    ["git status", "git diff", "git diff-files", "git diff-index", "git describe", "git ls-files"];

/// Where a sandbox has the list of what git is to ignore, and the settings that name it.
const IGNORED: &str = "/run/pari/ignored";
const IGNORING: &str = "/run/pari/ignoring";

impl Shared {
    /// Whether a command needs a sandbox of its own, because the base hides files that git tracks.
    pub(crate) fn misleads_git(&self, judged: &Judged) -> bool {
        let (paths, limits) = (&self.engine.paths, self.engine.policy.limits());
        let hides_tracked = || matches!(paths.hides_tracked(&self.survey, limits), Ok(true));
        COMPARING.contains(&judged.subject.as_str())
            && self.tools.is_some()
            && *self.hides_tracked.get_or_init(hides_tracked)
    }

    /// Has the repository that a command works in, and no other, ignore what is hidden there.
    pub(crate) fn ignore_hidden(
        &self,
        regions: &mut Regions,
        order: &mut Order<'_>,
        config: &Config,
        writes: bool,
    ) {
        let (project, errand) = (&self.engine.project, order.git.errand.as_ref());
        if matches!(errand, Some(Errand::Sweep | Errand::Stash)) {
            // git neither adds nor stashes a device, even by force.
            let hints = regions.at.values_mut().filter(|access| matches!(access, Access::Hint(_)));
            hints.for_each(|access| *access = Access::HiddenFile);
        }
        let is_for_git = writes || order.git.compares;
        let masks =
            regions.at.iter().filter(|(_, access)| is_for_git && **access == Access::HiddenFile);
        let hidden = self.survey.hidden_dotenv().chain(masks.map(|(path, _)| path.as_path()));
        let mut ignored: Vec<_> = hidden.map(|path| lossy(path.into())).collect();
        if errand == Some(&Errand::Stash) {
            // Or else the project's rules would be gone until the stash is applied.
            ignored.extend(SETTINGS.iter().map(|name| project.root().join(name)));
        }

        let repository = order.repositories.first().or(project.repository.as_ref());
        let top = repository.and_then(|it| it.work_tree.as_deref()).unwrap_or(project.root());
        ignored.retain(|path| path.starts_with(top));
        if ignored.is_empty() {
            return;
        }
        let (variables, is_secret) =
            (&project.surroundings.variables, |it: &_| is_secret(regions, it));
        let list = pari_credentials::excludes(config, variables, top, &ignored, &is_secret);
        let setting = format!("[core]\nexcludesFile = {IGNORED}\n");
        regions.at.insert(IGNORED.into(), Access::StandIn(list));
        regions.at.insert(IGNORING.into(), Access::StandIn(setting.into()));
        let git_dir = repository.map_or_else(|| top.join(".git"), |it| it.git_dir.clone());
        let only_there =
            format!("includeIf.gitdir:{}.path", pari_git::as_pattern(git_dir.as_str()));
        order.git.set(&only_there, IGNORING);
    }
}
