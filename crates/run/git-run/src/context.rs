//! A granted command, and what the machine says of the repository that it works in.

use pari_git::{Config, HttpsUrl, RemoteUrl, Repository};
use pari_grant::{Grant, Grants};
use pari_needs::{RemoteName, Tool};
use pari_policy::RunPlan;
use pari_project::Context;
use pari_proxy::Upstream;
use pari_sandbox::{Command, Network};

use crate::setup::GitSetup;

const PROXY_VARIABLES: [&str; 3] = ["all_proxy", "http_proxy", "https_proxy"];

/// What a granted command's git has to know of the line around it.
#[derive(Clone, Copy)]
pub struct LineFacts<'a> {
    /// The rules and paths in force.
    pub context: &'a Context,
    /// The grants that every command of the line has.
    pub common_grants: &'a Grants,
    /// The base sandbox's loopback, if it has its own.
    pub base_network: Option<&'a Network>,
}

/// A granted command, with its repository, settings and remotes.
pub(crate) struct GitContext<'a> {
    pub(crate) line: LineFacts<'a>,
    pub(crate) part: &'a RunPlan,
    /// The words of the command.
    pub(crate) words: Vec<String>,
    pub(crate) repository: Option<Repository>,
    pub(crate) config: Config,
    /// The remotes that it reaches.
    pub(crate) remotes: Vec<RemoteUrl>,
}

impl<'a> GitContext<'a> {
    pub(crate) fn new(line: LineFacts<'a>, part: &'a RunPlan, command: &Command) -> Self {
        let context = line.context;
        let target = part.git.as_ref();
        let folder = target.map_or(&command.folder, |target| &target.folder);
        let repository = match target.and_then(|target| target.call.git_dir.as_ref()?.literal()) {
            Some(named) => Repository::open(&folder.join(named), &context.paths.view()),
            None if target.is_some_and(|target| target.creates.is_some()) => None,
            None => context.repository_at(folder),
        };
        let config = context.git_config(repository.as_ref());

        let mut remotes = Vec::new();
        if let Some(call) = target.map(|target| &target.call) {
            for name in &call.remotes {
                remotes.extend(context.remote_urls(
                    repository.as_ref(),
                    &config,
                    name,
                    call.pushes,
                ));
            }
            if !call.pushes && !call.remotes.is_empty() {
                // A fetch recurses into the submodules whose commits it has brought.
                remotes.extend(config.submodule_urls(b""));
            }
        }
        Self { line, part, words: command.words(), repository, config, remotes }
    }

    pub(crate) fn is_git(&self) -> bool {
        self.part.tool == Tool::Git
    }

    pub(crate) fn pushes(&self) -> bool {
        self.part.git.as_ref().is_some_and(|target| target.call.pushes)
    }

    /// Whether it clones submodules that only the clone itself will name. Such a command runs no
    /// code of the project's.
    pub(crate) fn clones_recursively(&self) -> bool {
        self.part.git.as_ref().is_some_and(|target| {
            target.creates.is_some() && target.call.remotes.contains(&RemoteName::Submodules)
        })
    }

    /// Whether it works in the project's repository or in a submodule of it.
    pub(crate) fn is_in_project_repository(&self) -> bool {
        self.repository.as_ref().is_some_and(|found| self.line.context.is_guarded(found))
    }

    /// Adjusts the network grants to the remotes, and keeps git from asking for a login.
    pub(crate) fn add_remotes(&self, setup: &mut GitSetup, grants: &mut Grants) {
        // git's hooks could read a password that is typed into the sandbox.
        setup.export("GIT_TERMINAL_PROMPT", "0");
        setup.export("GIT_ASKPASS", "");
        if !self.remotes.is_empty() && self.remotes.iter().all(|it| self.is_served_by_line(it)) {
            // In the host's network namespace, `localhost` would be another loopback.
            grants.remove(&Grant::Network);
        }
        if grants.contains(&Grant::Network) {
            for remote in &self.remotes {
                if let Some(host) = remote.web_host() {
                    grants.insert(Grant::Net(host.clone()));
                }
            }
        }
        if self.is_git() {
            setup.upstream = Some(self.upstream());
        }
    }

    fn is_served_by_line(&self, remote: &RemoteUrl) -> bool {
        let (Some(host), Some(base)) = (remote.web_host(), self.line.base_network) else {
            return false;
        };
        host.is_localhost() && host.port().is_some_and(|port| base.servers().contains(&port))
    }

    /// The proxy and the authorities that the host's git would use for its first HTTPS remote.
    fn upstream(&self) -> Upstream {
        let context = self.line.context;
        let site =
            self.remotes.iter().find_map(RemoteUrl::https).map(HttpsUrl::site).unwrap_or_default();
        let user_config = self.config.without_local();
        let mut variables = context.project.surroundings.variables.clone();
        let config = if self.is_in_project_repository() { &self.config } else { &user_config };
        if let Some(proxy) = config.http(&site, "proxy") {
            variables
                .retain(|name, _| !PROXY_VARIABLES.iter().any(|it| name.eq_ignore_ascii_case(it)));
            variables.insert("all_proxy".into(), proxy.into());
        }
        // Whoever chooses the authorities can pose as the forge, so no repository has a say in them.
        let named = pari_git::variable(&variables, "GIT_SSL_CAINFO")
            .or(user_config.http(&site, "sslCAInfo"));
        if let Some(file) = named.map(|file| pari_git::expand_path(file, user_config.home()))
            && file.is_absolute()
            && !context.paths.is_within_reach(file.as_ref())
        {
            variables.insert("SSL_CERT_FILE".into(), file.into());
        }
        Upstream::from_variables(&variables)
    }
}
