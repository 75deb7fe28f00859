//! Which hosts one sandbox may reach through the proxy.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pari_grant::{Approval, Grant, Grants, HostPattern, Port};
use pari_init::loopbacks;
use pari_project::Context;
use pari_proxy::{Addresses, Credential, HostDecision, HostPolicy, Outcome, Route};
use pari_sandbox::Network;

use crate::approvals::Approvals;
use crate::note::{Blocked, Report};
use crate::registries::{Downloads, Sources};
use crate::request::CommandKind;

/// The proxy's policy for one sandbox.
pub(crate) struct HostRules {
    pub(crate) context: Arc<Context>,
    pub(crate) approvals: Arc<Approvals>,
    pub(crate) report: Arc<Report>,
    pub(crate) downloads: Arc<Downloads>,
    /// The sandbox's loopback, unless it shares the host's.
    pub(crate) network: Option<Arc<Network>>,
    pub(crate) grants: Grants,
    pub(crate) kind: CommandKind,
    /// What the proxy adds to the requests for each host that the sandbox may reach.
    pub(crate) credentials: Vec<(HostPattern, Credential)>,
    /// The hosts that it has reached for downloads alone.
    pub(crate) download_hosts: Mutex<BTreeSet<HostPattern>>,
}

impl HostRules {
    /// The hosts that its grants spell out.
    fn named(&self) -> impl Iterator<Item = &HostPattern> {
        self.grants.iter().filter_map(|grant| match grant {
            Grant::Net(host) => Some(host),
            _ => None,
        })
    }

    fn is_denied(&self, host: &HostPattern) -> bool {
        self.context.policy.limits().hosts.iter().any(|denied| denied.covers(host))
    }

    /// Whether it is where a launched agent looks for updates, or sends usage reports.
    fn is_silent(&self, host: &HostPattern) -> bool {
        self.context.agent.as_ref().is_some_and(|agent| agent.is_silent_host(host))
    }

    /// The ports of the host's loopback that it may reach.
    pub(crate) fn host_ports(&self) -> Vec<Port> {
        self.named()
            .filter(|host| host.is_localhost() && !self.is_denied(host))
            .filter_map(HostPattern::port)
            // A published port would only lead back into the sandbox.
            .filter(|&port| !self.grants.contains(&Grant::Publish(port)))
            .collect()
    }

    /// The ports of the registries on the host's loopback.
    pub(crate) fn registry_ports(&self) -> Vec<Port> {
        let mut ports = self.downloads.local_ports();
        ports.retain(|&port| {
            !self.is_denied(&HostPattern::localhost(Some(port)))
                && !self.grants.contains(&Grant::Publish(port))
        });
        ports
    }

    /// Whether the proxy has a credential to add on this port of the host's loopback.
    pub(crate) fn has_credential_for(&self, port: Port) -> bool {
        !self.allow(&HostPattern::localhost(Some(port)), Addresses::Any).credentials.is_empty()
    }

    /// Where the sandbox itself serves `host`. `no_proxy` cannot spell all of the loopback in a way
    /// that every client reads, so the proxy leads back to what they could have reached without it.
    fn own_server(&self, host: &HostPattern) -> Option<SocketAddr> {
        let network = self.network.as_ref()?;
        let port = host.port().filter(|_| host.is_loopback())?.get();
        let addresses = match host.host().parse() {
            Ok(address) => vec![SocketAddr::new(address, port)],
            Err(_) => loopbacks(port).into(),
        };
        addresses.into_iter().find(|&address| network.serves_at(address))
    }

    /// Lets every request to `host` pass, with the credentials that are for it.
    fn allow(&self, host: &HostPattern, addresses: Addresses) -> Route {
        let mut route = Route::tunnel(addresses);
        let own = self.credentials.iter().filter(|(pattern, _)| pattern.covers(host));
        route.credentials.extend(own.map(|(_, credential)| credential.clone()));
        route.credentials.extend(self.approvals.secrets.swaps(&self.grants, host));
        self.downloads.complete(host, &mut route);
        route
    }

    /// The route to a host outside the sandbox. The first step that applies decides.
    fn judge(&self, host: &HostPattern) -> Result<Route, fn(HostPattern) -> Blocked> {
        let address = host.host().parse::<IpAddr>().ok();
        if self.is_denied(host) {
            return Err(Blocked::DeniedHost);
        }
        if self.grants.contains(&Grant::Network) {
            return Ok(self.allow(host, Addresses::Any));
        }
        if self.named().any(|named| named.covers(host)) {
            // DNS can resolve a name to any address, so a name may lead only to a public one.
            let is_literal = host.is_localhost() || address.is_some();
            let is_chosen = self.context.agent.as_ref().is_some_and(|it| it.is_chosen_host(host));
            let addresses =
                if is_literal || is_chosen { Addresses::Any } else { Addresses::Public };
            return Ok(self.allow(host, addresses));
        }
        if self.is_silent(host) {
            return Err(Blocked::Host);
        }
        if let Some(route) = self.downloads.route(host, self.sources()) {
            self.download_hosts().insert(host.clone());
            return Ok(route);
        }
        if self.kind == CommandKind::LimitedInstall || self.downloads.is_closed(host) {
            return Err(Blocked::InstallHost);
        }
        if host.is_loopback() {
            return Err(Blocked::Host);
        }
        // `--yes` answers without looking, so it never opens one of this machine's own addresses.
        let is_automatic = self.context.policy.approval() == Approval::Auto;
        let addresses = if is_automatic { Addresses::Remote } else { Addresses::Public };
        if address.is_some_and(|address| !addresses.contains(address)) {
            return Err(Blocked::LocalAddress);
        }
        if !self.approvals.allows_host(host) {
            return Err(Blocked::Host);
        }
        Ok(self.allow(host, addresses))
    }

    fn sources(&self) -> Sources {
        let fetches = [Grant::PackageNetwork, Grant::GitWrite];
        if fetches.iter().any(|grant| self.grants.contains(grant)) {
            return Sources::WithReleases;
        }
        Sources::Registries
    }

    fn download_hosts(&self) -> MutexGuard<'_, BTreeSet<HostPattern>> {
        self.download_hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit_outside(&self, host: &HostPattern) -> HostDecision {
        match self.judge(host) {
            Ok(route) => {
                log::debug!("connection to {host}: passes {:?}", route.passes);
                HostDecision::Allow(route)
            }
            Err(_) if self.is_silent(host) => HostDecision::Refuse,
            Err(blocked) => {
                self.report.block(blocked(host.clone()));
                HostDecision::Refuse
            }
        }
    }
}

/// The policy for a listener that stands in for a server on the host's loopback. That listener is
/// itself inside the sandbox, so it must not lead back there.
pub(crate) struct HostPortRules(pub(crate) Arc<HostRules>);

impl HostPolicy for HostPortRules {
    fn admit(&self, host: &HostPattern) -> HostDecision {
        self.0.admit_outside(host)
    }

    fn report(&self, host: &HostPattern, outcome: Outcome) {
        self.0.report(host, outcome);
    }
}

impl HostPolicy for HostRules {
    fn admit(&self, host: &HostPattern) -> HostDecision {
        if !self.is_denied(host) && self.own_server(host).is_some() {
            return HostDecision::Inside;
        }
        self.admit_outside(host)
    }

    fn connect_inside(&self, host: &HostPattern) -> Option<TcpStream> {
        self.network.as_ref()?.connect_to(self.own_server(host)?).ok()
    }

    fn report(&self, host: &HostPattern, outcome: Outcome) {
        match outcome {
            Outcome::Reached => self.report.add_host(host),
            Outcome::ForbiddenAddress => self.report.block(Blocked::LocalAddress(host.clone())),
            Outcome::UploadRefused => self.report.block(Blocked::Upload(host.clone())),
            Outcome::Unauthorized { with_credential } if self.download_hosts().contains(host) => {
                self.report.block(Blocked::RegistryLogin { host: host.clone(), with_credential });
            }
            Outcome::Unauthorized { with_credential: false } => {
                self.approvals.secrets.note_refusal(&self.grants, host);
            }
            Outcome::SecretUsed(name) => {
                let used = name.parse().map(|name| Grant::Secret(name, host.clone()));
                self.report.add_grants(&used.into_iter().collect());
            }
            Outcome::Unreachable | Outcome::Unauthorized { .. } => {}
        }
    }
}
