//! What a granted git or gh command gets beyond its mounts: one repository, a guard, and the use of
//! a token or a key that it never sees.

mod bare;
mod copies;
mod gh;
mod hidden;
mod keys;
mod lfs;
mod newcomers;
mod outside;
mod pin;
mod signer;
mod ssh;
mod token;
mod watch;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;

use camino::Utf8Path;
use pari_git::{Config, RemoteUrl, Repository, Setting};
use pari_grant::Grant;
use pari_guard::{Purpose, Watch};
use pari_init::gate::Answer;
use pari_needs::{GitPurpose, RemoteName};
use pari_policy::PartDecision;
use pari_proxy::Upstream;

use crate::Error;
use crate::outfit::{Order, Start};
use crate::shared::Shared;
use crate::stage::Service;
use copies::Drafts;
pub(crate) use hidden::is_checking_out;
use lfs::Checkout;
pub(crate) use lfs::Pull;
pub(crate) use newcomers::Newcomers;
use outside::Outside;

/// What one sandbox has for git's sake.
#[derive(Default)]
pub(crate) struct Fitting {
    /// These beat every settings file.
    pub(crate) settings: Vec<Setting>,
    /// Agents' sockets: where the sandbox has each, and where the host has it.
    pub(crate) sockets: Vec<(PathBuf, PathBuf)>,
    /// A writable folder of its own, in the same way.
    pub(crate) folder: Option<(PathBuf, PathBuf)>,
    /// What the git write is for.
    pub(crate) errand: Option<GitPurpose>,
    /// Whether it only reads, and needs to see the tracked files that the base hides.
    pub(crate) compares: bool,
    /// Whether it puts another commit's files in the work tree.
    pub(crate) checks_out: bool,
    /// Whether its `git` is a gate.
    pub(crate) is_gate: bool,
    /// For a git write, where it keeps the settings that are shown cleaned.
    pub(crate) drafts: Option<Arc<Drafts>>,
    /// The way to the internet that git's settings name.
    pub(crate) upstream: Option<Upstream>,
}

impl Fitting {
    pub(crate) fn set(&mut self, key: &str, value: &str) {
        self.settings.push(Setting::new(key, Some(value)));
    }
}

impl Order<'_> {
    fn export(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.changes.push((name.into(), Some(value.as_ref().into())));
    }
}

/// The preparations for one granted command. Dropping it undoes what was not used.
#[derive(Default)]
pub(crate) struct GitRun {
    /// What to look after while it runs.
    pub(crate) watch: Option<Watch>,
    /// What answers the gates of its ssh and its signing program, or of gh's git.
    pub(crate) service: Option<Service>,
    outside: Outside,
    drafts: Option<(Arc<Drafts>, Purpose)>,
    checkout: Option<Checkout>,
}

/// A command, and what the machine says of where it works.
struct Scene<'a> {
    shared: &'a Arc<Shared>,
    judged: &'a PartDecision,
    is_git: bool,
    is_gh: bool,
    repository: Option<Repository>,
    config: Config,
    /// The remotes that it reaches.
    remotes: Vec<RemoteUrl>,
}

impl GitRun {
    pub(crate) fn prepare(
        shared: &Arc<Shared>,
        judged: &PartDecision,
        start: &mut Start,
        order: &mut Order<'_>,
    ) -> Result<Self, Error> {
        let (mut run, writes) = (Self::default(), order.grants.contains(&Grant::GitWrite));
        let has_token = order.grants.contains(&Grant::Github);
        order.git.compares = shared.misleads_git(judged);
        order.git.checks_out = hidden::checks_out(&judged.subject);
        if judged.git.is_none() && !writes && !has_token {
            return Ok(run);
        }
        let scene = Scene::of(shared, judged, &start.folder);
        if scene.is_gh && has_token {
            run.service = Some(gh::offer_git(&scene, order));
            return scene.lend_token(order).map(|()| run);
        }
        let purpose = writes.then(|| shared.purpose(watch::purpose_of(judged)));
        if let Some(target) = &judged.git {
            scene.pin(target, order, &mut start.argv);
            order.git.errand.clone_from(&target.call.errand);
            if target.call.errand == Some(GitPurpose::UserSettings) && judged.unusual.is_some() {
                return Err(Error::Unsafe(
                    "this setting could make your own git run a program; the user can set it outside pari",
                ));
            }
            run.outside = Outside::prepare(shared, target, order)?;
            if let Some(purpose) = &purpose {
                target.creates.iter().for_each(|top| shared.look_after(top));
                order.repositories = shared.written_by(target, scene.repository.as_ref());
                let watch = || shared.watch(&order.repositories, purpose.clone());
                run.watch = (!order.repositories.is_empty()).then(watch);
            }
        }
        run.drafts =
            purpose.map(|purpose| (order.git.drafts.insert(Arc::default()).clone(), purpose));
        run.service = keys::offer(&scene, order);
        run.checkout = Checkout::prepare(&scene, order);
        scene.connect(order);
        if has_token {
            scene.lend_token(order)?;
        }
        Ok(run)
    }

    /// Does what the command could not do from inside its sandbox.
    pub(crate) fn finish(
        mut self,
        shared: &Shared,
        answer: Answer,
    ) -> Result<(Answer, Option<Pull>), Error> {
        self.drafts.iter().for_each(|(drafts, purpose)| drafts.save(shared, purpose));
        let answer = self.outside.finish(shared, answer)?;
        let pull = self.checkout.and_then(|checkout| checkout.finish(shared, &answer));
        Ok((answer, pull))
    }
}

impl<'a> Scene<'a> {
    fn of(shared: &'a Arc<Shared>, judged: &'a PartDecision, folder: &Utf8Path) -> Self {
        let (engine, target) = (&shared.engine, judged.git.as_ref());
        let folder = target.map_or(folder, |target| &target.folder);
        let repository = match target.and_then(|target| target.call.git_dir.as_ref()?.literal()) {
            Some(named) => Repository::open(&folder.join(named), &engine.paths.view()),
            None if target.is_some_and(|target| target.creates.is_some()) => None,
            None => engine.repository_at(folder),
        };
        let config = engine.git_config(repository.as_ref());
        let mut remotes = Vec::new();
        for call in target.iter().map(|target| &target.call) {
            let urls = |name| engine.remote_urls(repository.as_ref(), &config, name, call.pushes);
            remotes.extend(call.remotes.iter().flat_map(urls));
            if !call.pushes && !call.remotes.is_empty() {
                // A fetch goes on into the submodules whose commits it has brought.
                remotes.extend(config.submodule_urls(b""));
            }
        }
        let program = judged.argv.get(judged.command).and_then(|word| word.rsplit('/').next());
        let is_git = matches!(program, Some("git" | "git-lfs"));
        let is_gh = judged.known && program == Some("gh");
        Self { shared, judged, is_git, is_gh, repository, config, remotes }
    }

    fn pushes(&self) -> bool {
        self.judged.git.as_ref().is_some_and(|target| target.call.pushes)
    }

    /// Whether it clones submodules that only the clone itself will name. Such a command runs no
    /// code of the project's.
    fn clones_recursively(&self) -> bool {
        self.judged.git.as_ref().is_some_and(|target| {
            target.creates.is_some() && target.call.remotes.contains(&RemoteName::Submodules)
        })
    }

    /// Whether it works in the project's repository or a submodule.
    fn is_projects(&self) -> bool {
        self.repository.as_ref().is_some_and(|found| self.shared.engine.is_guarded(found))
    }

    /// Sets git up for its remotes.
    fn connect(&self, order: &mut Order<'_>) {
        // What is typed into a sandbox, its hooks can read.
        order.export("GIT_TERMINAL_PROMPT", "0");
        order.export("GIT_ASKPASS", "");
        let is_lines_own = |remote: &RemoteUrl| {
            matches!(remote, RemoteUrl::Web(host) if host.is_localhost()
                && host.port().is_some_and(|port| self.shared.servers().contains(&port)))
        };
        if !self.remotes.is_empty() && self.remotes.iter().all(is_lines_own) {
            // On the host's network, `localhost` would be another.
            order.grants.remove(&Grant::Network);
        }
        for remote in &self.remotes {
            if let RemoteUrl::Web(host) = remote
                && order.grants.contains(&Grant::Network)
            {
                order.grants.insert(Grant::Net(host.clone()));
            }
        }
        order.git.upstream = self.is_git.then(|| self.upstream());
    }

    /// The proxy and the authorities that the host's git would use for GitHub.
    fn upstream(&self) -> Upstream {
        let engine = &self.shared.engine;
        let (users, mut variables) =
            (self.config.without_local(), engine.project.surroundings.variables.clone());
        let config = if self.is_projects() { &self.config } else { &users };
        if let Some(proxy) = config.http(token::SITE, "proxy") {
            variables.retain(|name, _| {
                !["all_proxy", "http_proxy", "https_proxy"]
                    .iter()
                    .any(|it| name.eq_ignore_ascii_case(it))
            });
            variables.insert("all_proxy".into(), proxy.into());
        }
        // Whoever chooses the authorities can pose as GitHub, so no repository has a say in them.
        let named = pari_git::variable(&variables, "GIT_SSL_CAINFO")
            .or(users.http(token::SITE, "sslCAInfo"));
        let file = named.map(|file| pari_git::expand_path(file, users.home()));
        let file =
            file.filter(|file| file.is_absolute() && !engine.paths.is_within_reach(file.as_ref()));
        variables.extend(file.map(|file| ("SSL_CERT_FILE".into(), file.into())));
        Upstream::from_variables(&variables)
    }
}
