//! A checkout has no network, so LFS leaves a pointer for each file that it would have to download.
//! `git lfs pull` then follows as a command of its own, and the checkout's hooks gain nothing by it.

use std::collections::BTreeSet;
use std::ffi::OsString;

use camino::Utf8PathBuf;
use pari_git::{Config, RemoteUrl, Repository, read_file};
use pari_grant::{Grant, Grants};
use pari_init::message::Exit;
use pari_project::Context;

use crate::context::GitContext;
use crate::setup::GitSetup;

/// The setting that is there wherever LFS is installed.
const FILTER: &str = "filter.lfs.smudge";

/// An LFS server with nothing in it. Asking the real one would cost a question, and then want a login.
const NO_SERVER: &str = "file:///dev/null";

/// The line that completes a checkout, and exits with the checkout's status.
pub struct LfsPull(pub String);

/// A git write that reaches no remote, and its repository as it was before.
pub(crate) struct Checkout {
    repository: Repository,
    failures: BTreeSet<OsString>,
    work_trees: Vec<Repository>,
}

impl Checkout {
    pub(crate) fn prepare(
        git: &GitContext<'_>,
        setup: &mut GitSetup,
        grants: &Grants,
    ) -> Option<Self> {
        if !git.remotes.is_empty() || grants.contains(&Grant::Network) {
            return None;
        }
        // Otherwise the checkout would stop half way.
        setup.export("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "1");
        let is_lfs = git.part.git.as_ref().is_some_and(|target| target.call.is_lfs);
        if !git.is_git() || is_lfs || git.config.get(FILTER).is_none() {
            return None;
        }
        let repository = git.repository.clone()?;
        let remotes = git.config.remote_urls(None, false);
        let needs_network = remotes.iter().any(|url| !matches!(url, RemoteUrl::Local(_)));
        if needs_network && !git.line.common_grants.contains(&Grant::Network) {
            setup.set_config("lfs.url", NO_SERVER);
        }
        let context = git.line.context;
        let work_trees = repository.linked_work_trees(&context.paths.view());
        Some(Self { failures: failures(context, &repository), work_trees, repository })
    }

    /// What is left to do, if a download failed.
    pub(crate) fn finish(self, context: &Context, exit: Exit) -> Option<LfsPull> {
        let Exit::Code(status) = exit else { return None };
        if failures(context, &self.repository).is_subset(&self.failures) {
            return None;
        }
        let now = self.repository.linked_work_trees(&context.paths.view());
        let added = now.into_iter().find(|tree| !self.work_trees.contains(tree));
        let top: Utf8PathBuf = added.unwrap_or(self.repository).work_tree?;
        let pull = pari_bash::join(&["git", "-C", top.as_str(), "lfs", "pull"]);
        Some(LfsPull(format!("{pull} >&2 && exit {status}")))
    }
}

/// Whether git runs LFS in the project, or will once the line has checked something out.
pub(crate) fn is_used(context: &Context, config: &Config) -> bool {
    if config.get(FILTER).is_none() {
        return false;
    }
    let project = &context.project;
    if project.roots.git.iter().any(|git| git.join("lfs").exists()) {
        return true;
    }
    let attributes = read_file(&project.root().join(".gitattributes")).unwrap_or_default();
    String::from_utf8_lossy(&attributes).contains("filter=lfs")
}

/// The names of the log files that LFS writes, one for each download that fails.
fn failures(context: &Context, repository: &Repository) -> BTreeSet<OsString> {
    let logs = context.paths.view()(&repository.common_dir.join("lfs/logs"));
    logs.read_dir().into_iter().flatten().flatten().map(|log| log.file_name()).collect()
}
