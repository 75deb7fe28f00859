//! The answers that the pure decision needs from this machine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Config, RemoteUrl, Repository, expand_path, read_file};
use pari_grant::Place;
use pari_paths::lossy;
use pari_policy::{Facts, Remote, RemoteName};

use crate::Engine;

impl Engine {
    /// Each program of this name that the caller's `PATH` leads to, first one first.
    pub(crate) fn programs(&self, name: &str, folder: &Utf8Path) -> impl Iterator<Item = PathBuf> {
        let path = self.project.surroundings.variables.get(OsStr::new("PATH"));
        let folders = path
            .into_iter()
            .flat_map(std::env::split_paths)
            .map(|entry| folder.as_std_path().join(entry));
        let folders = std::env::join_paths(folders).ok();
        let found = which::which_in_global(name.to_owned(), folders).into_iter().flatten();
        let named = name.contains('/').then(|| folder.join(name).into());
        let is_named = named.is_some();
        named.into_iter().chain(found.filter(move |_| !is_named))
    }

    /// The first program of this name that no sandbox could have written.
    pub(crate) fn trusted_program(&self, name: &str) -> Option<PathBuf> {
        self.programs(name, self.project.root())
            .find(|program| !self.paths.is_within_reach(program))
    }

    pub(crate) fn repository_at(&self, folder: &Utf8Path) -> Option<Repository> {
        Repository::discover(&lossy(self.paths.follow(folder.as_ref()).real), &self.paths.view())
    }

    pub(crate) fn git_config(&self, repository: Option<&Repository>) -> Config {
        Config::load(
            self.home(),
            &self.project.surroundings.variables,
            repository,
            &self.paths.view(),
        )
    }

    /// Where a remote that a command names leads. The default one stands in for a hole.
    pub(crate) fn remote_urls(
        &self,
        repository: Option<&Repository>,
        config: &Config,
        remote: &RemoteName,
        push: bool,
    ) -> Vec<RemoteUrl> {
        let urls = |name| config.remote_urls(name, push);
        match remote {
            RemoteName::Default => urls(None),
            RemoteName::Named(name) => urls(name.literal()),
            RemoteName::All => config.remotes().into_iter().map(Some).flat_map(urls).collect(),
            RemoteName::Submodules => {
                let view = self.paths.view();
                let of = |repository: &Repository, config: &Config| {
                    let list =
                        repository.work_tree.as_ref().map(|top| view(&top.join(".gitmodules")));
                    config.submodule_urls(
                        &list.and_then(|list| read_file(&list).ok()).unwrap_or_default(),
                    )
                };
                let inner = repository.iter().flat_map(|own| own.submodules(&view));
                let inner = inner.flat_map(|inner| of(&inner, &self.git_config(Some(&inner))));
                repository.iter().flat_map(|own| of(own, config)).chain(inner).collect()
            }
        }
    }

    /// Whether this is the project's repository, by way of any of its work trees.
    pub(crate) fn is_projects(&self, repository: &Repository) -> bool {
        repository.is_verified() && self.project.roots.git.contains(&repository.common_dir)
    }

    /// Whether this is the project's repository or a submodule, whose settings no sandbox could
    /// have written unwatched.
    pub(crate) fn is_guarded(&self, repository: &Repository) -> bool {
        let is_within = |git| repository.common_dir.starts_with(git);
        repository.is_verified() && self.project.roots.git.iter().any(is_within)
    }
}

impl Facts for Engine {
    fn home(&self) -> &Utf8Path {
        &self.project.roots.home
    }

    fn project(&self) -> &Utf8Path {
        self.project.root()
    }

    fn locate(&self, path: &Utf8Path) -> (Utf8PathBuf, Place) {
        let (real, place) = self.paths.locate(Path::new(path));
        (lossy(real), place)
    }

    fn is_trusted(&self, program: &str, folder: &Utf8Path) -> bool {
        self.programs(program, folder)
            .next()
            .is_none_or(|program| !self.paths.is_within_reach(&program))
    }

    fn repository(&self, folder: &Utf8Path) -> Option<pari_policy::Repository> {
        let found = self.repository_at(folder)?;
        let is_projects = self.is_projects(&found);
        let work_tree = found.work_tree.unwrap_or(found.git_dir);
        Some(pari_policy::Repository { git: found.common_dir, work_tree, is_projects })
    }

    fn git_alias(&self, folder: &Utf8Path, name: &str) -> Option<String> {
        self.git_config(self.repository_at(folder).as_ref()).alias(name).map(str::to_owned)
    }

    fn git_remotes(&self, folder: &Utf8Path, remote: &RemoteName, push: bool) -> Vec<Remote> {
        let repository = self.repository_at(folder);
        // git runs from the top of its work tree.
        let top =
            repository.as_ref().and_then(|found| found.work_tree.as_deref()).unwrap_or(folder);
        let known = |url| match url {
            RemoteUrl::Github(_) => Some(Remote::Github),
            RemoteUrl::Web(host) => Some(Remote::Web(host)),
            RemoteUrl::Ssh { host, .. } => Some(Remote::Ssh(host)),
            RemoteUrl::Local(path) => {
                let named = top.join(expand_path(path.as_str(), self.home()));
                // git takes `../r` for `../r.git`, unless that is a repository by itself.
                let is_there = |path: &Utf8Path| self.paths.view()(path).exists();
                let is_whole = [".git", "HEAD"].iter().any(|it| is_there(&named.join(it)));
                let longer =
                    Some(Utf8PathBuf::from(format!("{named}.git"))).filter(|it| is_there(it));
                Some(Remote::Local(longer.filter(|_| !is_whole).unwrap_or(named)))
            }
            RemoteUrl::Other => None,
        };
        let config = self.git_config(repository.as_ref());
        let urls = self.remote_urls(repository.as_ref(), &config, remote, push);
        urls.into_iter().map(known).collect::<Option<_>>().unwrap_or_default()
    }
}
