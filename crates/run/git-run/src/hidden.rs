//! What git makes of hidden files: it has to compare the tracked ones, and leave the others alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::iter::successors;

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_git::{Config, Setting};
use pari_grant::Grant;
use pari_needs::{GitPurpose, WorkTreeUse};
use pari_os::{is_within, parent_of};
use pari_paths::{Access, ProjectScan, lossy};
use pari_policy::RunPlan;
use pari_project::Context;
use pari_sandbox::SandboxSpec;

use crate::setup::GitSetup;

/// Where a sandbox has each repository's excludes file, and the settings file that names it.
const EXCLUDES: &str = "/run/pari/ignored";
const EXCLUDES_CONFIG: &str = "/run/pari/ignoring";
const ATTRIBUTES: &str = "/run/pari/attributes";

/// A required filter that fails keeps every form of `git add` from storing a redacted copy, which
/// a later checkout would write over the real file.
const FILTER_ATTRIBUTE: &str = "filter=pari-redacted";
const FAILING_FILTER: &str = "[filter \"pari-redacted\"]\nrequired\nclean = echo pari: %f holds placeholders and cannot be added >&2 && false\n";

/// Whether a part is a git that would report a hidden tracked file as deleted.
pub fn compares_work_tree(part: &RunPlan) -> bool {
    work_tree_use(part) == WorkTreeUse::Compares
}

/// Whether a part is a git that brings another commit's files, and spares untracked ones.
pub(crate) fn checks_out(part: &RunPlan) -> bool {
    work_tree_use(part) == WorkTreeUse::ChecksOut
}

fn work_tree_use(part: &RunPlan) -> WorkTreeUse {
    part.git.as_ref().map_or(WorkTreeUse::Other, |target| target.call.work_tree_use)
}

/// Whether a process with these words is a git that updates tracked files.
pub fn is_checking_out(words: &[String]) -> bool {
    let profile = pari_needs::profile(&Vec::from_iter(words.iter().map(|it| Word::from(&**it))));
    profile.git.is_some_and(|call| {
        matches!(call.work_tree_use, WorkTreeUse::ChecksOut | WorkTreeUse::Resets)
    })
}

/// Gives each repository an excludes file with what is hidden in it, and returns the settings that
/// make git read those files.
pub(crate) fn ignore_hidden_files(
    spec: &mut SandboxSpec,
    context: &Context,
    scan: &ProjectScan,
    config: &Config,
    setup: &GitSetup,
) -> Vec<Setting> {
    let project = &context.project;
    if matches!(setup.purpose, Some(GitPurpose::Sweep | GitPurpose::Stash)) {
        // A mask is /dev/null, and git neither adds nor stashes a device, even by force.
        for path in &spec.regions.redacted {
            spec.regions.at.insert(path.clone(), Access::HiddenFile);
        }
    }
    if setup.checks_out {
        // git stops before it would overwrite an untracked file, but overwrites an ignored one.
        return Vec::new();
    }
    let mut ignored: Vec<_> =
        scan.secret_files().iter().map(|file| lossy(file.path().into())).collect();
    if setup.compares || spec.grants.contains(&Grant::GitWrite) {
        let masks = spec.regions.at.iter().filter(|(_, access)| *access == Access::HiddenFile);
        ignored.extend(masks.map(|(path, _)| lossy(path.clone())));
    }
    if setup.purpose == Some(GitPurpose::Stash) {
        // Otherwise the project's rules would be gone until the stash is applied.
        ignored.extend(pari_clients::protected().map(|name| project.root().join(name)));
    }

    let mut never_added = BTreeSet::<OsString>::new();
    if spec.grants.contains(&Grant::GitWrite) {
        never_added.extend(spec.regions.redacted.iter().map(Into::into));
    }
    let mut settings = Vec::new();
    for (number, (tree, files)) in by_work_tree(context, scan, ignored).into_iter().enumerate() {
        let variables = &project.surroundings.variables;
        let is_hidden = |path: &Utf8Path| spec.hides(path.as_ref());
        let patterns = pari_credentials::excludes(config, variables, &tree.top, &files, &is_hidden);
        let excludes = format!("{EXCLUDES}-{number}");
        let include = format!("{EXCLUDES_CONFIG}-{number}");
        let condition = pari_git::as_pattern(tree.git_dir.as_str());
        settings.push(Setting::new(&format!("includeIf.gitdir:{condition}.path"), Some(&include)));
        let mut config_text = format!("[core]\nexcludesFile = {excludes}\n");
        let mut redacted = files;
        redacted.retain(|file| never_added.contains(file.as_os_str()));
        if !redacted.is_empty() {
            let lines = pari_credentials::attributes(
                config,
                variables,
                &tree.top,
                &redacted,
                FILTER_ATTRIBUTE,
                &is_hidden,
            );
            let attributes = format!("{ATTRIBUTES}-{number}");
            config_text += &format!("attributesFile = {attributes}\n{FAILING_FILTER}");
            spec.add_file(attributes, lines);
        }
        spec.add_file(include, config_text);
        spec.add_file(excludes, patterns);
    }
    settings
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct WorkTree {
    top: Utf8PathBuf,
    git_dir: Utf8PathBuf,
}

/// The project's files among these, grouped by the work tree that each lies in.
fn by_work_tree(
    context: &Context,
    scan: &ProjectScan,
    files: Vec<Utf8PathBuf>,
) -> BTreeMap<WorkTree, Vec<Utf8PathBuf>> {
    let root = context.project.root();
    let outermost = context.project.repository.as_ref().and_then(|it| it.work_tree.as_deref());
    let mut tops: BTreeSet<OsString> = scan.repositories().map(Into::into).collect();
    tops.insert(root.into());
    // A project can have thousands of such files, so each work tree is looked up only once.
    let mut by_top = BTreeMap::<&OsStr, Vec<_>>::new();
    let mut around_project = Vec::new();
    for file in files {
        let mut folders = successors(parent_of(file.as_ref()), |folder| parent_of(folder));
        match folders.find_map(|folder| tops.get(folder.as_os_str())) {
            _ if !is_within(file.as_ref(), outermost.unwrap_or(root).as_ref()) => {}
            Some(top) => by_top.entry(top).or_default().push(file),
            None => around_project.push((file.parent().unwrap_or(root).to_owned(), vec![file])),
        }
    }
    let by_top = by_top.into_iter().map(|(top, files)| (lossy(top.into()), files));
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    for (top, files) in by_top.chain(around_project) {
        let tree =
            match context.repository_at(&top).and_then(|it| Some((it.work_tree?, it.git_dir))) {
                Some((top, git_dir)) => WorkTree { top, git_dir },
                // The command may be about to run `git init`.
                None => WorkTree { top: root.to_owned(), git_dir: root.join(".git") },
            };
        grouped.entry(tree).or_default().extend(files);
    }
    grouped
}
