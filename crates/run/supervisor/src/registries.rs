//! The hosts that a line's commands may download from with no grant, under the rules in force.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use pari_grant::{HostPattern, Port};
use pari_project::Context;
use pari_proxy::{Credential, Route};
use pari_registries::{Defaults, LearnedHost, ProbeRunner, Registries, User, github_route};

use crate::probe::SandboxedProbes;
use crate::request::CommandKind;

/// The folder below pari's home that keeps the managers' default hosts.
const LEARNED: &str = "registries";

/// Which hosts a command may download from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sources {
    /// The registries, as for every command.
    Registries,
    /// GitHub and Node's release site too, as for an install, a hook manager or a git write's hooks.
    WithReleases,
}

/// One line's view of the registries.
pub(crate) struct Downloads {
    context: Arc<Context>,
    /// What the user's settings name.
    pub(crate) named: Arc<Registries>,
    /// Loaded at the first connection to a host that the settings do not name.
    defaults: OnceLock<Option<Arc<Defaults>>>,
}

impl Downloads {
    /// Reads the user's settings.
    pub(crate) fn new(context: Arc<Context>) -> Self {
        let named = Arc::new(Registries::read(&User {
            home: context.project.roots.home.as_std_path(),
            variables: &context.project.surroundings.variables,
            is_command_writable: &|path: &Path| context.paths.is_within_reach(path),
        }));
        Self { context, named, defaults: OnceLock::new() }
    }

    /// The only registries, if a `package-network` rule is in force. Under `deny` there are none.
    fn by_rule(&self) -> Option<&[HostPattern]> {
        self.context.policy.limits().install_hosts.as_deref()
    }

    /// Whether a command or a stranger may have written those rules, so that they make no registry.
    fn rules_only_narrow(&self) -> bool {
        self.context.loaded.registry_rules_only_narrow
    }

    /// Whether `deny package-network` is in force.
    pub(crate) fn are_closed(&self) -> bool {
        self.by_rule().is_some_and(<[_]>::is_empty)
    }

    /// Whether a command on the host's network gets the proxy all the same. Nothing else can add the
    /// user's login for a private registry.
    pub(crate) fn need_proxy_on_host(&self, kind: CommandKind) -> bool {
        !kind.is_known() && !self.are_closed() && self.named.has_credentials()
    }

    fn defaults(&self) -> Option<&Arc<Defaults>> {
        let load = || {
            let folder = self.context.project.surroundings.pari_home().ok()?.join(LEARNED);
            Some(Defaults::load(folder.as_std_path(), self.named.clone()))
        };
        self.defaults.get_or_init(load).as_ref()
    }

    /// The route for downloads from `host`. If nothing explains the host, this blocks while the
    /// managers' defaults are learned.
    pub(crate) fn route(&self, host: &HostPattern, sources: Sources) -> Option<Route> {
        if let Some(only) = self.by_rule() {
            if !only.iter().any(|listed| listed.covers(host)) {
                return None;
            }
            if !self.rules_only_narrow() {
                return Some(self.named.route(host, None));
            }
        }
        if let Some(route) = self.named.named_route(host) {
            return Some(route);
        }
        if let Some(route) = github_route(host) {
            return Some(route).filter(|_| sources == Sources::WithReleases);
        }
        if host.is_loopback() {
            return None;
        }
        let runner: Arc<dyn ProbeRunner> = Arc::new(SandboxedProbes(self.context.clone()));
        let learned = self.defaults()?.learn(host, &runner)?;
        if learned.is_for_installs && sources == Sources::Registries {
            return None;
        }
        Some(self.named.route(host, Some(learned.ecosystem)))
    }

    /// Whether `host` is a registry that `deny package-network` has closed. Nothing is learned.
    pub(crate) fn is_closed(&self, host: &HostPattern) -> bool {
        self.are_closed()
            && (self.named.hosts().any(|named| named == host)
                || self.defaults().is_some_and(|defaults| defaults.find(host).is_some()))
    }

    /// Gives a route that a grant has opened the user's login, proxy and TLS settings, if its host
    /// is a registry. The login is still added to downloads alone.
    pub(crate) fn complete(&self, host: &HostPattern, route: &mut Route) {
        let Some(registry) = self.named.named_route(host) else { return };
        // A login for the whole host, or a swapped secret, comes later and so has the last word.
        let granted: Vec<Credential> = std::mem::take(&mut route.credentials);
        route.credentials = [registry.credentials, granted].concat();
        route.upstream = registry.upstream;
    }

    /// The ports of the registries on the host's loopback.
    pub(crate) fn local_ports(&self) -> Vec<Port> {
        let hosts: Vec<_> = match self.by_rule() {
            Some(only) if !self.rules_only_narrow() => only.iter().collect(),
            _ => self.named.hosts().collect(),
        };
        let local = hosts.into_iter().filter(|host| host.is_localhost());
        let mut ports: Vec<_> = local.filter_map(HostPattern::port).collect();
        ports.sort_unstable();
        ports.dedup();
        ports
    }
}

/// One line for each registry, with what makes it one. Nothing is run or connected to.
pub fn describe_registries(context: Arc<Context>) -> Vec<String> {
    let downloads = Downloads::new(context);
    if downloads.are_closed() {
        return vec!["none, because of `deny package-network`".to_owned()];
    }
    if let Some(only) = downloads.by_rule() {
        let source = if downloads.rules_only_narrow() {
            "if it is a registry anyway, since its `allow package-network` rule is not accepted here"
        } else {
            "from `allow package-network`"
        };
        return only.iter().map(|host| format!("{host}, {source}")).collect();
    }
    let mut lines = downloads.named.describe();
    let mut listed: Vec<_> = downloads.named.hosts().cloned().collect();
    let learned = downloads.defaults().map(|defaults| defaults.known()).unwrap_or_default();
    if learned.is_empty() {
        lines.push("your managers' default hosts, which are learned at the first download".into());
    }
    for LearnedHost { host, manager, is_for_installs, .. } in learned {
        if !listed.contains(&host) {
            let limit = if is_for_installs { ", for installs and hooks only" } else { "" };
            lines.push(format!("{host}, learned from {manager}{limit}"));
            listed.push(host);
        }
    }
    lines
}
