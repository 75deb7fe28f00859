//! Which hosts one sandbox may reach through the proxy.

use std::net::{IpAddr, SocketAddr, TcpStream};
use std::sync::Arc;

use pari_grant::{Grant, Grants, HostPattern, Port};
use pari_init::loopbacks;
use pari_project::Context;
use pari_proxy::{Addresses, Credential, HostDecision, HostPolicy, Outcome, Route};
use pari_sandbox::Network;

use crate::approvals::Approvals;
use crate::note::{Blocked, Report};
use crate::request::CommandKind;

/// The proxy's policy for one sandbox.
pub(crate) struct HostRules {
    pub(crate) context: Arc<Context>,
    pub(crate) approvals: Arc<Approvals>,
    pub(crate) report: Arc<Report>,
    /// The sandbox's own loopback.
    pub(crate) network: Arc<Network>,
    pub(crate) grants: Grants,
    pub(crate) kind: CommandKind,
    /// What the proxy adds to the requests for each host that the sandbox may reach.
    pub(crate) credentials: Vec<(HostPattern, Credential)>,
}

impl HostRules {
    /// The hosts that its grants spell out.
    fn named(&self) -> impl Iterator<Item = &HostPattern> {
        let limits = self.context.policy.limits();
        let for_installs = limits
            .install_hosts
            .iter()
            .flatten()
            .filter(|_| self.grants.contains(&Grant::PackageNetwork));
        let granted = self
            .grants
            .iter()
            .filter_map(|grant| if let Grant::Net(host) = grant { Some(host) } else { None });
        granted.chain(for_installs)
    }

    fn is_denied(&self, host: &HostPattern) -> bool {
        self.context.policy.limits().hosts.iter().any(|denied| denied.covers(host))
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

    /// Where the sandbox itself serves `host`. `no_proxy` cannot spell all of the loopback in a way
    /// that every client reads, so the proxy leads back to what they could have reached without it.
    fn own_server(&self, host: &HostPattern) -> Option<SocketAddr> {
        let port = host.port().filter(|_| host.is_loopback())?.get();
        let addresses = match host.host().parse() {
            Ok(address) => vec![SocketAddr::new(address, port)],
            Err(_) => loopbacks(port).into(),
        };
        addresses.into_iter().find(|&address| self.network.serves_at(address))
    }

    /// Lets every request to `host` pass, with the credentials that are for it.
    fn allow(&self, host: &HostPattern, addresses: Addresses) -> HostDecision {
        let mut route = Route::tunnel(addresses);
        let own = self.credentials.iter().filter(|(pattern, _)| pattern.covers(host));
        route.credentials.extend(own.map(|(_, credential)| credential.clone()));
        HostDecision::Allow(route)
    }

    fn judge(&self, host: &HostPattern) -> Result<HostDecision, fn(HostPattern) -> Blocked> {
        // DNS can resolve a name to any address, so a name may lead only to a public one.
        let is_address = host.is_localhost() || host.host().parse::<IpAddr>().is_ok();
        let as_named = if is_address { Addresses::Any } else { Addresses::Public };
        let installs = self.grants.contains(&Grant::PackageNetwork);
        if self.is_denied(host) {
            Err(Blocked::DeniedHost)
        } else if self.own_server(host).is_some() {
            Ok(HostDecision::Inside)
        } else if self.grants.contains(&Grant::Network) {
            Ok(self.allow(host, Addresses::Any))
        } else if self.named().any(|named| named.covers(host)) {
            Ok(self.allow(host, as_named))
        } else if self.kind == CommandKind::LimitedInstall {
            Err(Blocked::InstallHost)
        } else if installs {
            Ok(self.allow(host, Addresses::Remote))
        } else if !host.is_loopback() && self.approvals.allows_host(host) {
            // `--yes` answers without looking, so an answer never opens a local address.
            Ok(self.allow(host, Addresses::Remote))
        } else {
            Err(Blocked::Host)
        }
    }
}

impl HostPolicy for HostRules {
    fn admit(&self, host: &HostPattern) -> HostDecision {
        let decision = self.judge(host).unwrap_or_else(|blocked| {
            self.report.block(blocked(host.clone()));
            HostDecision::Refuse
        });
        log::debug!("connection to {host}: {decision:?}");
        decision
    }

    fn connect_inside(&self, host: &HostPattern) -> Option<TcpStream> {
        self.network.connect_to(self.own_server(host)?).ok()
    }

    fn report(&self, host: &HostPattern, outcome: Outcome) {
        match outcome {
            Outcome::Reached => self.report.add_host(host),
            Outcome::ForbiddenAddress => self.report.block(Blocked::LocalAddress(host.clone())),
            Outcome::Unreachable
            | Outcome::UploadRefused
            | Outcome::SecretUsed(_)
            | Outcome::Unauthorized { .. } => {}
        }
    }
}
