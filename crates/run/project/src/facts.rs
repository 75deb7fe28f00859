//! The answers that the pure decision needs from this machine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Config, HttpsUrl, RemoteUrl, Repository, expand_path, read_file};
use pari_grant::{Grant, Grants, Place, Tier};
use pari_paths::{Content, FileView, ProjectScan, SecretFile, lossy, may_hold_secrets};
use pari_policy::{Access, Facts, Remote, RemoteName};

use crate::context::Context;
use crate::error::Error;

impl Context {
    /// Each program of this name on the caller's `PATH`, in the order of the search.
    pub fn programs(&self, name: &str, folder: &Utf8Path) -> Box<dyn Iterator<Item = PathBuf>> {
        if name.contains('/') {
            return Box::new(std::iter::once(folder.join(name).into()));
        }
        let path = self.project.surroundings.variables.get(OsStr::new("PATH"));
        let entries = path.into_iter().flat_map(std::env::split_paths);
        let folders = std::env::join_paths(entries.map(|it| folder.as_std_path().join(it))).ok();
        Box::new(which::which_in_global(name.to_owned(), folders).into_iter().flatten())
    }

    /// The first program of this name that no sandbox could have written.
    pub fn trusted_program(&self, name: &str) -> Option<PathBuf> {
        self.programs(name, self.project.root())
            .find(|program| !self.paths.is_within_reach(program))
    }

    /// What a sandbox without grants of its own shows at each path.
    pub fn file_view(&self) -> Result<FileView<'_>, Error> {
        self.ensure_project_is_no_credential()?;
        let scan =
            ProjectScan::new(&self.paths, self.monitor.notable_paths()?, &self.project.state_dir);
        Ok(self.paths.file_view(
            self.policy.everywhere_checked(self),
            self.policy.limits(),
            scan,
        )?)
    }

    /// The repository that git would find from this folder.
    pub fn repository_at(&self, folder: &Utf8Path) -> Option<Repository> {
        Repository::discover(&lossy(self.paths.follow(folder.as_ref()).real), &self.paths.view())
    }

    /// git's settings as they are in a repository, or outside any.
    pub fn git_config(&self, repository: Option<&Repository>) -> Config {
        Config::load(
            self.home(),
            &self.project.surroundings.variables,
            repository,
            &self.paths.view(),
        )
    }

    /// Where a remote that a command names leads. A name that is known only at run time counts as the default remote.
    pub fn remote_urls(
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
                let Some(repository) = repository else { return Vec::new() };
                let mut urls = self.submodule_urls(repository, config);
                for inner in repository.submodules(&self.paths.view()) {
                    urls.extend(self.submodule_urls(&inner, &self.git_config(Some(&inner))));
                }
                urls
            }
        }
    }

    fn submodule_urls(&self, repository: &Repository, config: &Config) -> Vec<RemoteUrl> {
        let mut list = Vec::new();
        if let Some(top) = &repository.work_tree {
            list = read_file(&self.paths.view()(&top.join(".gitmodules"))).unwrap_or_default();
        }
        config.submodule_urls(&list)
    }

    /// Whether a `read` or `write` grant spells out this very path, which has no symlinks.
    pub fn is_named_by(&self, grants: &Grants, real: &Path) -> bool {
        grants.iter().any(|grant| match grant {
            Grant::Read(named) | Grant::Write(named) => {
                self.paths.follow(named.as_path().as_ref()).real == real
            }
            _ => false,
        })
    }

    /// git's settings files that hold a credential, each with its redacted content.
    pub fn redacted_files(&self) -> Vec<pari_credentials::RedactedFile> {
        let project = &self.project;
        let is_hidden = |path: &Utf8Path| self.paths.is_in_deny_set(path.as_ref());
        let variables = &project.surroundings.variables;
        let repository = project.repository.as_ref();
        pari_credentials::redacted_git_files(
            &self.git_config(repository),
            variables,
            repository,
            &is_hidden,
        )
    }

    /// Whether this is the project's repository, by way of any of its work trees.
    pub fn is_project_repository(&self, repository: &Repository) -> bool {
        repository.is_verified() && self.project.roots.git.contains(&repository.common_dir)
    }

    /// Whether this is the project's repository or a submodule, whose settings no sandbox could
    /// have written unwatched.
    pub fn is_guarded(&self, repository: &Repository) -> bool {
        let is_within = |git| repository.common_dir.starts_with(git);
        repository.is_verified() && self.project.roots.git.iter().any(is_within)
    }
}

impl Facts for Context {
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
        self.programs(program, folder).next().is_none_or(|program| {
            !self.paths.is_within_reach(&program) && !self.private_home().may_be_private(&program)
        })
    }

    fn variable(&self, name: &str) -> Option<String> {
        pari_git::variable(&self.project.surroundings.variables, name).map(str::to_owned)
    }

    fn is_redacted(&self, path: &Utf8Path) -> bool {
        self.policy.tier() != Tier::Full
            && path.file_name().is_some_and(|name| may_hold_secrets(name.as_ref()))
            && path.exists()
            // If the project cannot be scanned, the line does not run either.
            && self.file_view().is_ok_and(|view| view.redacted_file(path.as_ref()).is_some())
    }

    fn is_hidden_whole(&self, path: &Utf8Path) -> bool {
        let Ok(view) = self.file_view() else { return false };
        let file = view.redacted_file(path.as_ref());
        file.is_some_and(|file| !matches!(file.content(), Content::Redacted(..)))
    }

    fn redacted_within(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        // rm does not follow a symlink to a folder.
        let is_folder = folder.symlink_metadata().is_ok_and(|status| status.is_dir());
        if self.policy.tier() == Tier::Full || !is_folder {
            return Vec::new();
        }
        let Ok(view) = self.file_view() else { return Vec::new() };
        let real = self.paths.follow(folder.as_ref()).real;
        let files = view.scan().secret_files().iter().map(SecretFile::path);
        files
            .filter(|path| path.starts_with(&real) && view.redacted_file(path).is_some())
            .filter_map(|path| Some(lossy(path.strip_prefix(&real).ok()?.into())))
            .collect()
    }

    fn unseen(&self, path: &Utf8Path, access: Access) -> Option<Utf8PathBuf> {
        let home = self.private_home();
        let needed = match access {
            Access::Read => home.grant_to_read(path.as_ref()),
            Access::Write => home.grant_to_write(path.as_ref()),
        };
        needed.map(lossy)
    }

    fn holds_users_files(&self, real: &Utf8Path) -> bool {
        // A work tree that this very line has made is not among the roots yet.
        real.symlink_metadata().is_ok()
            && !self.project.approved_work_trees().iter().any(|top| top == real)
    }

    fn repository(&self, folder: &Utf8Path) -> Option<pari_policy::Repository> {
        let found = self.repository_at(folder)?;
        let is_projects = self.is_project_repository(&found);
        let work_tree = found.work_tree.unwrap_or(found.git_dir);
        Some(pari_policy::Repository { git: found.common_dir, work_tree, is_projects })
    }

    fn may_have_submodules(&self, folder: &Utf8Path) -> bool {
        let top = self.repository_at(folder).and_then(|found| found.work_tree);
        top.is_none_or(|top| self.paths.view()(&top.join(".gitmodules")).exists())
    }

    fn git_alias(&self, folder: &Utf8Path, name: &str) -> Option<String> {
        self.git_config(self.repository_at(folder).as_ref()).alias(name).map(str::to_owned)
    }

    fn git_remotes(&self, folder: &Utf8Path, remote: &RemoteName, push: bool) -> Vec<Remote> {
        let repository = self.repository_at(folder);
        // git runs from the top of its work tree.
        let top =
            repository.as_ref().and_then(|found| found.work_tree.as_deref()).unwrap_or(folder);
        let config = self.git_config(repository.as_ref());
        let known = |url| match url {
            RemoteUrl::Https(url) if url.github_repository().is_some() => Some(Remote::Github),
            RemoteUrl::Https(url) if pari_credentials::has_helper(&config, &url) => {
                Some(Remote::Forge(url.host))
            }
            RemoteUrl::Https(HttpsUrl { host, .. }) | RemoteUrl::Http(host) => {
                Some(Remote::Web(host))
            }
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
        let urls = self.remote_urls(repository.as_ref(), &config, remote, push);
        urls.into_iter().map(known).collect::<Option<_>>().unwrap_or_default()
    }
}
