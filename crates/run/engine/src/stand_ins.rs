//! What every sandbox is shown of the user's settings: all that is harmless, and no credential.

use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_credentials::SshFiles;
use pari_git::{Config, Setting, variable};
use pari_grant::{Grant, Grants, Place};
use pari_paths::{Access, Regions};

use crate::Variables;
use crate::outfit::Order;
use crate::shared::Shared;
use crate::variables::set;

/// Where a sandbox has room for what LFS would put in a read-only `.git`.
const LFS_SCRATCH: &str = "/tmp/.pari-lfs";

const SIGNING_KEYS: [&str; 3] = ["commit.gpgSign", "tag.gpgSign", "tag.forceSignAnnotated"];

impl Shared {
    /// Shows settings files without the credentials in them.
    pub(crate) fn stand_in(
        &self,
        regions: &mut Regions,
        order: &Order<'_>,
        grants: &Grants,
        config: &Config,
    ) {
        let project = &self.engine.project;
        let found = pari_credentials::stand_ins(
            config,
            &project.surroundings.variables,
            project.repository.as_ref(),
            &|path| is_secret(regions, path),
        );
        let is_denied = |path: &Utf8Path| {
            self.engine.policy.limits().unreadable.iter().any(|denied| denied.covers(path))
        };
        for file in found.into_iter().filter(|it| !is_denied(&it.path) && !self.is_source(&it.path))
        {
            let path = PathBuf::from(file.path);
            if !self.is_named(&path, grants) && self.engine.paths.on_host(&path) == path {
                regions.stand_in(path, file.content);
            }
        }
        for (path, content) in order.files.iter().cloned() {
            regions.at.insert(path, Access::StandIn(content));
        }
    }

    /// Makes git inside work as git outside does.
    pub(crate) fn fit_git(
        &self,
        regions: &mut Regions,
        order: &mut Order<'_>,
        grants: &Grants,
        config: Config,
    ) -> GitSettings {
        let git = &mut order.git;
        self.fit_ssh(regions, &config, grants);
        regions.sockets.extend(git.sockets.iter().map(|(inside, _)| inside.clone()));
        regions
            .at
            .extend(git.sockets.iter().cloned().map(|(inside, real)| (inside, Access::Read(real))));
        regions.at.extend(git.folder.clone().map(|(inside, real)| (inside, Access::Write(real))));

        let writes = grants.contains(&Grant::GitWrite);
        self.ignore_hidden(regions, git, &config, writes);
        if !writes && self.uses_lfs(&config) {
            git.set("lfs.storage", LFS_SCRATCH);
        }
        if writes {
            // A process that is left behind ends with the sandbox, and would leave its lock.
            git.set("maintenance.autoDetach", "false");
            git.set("gc.autoDetach", "false");
        } else {
            // A test suite's commits in /tmp have no key to be signed with.
            let on = SIGNING_KEYS.iter().filter(|key| config.get_bool(key) == Some(true));
            on.for_each(|key| git.set(key, "false"));
        }
        GitSettings { config, more: git.settings.clone(), writes }
    }

    /// Keys that are kept outside `~/.ssh` open and close with it.
    fn fit_ssh(&self, regions: &mut Regions, config: &Config, grants: &Grants) {
        let project = &self.engine.project;
        let has_keys = self.is_named(&self.real(&project.roots.home.join(".ssh")), grants);
        if has_keys || grants.contains(&Grant::Network) {
            for copy in SshFiles::owned_copies(&project.roots.home) {
                if !is_secret(regions, &copy.path) {
                    regions.at.insert(copy.path.into(), Access::StandIn(copy.content));
                }
            }
        }
        if !has_keys {
            for key in SshFiles::stray_keys(config, &project.surroundings.variables) {
                // git would see a tracked one as changed.
                let stays = key.starts_with(project.root()) || self.is_named(key.as_ref(), grants);
                if !stays && !is_secret(regions, &key) {
                    regions.hide(key.as_ref());
                }
            }
        }
    }

    /// Whether the project tracks a file, as one of dotfiles does. git would commit its stand-in.
    fn is_source(&self, path: &Utf8Path) -> bool {
        let (engine, view) = (&self.engine, self.engine.paths.view());
        path.starts_with(engine.project.root())
            && matches!(engine.paths.place(path.as_ref()), Place::Project | Place::Settings)
            && (engine.project.repository.as_ref())
                .is_some_and(|repository| pari_git::tracked(repository, path, &view).is_some())
    }

    fn is_named(&self, real: &Path, grants: &Grants) -> bool {
        grants.iter().any(|grant| match grant {
            Grant::Read(named) | Grant::Write(named) => self.real(named.as_path()) == real,
            _ => false,
        })
    }

    fn real(&self, path: &Utf8Path) -> PathBuf {
        self.engine.paths.follow(path.as_ref()).real
    }
}

/// What git in one sandbox is told through its variables.
pub(crate) struct GitSettings {
    config: Config,
    more: Vec<Setting>,
    writes: bool,
}

impl GitSettings {
    /// Adds them to `variables`, which name the sandbox's proxy by now.
    pub(crate) fn pass_in(mut self, variables: &mut Variables, host_network: bool) {
        if !self.writes {
            set(variables, "GIT_OPTIONAL_LOCKS", "0");
        }
        if !host_network {
            // A proxy in git's settings beats the variables, and is out of this sandbox's reach.
            let settings = self.config.entries().iter().map(|entry| &entry.setting);
            let proxies =
                settings.filter(|it| matches!(it.parts(), ("http" | "remote", _, "proxy")));
            let own = variable(variables, "https_proxy");
            let keys = proxies.map(|it| &it.key).filter(|key| !key.contains('@'));
            self.more.extend(keys.map(|key| Setting::new(key, own)));
        }
        variables.extend(pari_credentials::git_variables(&self.config, &self.more));
    }
}

pub(crate) fn is_secret(regions: &Regions, path: &Utf8Path) -> bool {
    let path = Path::new(path);
    regions.is_hidden(path) || matches!(regions.at.get(path), Some(Access::Hint(_)))
}
