//! What a granted git or gh command gets beyond its mounts: one repository, a guard and a token.

use std::sync::Arc;

use camino::Utf8PathBuf;
use pari_credentials::{NoToken, Scope, github_token};
use pari_git::{Config, RemoteUrl, Repository};
use pari_grant::Grant;
use pari_guard::{Purpose, Watch};
use pari_needs::{RemoteName, Unusual};
use pari_paths::lossy;
use pari_policy::{GitTarget, Judged, Remote};
use pari_proxy::{Authority, Interception, Upstream};

use crate::Error;
use crate::keys::Keys;
use crate::line::Shared;
use crate::outfit::Order;
use crate::stage::Service;

/// Where a sandbox has the authorities to trust, the proxy's own among them.
const AUTHORITIES: &str = "/run/pari/authorities.pem";

/// gh will not start without a token, though the proxy replaces whatever it sends.
const PLACEHOLDER: &str = "added-outside-the-sandbox";

/// The preparations for one granted command. Dropping it undoes what was not used.
#[derive(Default)]
pub(crate) struct GitRun {
    /// What to look after while it runs.
    pub(crate) watch: Option<Watch>,
    /// What answers the gates of its ssh and its signing program.
    pub(crate) service: Option<Service>,
    /// Folders that were made to be mounted.
    made: Vec<Utf8PathBuf>,
}

impl GitRun {
    pub(crate) fn prepare(
        shared: &Arc<Shared>,
        judged: &Judged,
        order: &mut Order<'_>,
    ) -> Result<Self, Error> {
        let words = &judged.argv[judged.command..];
        let is_git = words.first().is_some_and(|program| program.rsplit('/').next() == Some("git"));
        let mut run = Self::default();
        let mut remotes = Vec::new();
        if let Some(target) = &judged.git {
            let repository = shared.repository_of(target);
            let config = shared.engine.git_config(repository.as_ref());
            remotes = remotes_of(target, &config);
            if is_git {
                pin(target, repository.as_ref(), order);
            }
            if target.creates.is_some() || words.iter().any(|word| word == "worktree") {
                run.make_room(order)?;
            }
            run.service = Keys::offer(shared, target, repository.as_ref(), config, &remotes, order);
            run.watch = shared.watch_write(judged, target, repository, is_git, order);
        }
        for remote in &remotes {
            if let RemoteUrl::Web(host) = remote
                && order.grants.contains(&Grant::Network)
            {
                order.grants.insert(Grant::Net(host.clone()));
            }
        }
        if order.grants.contains(&Grant::Github) {
            let on_github = remotes.into_iter().filter_map(|url| {
                if let RemoteUrl::Github(name) = url { Some(name) } else { None }
            });
            let scope = if is_git { Scope::Repositories(on_github.collect()) } else { Scope::Gh };
            match shared.lend_token(scope, order) {
                Err(Error::Token(NoToken::Missing))
                    if is_git && judged.git.as_ref().is_some_and(|git| git.token_optional) => {}
                lent => lent?,
            }
        }
        Ok(run)
    }

    /// Only what exists can be mounted, and git is content with an empty folder.
    fn make_room(&mut self, order: &Order<'_>) -> Result<(), Error> {
        for grant in &order.grants {
            if let Grant::Write(place) = grant
                && !place.is_glob()
            {
                let missing = place
                    .as_path()
                    .ancestors()
                    .take_while(|folder| folder.symlink_metadata().is_err());
                self.made.extend(missing.map(Utf8PathBuf::from));
                if !place.as_path().exists() {
                    std::fs::create_dir_all(place.as_path())
                        .map_err(|error| Error::Folder(place.as_path().into(), error))?;
                }
            }
        }
        Ok(())
    }
}

impl Drop for GitRun {
    fn drop(&mut self) {
        // Only an empty folder can be removed this way.
        self.made.iter().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
}

/// Below the top of a work tree, a command could put a repository of its own in git's way.
fn pin(target: &GitTarget, repository: Option<&Repository>, order: &mut Order<'_>) {
    let chooses_itself = target.creates.is_some()
        || target.call.git_dir.is_some()
        || target.call.work_tree.is_some();
    if let Some(Repository { work_tree: Some(top), git_dir, .. }) = repository
        && *top != target.folder
        && !chooses_itself
    {
        order.changes.extend(
            [("GIT_DIR", git_dir), ("GIT_WORK_TREE", top)]
                .map(|(name, path)| (name.into(), Some(path.into()))),
        );
    }
}

/// Where the remotes that a command names lead.
fn remotes_of(target: &GitTarget, config: &Config) -> Vec<RemoteUrl> {
    let urls = |name: Option<&str>| config.remote_urls(name, target.call.pushes);
    let is_submodule = |key: &str| key.starts_with("submodule.") && key.ends_with(".url");
    let of = |remote: &RemoteName| match remote {
        RemoteName::Default => urls(None),
        RemoteName::Named(name) => urls(name.literal()),
        RemoteName::All => config.remotes().into_iter().flat_map(|name| urls(Some(name))).collect(),
        RemoteName::Submodules => {
            let settings = config.entries().iter().map(|entry| &entry.setting);
            settings
                .filter(|setting| is_submodule(&setting.key))
                .flat_map(|setting| urls(Some(setting.text())))
                .collect()
        }
    };
    target.call.remotes.iter().flat_map(of).collect()
}

impl Shared {
    fn repository_of(&self, target: &GitTarget) -> Option<Repository> {
        match target.call.git_dir.as_ref().and_then(|named| named.literal()) {
            Some(named) => Repository::open(&target.folder.join(named), &self.engine.paths.view()),
            None if target.creates.is_some() => None,
            None => self.engine.repository_at(&target.folder),
        }
    }

    /// Opens the repositories that a git write is for, and says how to watch them.
    fn watch_write(
        &self,
        judged: &Judged,
        target: &GitTarget,
        repository: Option<Repository>,
        is_git: bool,
        order: &mut Order<'_>,
    ) -> Option<Watch> {
        if !order.grants.contains(&Grant::GitWrite) {
            return None;
        }
        let pushed_to =
            target.remotes.iter().filter(|_| target.call.pushes).filter_map(
                |remote| match remote {
                    Remote::Local(folder) => self.engine.repository_at(folder),
                    _ => None,
                },
            );
        order.repositories = repository.into_iter().chain(pushed_to).collect();
        if let Some(top) = &target.creates {
            let git = top.join(".git");
            order.repositories.push(Repository {
                work_tree: Some(top.clone()),
                git_dir: git.clone(),
                common_dir: git,
                link: pari_git::Link::Direct,
            });
        }
        let words = &judged.argv[judged.command..];
        let sets_keys = is_git && target.call.sets_up;
        let purpose = Purpose {
            hooks: target.call.sets_up && !is_git,
            keys: words
                .iter()
                .filter(|_| sets_keys)
                .map(|word| word.split('=').next().unwrap_or(word).to_owned())
                .collect(),
            rebase_exec: judged.unusual == Some(Unusual::NamesProgram),
            template: None,
        };
        (!order.repositories.is_empty()).then(|| self.watch(&order.repositories, purpose))
    }

    /// The watch for a git write that names no repository, and so has all of the project's.
    pub(crate) fn watch_all_repositories(&self) -> Watch {
        let (project, view) = (&self.engine.project, self.engine.paths.view());
        let nested = self
            .survey
            .repositories(project.root())
            .filter_map(|top| Repository::at(&lossy(top), &view));
        let all: Vec<_> = project.repository.iter().cloned().chain(nested).collect();
        self.watch(&all, Purpose::default())
    }

    fn watch(&self, repositories: &[Repository], purpose: Purpose) -> Watch {
        let view = self.engine.paths.view();
        let relatives = repositories
            .iter()
            .flat_map(|own| [own.submodules(&view), own.linked_work_trees(&view)].concat());
        let trees = repositories
            .iter()
            .cloned()
            .chain(relatives)
            .filter_map(|repository| repository.work_tree);
        // The host never runs what is in the private /tmp.
        let on_host = |folder: &Utf8PathBuf| view(folder) == *folder;
        let mut git_dirs: Vec<_> =
            repositories.iter().map(|own| own.common_dir.clone()).filter(on_host).collect();
        let mut work_trees: Vec<_> = trees.filter(on_host).collect();
        for folders in [&mut git_dirs, &mut work_trees] {
            folders.sort();
            folders.dedup();
        }
        Watch::Git { git_dirs, work_trees, purpose: self.purpose(purpose) }
    }

    /// Adds that the hooks of the user's own template are welcome in a new repository.
    pub(crate) fn purpose(&self, purpose: Purpose) -> Purpose {
        Purpose { template: self.engine.git_config(None).get_path("init.templateDir"), ..purpose }
    }

    /// Whether this `.git` is there now, and was not when the line began.
    pub(crate) fn is_new_repository(&self, git: &std::path::Path) -> bool {
        git.exists()
            && !self
                .survey
                .repositories(self.engine.project.root())
                .any(|top| Some(&*top) == git.parent())
    }

    /// Has the proxy add the token to the requests that `scope` covers.
    fn lend_token(&self, scope: Scope, order: &mut Order<'_>) -> Result<(), Error> {
        let variables = &self.engine.project.surroundings.variables;
        let token =
            github_token(variables, self.engine.trusted_program("gh").map(lossy).as_deref())?;
        let authority = Authority::new(scope.hosts())?;
        let others = Upstream::from_variables(variables)
            .bundle()
            .and_then(|bundle| std::fs::read(bundle).ok());
        order.files.push((
            AUTHORITIES.into(),
            [&others.unwrap_or_default(), &b"\n"[..], authority.pem().as_bytes()].concat(),
        ));
        order.grants.extend(
            scope
                .hosts()
                .iter()
                .filter_map(|host| format!("{host}:443").parse().ok())
                .map(Grant::Net),
        );

        let gh = [
            ("GH_TOKEN", PLACEHOLDER),
            ("GH_CONFIG_DIR", "/dev/shm/gh"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
        ];
        let trust =
            ["SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"].map(|name| (name, AUTHORITIES));
        let set = trust.into_iter().chain(gh.into_iter().filter(|_| matches!(scope, Scope::Gh)));
        order.changes.extend(set.map(|(name, value)| (name.into(), Some(value.into()))));
        let headers = move |host: &str, method: &str, path: &str| {
            scope.authorization(&token, host, method, path)
        };
        order.interception = Some(Interception { authority, headers: Arc::new(headers) });
        Ok(())
    }
}
