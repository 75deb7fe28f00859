//! What every sandbox is shown of the user's settings: all that is harmless, and no credential.

use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_grant::{Grant, Grants};
use pari_paths::{Access, Regions, lossy};

use crate::Variables;
use crate::line::Shared;
use crate::outfit::Order;
use crate::variables::set;

/// Where a sandbox has the list of what git is to ignore.
const IGNORED: &str = "/run/pari/ignored";

/// Where it has room for what LFS would put in a read-only `.git`.
const LFS_SCRATCH: &str = "/tmp/.pari-lfs";

impl Shared {
    /// Shows settings files without the credentials in them.
    pub(crate) fn stand_in(&self, regions: &mut Regions, order: &mut Order<'_>, grants: &Grants) {
        let project = &self.engine.project;
        // git replaces its settings file to save an upstream, which a mount would prevent.
        let repository = project.repository.as_ref().filter(|_| !grants.contains(&Grant::GitWrite));
        let found = pari_credentials::stand_ins(
            &project.roots.home,
            &project.surroundings.variables,
            repository,
            &|path| is_secret(regions, path),
        );
        let is_denied = |path: &Utf8Path| {
            self.engine.policy.limits().unreadable.iter().any(|denied| denied.covers(path))
        };
        for file in found.files.into_iter().filter(|file| !is_denied(&file.path)) {
            let path = PathBuf::from(file.path);
            let is_named = |grant: &Grant| matches!(grant, Grant::Read(named) | Grant::Write(named) if self.engine.paths.follow(named.as_path().as_ref()).real == path);
            if !grants.iter().any(is_named) && self.engine.paths.on_host(&path) == path {
                regions.stand_in(path, file.content);
            }
        }
        for (path, content) in order.files.drain(..) {
            regions.at.insert(path, Access::StandIn(content));
        }
    }

    /// Makes git inside read the project as git outside does.
    pub(crate) fn fit_git(
        &self,
        regions: &mut Regions,
        variables: &mut Variables,
        order: &Order<'_>,
        grants: &Grants,
    ) {
        let project = &self.engine.project;
        let config = self.engine.git_config(project.repository.as_ref());
        let mut settings: Vec<_> =
            order.git_settings.iter().map(|(key, value)| (*key, value.as_str())).collect();
        let ignored: Vec<_> = self.survey.hidden_dotenv().map(|path| lossy(path.into())).collect();
        if !ignored.is_empty() {
            let top = project
                .repository
                .as_ref()
                .and_then(|found| found.work_tree.as_deref())
                .unwrap_or(project.root());
            let list = pari_credentials::excludes(
                &config,
                &project.surroundings.variables,
                top,
                &ignored,
                &|path| is_secret(regions, path),
            );
            regions.at.insert(IGNORED.into(), Access::StandIn(list));
            settings.push(("core.excludesFile", IGNORED));
        }
        if !grants.contains(&Grant::GitWrite) {
            set(variables, "GIT_OPTIONAL_LOCKS", "0");
            if project.roots.git.iter().any(|git| git.join("lfs").exists()) {
                settings.push(("lfs.storage", LFS_SCRATCH));
            }
        }
        variables.extend(pari_credentials::git_variables(&config, &settings));
    }
}

fn is_secret(regions: &Regions, path: &Utf8Path) -> bool {
    let path = Path::new(path);
    regions.is_hidden(path) || matches!(regions.at.get(path), Some(Access::Hint(_)))
}
