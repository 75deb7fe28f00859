//! A checkout has no network, so LFS leaves a pointer for each file that it would have to download.
//! `git lfs pull` then follows as a command of its own, and the checkout's hooks gain nothing by it.

use std::collections::BTreeSet;
use std::ffi::OsString;

use camino::Utf8PathBuf;
use pari_git::{Config, RemoteUrl, Repository, read_file};
use pari_grant::Grant;
use pari_init::gate::Answer;

use super::Scene;
use crate::Exit;
use crate::outfit::Order;
use crate::shared::Shared;

/// Set wherever LFS is installed.
const FILTER: &str = "filter.lfs.smudge";

/// A store with nothing in it. Asking the real one would cost a question, and then want a login.
const NO_SERVER: &str = "file:///dev/null";

/// The line that completes a checkout, and ends as that did.
pub(crate) struct Pull(pub(crate) String);

/// A git write that reaches no remote, and its repository as it was before.
pub(super) struct Checkout {
    repository: Repository,
    failures: BTreeSet<OsString>,
    work_trees: Vec<Repository>,
}

impl Checkout {
    pub(super) fn prepare(scene: &Scene<'_>, order: &mut Order<'_>) -> Option<Self> {
        if !scene.remotes.is_empty() || order.grants.contains(&Grant::Network) {
            return None;
        }
        // Or else it would stop half way.
        order.export("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "1");
        let can_follow = scene.is_git && !scene.judged.subject.contains("lfs");
        let has_lfs = scene.config.get(FILTER).is_some();
        let repository = scene.repository.clone().filter(|_| can_follow && has_lfs)?;
        let is_far = |url: &RemoteUrl| !matches!(url, RemoteUrl::Local(_));
        let is_online = scene.shared.everywhere.contains(&Grant::Network);
        if !is_online && scene.config.remote_urls(None, false).iter().any(is_far) {
            order.git.set("lfs.url", NO_SERVER);
        }
        let work_trees = repository.linked_work_trees(&scene.shared.engine.paths.view());
        Some(Self { failures: failures(scene.shared, &repository), work_trees, repository })
    }

    /// What is left to do, if a download failed.
    pub(super) fn finish(self, shared: &Shared, answer: &Answer) -> Option<Pull> {
        let &Answer::Ended(Exit::Code(status)) = answer else { return None };
        failures(shared, &self.repository).difference(&self.failures).next()?;
        let now = self.repository.linked_work_trees(&shared.engine.paths.view());
        let added = now.into_iter().find(|tree| !self.work_trees.contains(tree));
        let top: Utf8PathBuf = added.unwrap_or(self.repository).work_tree?;
        let pull = pari_bash::join(&["git", "-C", top.as_str(), "lfs", "pull"]);
        Some(Pull(format!("{pull} >&2 && exit {status}")))
    }
}

impl Shared {
    /// Whether git runs LFS in the project, or will once the line has checked something out.
    pub(crate) fn uses_lfs(&self, config: &Config) -> bool {
        let project = &self.engine.project;
        let tracks = |text: Vec<u8>| String::from_utf8_lossy(&text).contains("filter=lfs");
        config.get(FILTER).is_some()
            && (project.roots.git.iter().any(|git| git.join("lfs").exists())
                || read_file(&project.root().join(".gitattributes")).is_ok_and(tracks))
    }
}

/// LFS writes a file for each download that fails.
fn failures(shared: &Shared, repository: &Repository) -> BTreeSet<OsString> {
    let logs = shared.engine.paths.view()(&repository.common_dir.join("lfs/logs"));
    logs.read_dir().into_iter().flatten().flatten().map(|log| log.file_name()).collect()
}
