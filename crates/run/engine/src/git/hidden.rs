//! What git makes of hidden files: it has to compare the tracked ones, and leave the others alone.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use pari_bash::Word;
use pari_git::Config;
use pari_grant::SETTINGS;
use pari_needs::GitPurpose;
use pari_paths::{Access, Regions, lossy};
use pari_policy::PartDecision;

use super::Fitting;
use crate::shared::Shared;
use crate::stand_ins::is_secret;

/// The commands that only read, and tell how the work tree differs from the index.
const COMPARING: [&str; 6] =
    ["git status", "git diff", "git diff-files", "git diff-index", "git describe", "git ls-files"];

/// The subcommands that bring another commit's files, and spare untracked ones.
const CHECKING_OUT: [&str; 9] =
    ["am", "bisect", "checkout", "cherry-pick", "merge", "pull", "rebase", "revert", "switch"];

/// Where a sandbox has each list of what git is to ignore, and the settings that name it.
const IGNORED: &str = "/run/pari/ignored";
const IGNORING: &str = "/run/pari/ignoring";

impl Shared {
    /// Whether a command needs a sandbox of its own, because the base hides files that git tracks.
    pub(crate) fn misleads_git(&self, judged: &PartDecision) -> bool {
        let (paths, limits) = (&self.engine.paths, self.engine.policy.limits());
        let hides_tracked = || matches!(paths.hides_tracked(&self.survey, limits), Ok(true));
        COMPARING.contains(&judged.subject.as_str())
            && self.tools.is_some()
            && *self.hides_tracked.get_or_init(hides_tracked)
    }

    /// Has each repository ignore what is hidden in it.
    pub(crate) fn ignore_hidden(
        &self,
        regions: &mut Regions,
        git: &mut Fitting,
        config: &Config,
        writes: bool,
    ) {
        let (project, errand) = (&self.engine.project, git.errand.as_ref());
        if matches!(errand, Some(GitPurpose::Sweep | GitPurpose::Stash)) {
            // git neither adds nor stashes a device, even by force.
            let hints = regions.at.values_mut().filter(|access| matches!(access, Access::Hint(_)));
            hints.for_each(|access| *access = Access::HiddenFile);
        }
        if git.checks_out {
            // It stops before it would overwrite an untracked file, but not an ignored one.
            return;
        }
        let is_for_git = writes || git.compares;
        let masks = regions.at.iter().filter(|(_, it)| is_for_git && **it == Access::HiddenFile);
        let hidden = self.survey.hidden_dotenv().chain(masks.map(|(path, _)| path.as_path()));
        let mut ignored: Vec<_> = hidden.map(|path| lossy(path.into())).collect();
        if errand == Some(&GitPurpose::Stash) {
            // Or else the project's rules would be gone until the stash is applied.
            ignored.extend(SETTINGS.iter().map(|name| project.root().join(name)));
        }

        for (number, ((top, git_dir), files)) in self.by_repository(ignored).into_iter().enumerate()
        {
            let (list, settings) = (format!("{IGNORED}-{number}"), format!("{IGNORING}-{number}"));
            let (variables, is_secret) =
                (&project.surroundings.variables, |it: &_| is_secret(regions, it));
            let patterns = pari_credentials::excludes(config, variables, &top, &files, &is_secret);
            let only_there = pari_git::as_pattern(git_dir.as_str());
            git.set(&format!("includeIf.gitdir:{only_there}.path"), &settings);
            let setting = format!("[core]\nexcludesFile = {list}\n");
            regions.at.insert(settings.into(), Access::StandIn(setting.into()));
            regions.at.insert(list.into(), Access::StandIn(patterns));
        }
    }

    /// The project's files among these, by the top of their work tree and its git folder.
    fn by_repository(
        &self,
        files: Vec<Utf8PathBuf>,
    ) -> BTreeMap<(Utf8PathBuf, Utf8PathBuf), Vec<Utf8PathBuf>> {
        let (engine, mut grouped) = (&self.engine, BTreeMap::<_, Vec<_>>::new());
        let root = engine.project.root();
        let outermost = engine.project.repository.as_ref().and_then(|it| it.work_tree.as_deref());
        for file in files.into_iter().filter(|file| file.starts_with(outermost.unwrap_or(root))) {
            let found = file.parent().and_then(|folder| engine.repository_at(folder));
            let found = found.and_then(|it| Some((it.work_tree?, it.git_dir)));
            // Without one, the command may be about to make it.
            let place = found.unwrap_or_else(|| (root.to_owned(), root.join(".git")));
            grouped.entry(place).or_default().push(file);
        }
        grouped
    }
}

/// Whether the command that messages call `subject` is one of [`CHECKING_OUT`].
pub(super) fn checks_out(subject: &str) -> bool {
    subject
        .strip_prefix("git ")
        .and_then(|it| it.split(' ').next())
        .is_some_and(|it| CHECKING_OUT.contains(&it))
}

/// Whether a process with these words is a git that updates tracked files.
pub(crate) fn is_checking_out(words: &[String]) -> bool {
    let profile = pari_needs::profile(&Vec::from_iter(words.iter().map(|it| Word::from(&**it))));
    let subcommand = words.get(profile.subcommand.start).map_or("", String::as_str);
    profile.git.is_some() && (CHECKING_OUT.contains(&subcommand) || subcommand == "reset")
}
