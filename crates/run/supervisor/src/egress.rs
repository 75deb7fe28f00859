//! The ways out of a sandbox that has its own network namespace: the proxy, and forwarded ports.
//!
//! Each begins as a listening socket that nothing accepts on. The proxy's threads start only when a
//! command first connects, so a line that makes no connection does not pay for them.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use pari_grant::{Approval, Grant, Grants, HostPattern, Port};
use pari_init::{PortState, loopbacks, port_state};
use pari_policy::Verdict;
use pari_project::{Context, Error, Options};
use pari_proxy::{Proxy, Upstream};
use pari_sandbox::Network;
use secrecy::SecretString;

use crate::approvals::Approvals;
use crate::hosts::{HostPortRules, HostRules};
use crate::note::Report;
use crate::registries::Downloads;
use crate::request::SandboxRequest;
use crate::spec::proxy::ProxyAddress;
use crate::spec::trust;
use crate::state::Base;

type Connect = Box<dyn Fn() -> io::Result<TcpStream> + Send + Sync>;

/// What is done with a listener's connections.
enum Service {
    Proxy {
        rules: Arc<HostRules>,
        password: Option<SecretString>,
    },
    /// Each connection goes to this port of the host's loopback, and its requests are read.
    HostPort(Port),
    Forward(Connect),
}

/// What a sandbox's ways out have to know of its line.
#[derive(Clone, Copy)]
pub(crate) struct EgressInputs<'a> {
    pub(crate) context: &'a Arc<Context>,
    pub(crate) approvals: &'a Arc<Approvals>,
    pub(crate) report: &'a Arc<Report>,
    pub(crate) downloads: &'a Arc<Downloads>,
    pub(crate) common_grants: &'a Grants,
    /// `None` while the base sandbox itself is being started.
    pub(crate) base: Option<&'a Base>,
}

impl EgressInputs<'_> {
    fn base_network(&self) -> Option<&Arc<Network>> {
        self.base?.network.as_ref()
    }
}

/// One sandbox's listeners. Dropping it cuts every connection. The default has none, and suits a
/// sandbox on the host's network.
#[derive(Default)]
pub(crate) struct Egress {
    /// The listeners that nothing has connected to yet.
    idle: Vec<(TcpListener, Service)>,
    rules: Option<Arc<HostRules>>,
    proxy: Option<Proxy>,
    /// The upstream proxy, if it is not the one that the caller's variables name.
    upstream: Option<Upstream>,
}

impl Egress {
    /// Listens on a sandbox's loopback for what `grants` allow. Without a `network` the sandbox
    /// shares the host's, and only the proxy listens there.
    pub(crate) fn open(
        inputs: EgressInputs<'_>,
        network: Option<Arc<Network>>,
        request: &mut SandboxRequest,
        grants: &Grants,
    ) -> Result<(Self, ProxyAddress), Error> {
        let rules = Arc::new(HostRules {
            context: inputs.context.clone(),
            approvals: inputs.approvals.clone(),
            report: inputs.report.clone(),
            downloads: inputs.downloads.clone(),
            download_hosts: Default::default(),
            network: network.clone(),
            grants: grants.clone(),
            kind: request.kind,
            credentials: request.git.credentials.clone(),
        });
        let mut egress = Self {
            rules: Some(rules.clone()),
            upstream: request.git.upstream.take(),
            ..Self::default()
        };
        let listener = match &network {
            Some(network) => {
                egress.open_ports(inputs, network, request, &rules);
                network.listen()?
            }
            None => TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?,
        };
        // The lines of a session share a loopback, but not what each was allowed. The host's
        // loopback is open to its other users.
        let is_shared = request.session.is_some() || network.is_none();
        let password = if is_shared { Some(random_password()?) } else { None };
        let address = ProxyAddress { socket: listener.local_addr()?, password: password.clone() };
        egress.idle.push((listener, Service::Proxy { rules, password: password.map(Into::into) }));
        Ok((egress, address))
    }

    /// Opens the ports that lead to the host, to the base sandbox, and from the host.
    fn open_ports(
        &mut self,
        inputs: EgressInputs<'_>,
        network: &Arc<Network>,
        request: &SandboxRequest,
        rules: &HostRules,
    ) {
        let base_servers = inputs.base_network().map(|base| base.servers()).unwrap_or_default();
        let host_ports = rules.host_ports();
        for &port in &host_ports {
            if rules.has_credential_for(port) && !base_servers.contains(&port) {
                self.inspect_host_port(network, port);
            } else {
                self.forward_to_host(inputs, network, port, request.session.is_some());
            }
        }
        for port in rules.registry_ports() {
            if !host_ports.contains(&port) && !base_servers.contains(&port) {
                self.inspect_host_port(network, port);
            }
        }
        if let Some(base) = inputs.base_network() {
            for port in base_servers {
                if !host_ports.contains(&port) && !rules.grants.contains(&Grant::Publish(port)) {
                    self.forward_to_base(base.clone(), network, port);
                }
            }
        }
        for grant in &rules.grants {
            if let &Grant::Publish(port) = grant {
                self.publish(inputs, network, request, port);
            }
        }
    }

    /// Has the proxy stand in for the host's server on `port`, if there is one. Clients do not send
    /// requests for `localhost` to a proxy themselves.
    fn inspect_host_port(&mut self, network: &Network, port: Port) {
        if port_state(port.get()) != PortState::Free {
            for listener in network.listen_on(port) {
                self.idle.push((listener, Service::HostPort(port)));
            }
        }
    }

    /// Forwards a port of the sandbox's loopback to the same port of the host's.
    fn forward_to_host(
        &mut self,
        inputs: EgressInputs<'_>,
        network: &Network,
        port: Port,
        in_session: bool,
    ) {
        // The rule is for every line, and this one may want the port for a server of its own.
        // An agent outlasts many lines, and its local model may start after it.
        let may_serve = inputs.base.is_none() && inputs.context.agent.is_none();
        if may_serve && port_state(port.get()) == PortState::Free {
            return;
        }
        let base = inputs.base_network().cloned();
        let context = inputs.context.clone();
        let report = inputs.report.clone();
        self.forward(network.listen_on(port), move || {
            if let Some(base) = &base
                && base.serves(port)
            {
                return base.connect(port);
            }
            // A session's later lines find this listener too, and by then the rule may be gone.
            if in_session && !is_still_allowed(&context, port) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            let server = TcpStream::connect(&loopbacks(port.get())[..])?;
            report.add_host(&HostPattern::localhost(Some(port)));
            Ok(server)
        });
    }

    /// Forwards a port of a granted sandbox's loopback to the base sandbox's server.
    fn forward_to_base(&mut self, base: Arc<Network>, network: &Network, port: Port) {
        self.forward(network.listen_on(port), move || {
            // By now the port may be one that forwards the base, and only the base, to the host.
            if !base.servers().contains(&port) {
                return Err(io::ErrorKind::ConnectionRefused.into());
            }
            base.connect(port)
        });
    }

    /// Forwards a port of the host's loopback to the sandbox's server.
    fn publish(
        &mut self,
        inputs: EgressInputs<'_>,
        network: &Arc<Network>,
        request: &SandboxRequest,
        port: Port,
    ) {
        let grant = Grant::Publish(port);
        let mut listeners = Vec::new();
        let base_publishes = inputs.base.is_some() && inputs.common_grants.contains(&grant);
        if !base_publishes {
            match TcpListener::bind((Ipv4Addr::LOCALHOST, port.get())) {
                Ok(listener) => listeners.push(listener),
                // Another line of the session may be publishing it already.
                Err(_) if request.session.is_some() => {}
                Err(error) => inputs.report.tell(format!("port {port} was not published: {error}")),
            }
        }
        // The line's other commands, and the session's, reach a granted server too. With a rule
        // for every command, the port is kept free for a server that the line may start itself.
        if request.grants.contains(&grant)
            && !request.kind.is_known()
            && let Some(base) = inputs.base_network()
        {
            listeners.extend(base.listen_on(port));
        }
        let inside = network.clone();
        self.forward(listeners, move || inside.connect(port));
    }

    fn forward(
        &mut self,
        listeners: Vec<TcpListener>,
        connect: impl Fn() -> io::Result<TcpStream> + Clone + Send + Sync + 'static,
    ) {
        for listener in listeners {
            self.idle.push((listener, Service::Forward(Box::new(connect.clone()))));
        }
    }

    /// The sandbox's loopback, if it has its own.
    pub(crate) fn network(&self) -> Option<Arc<Network>> {
        self.rules.as_ref().and_then(|rules| rules.network.clone())
    }

    /// The listeners that nothing has connected to yet.
    pub(crate) fn idle(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.idle.iter().map(|(listener, _)| listener.as_fd())
    }

    /// Hands an idle listener to the proxy, which is started if this is the first.
    pub(crate) fn activate(&mut self, index: usize) -> io::Result<()> {
        let Some(rules) = &self.rules else { return Ok(()) };
        let proxy = match self.proxy.take() {
            Some(proxy) => proxy,
            None => {
                let variables = &rules.context.project.surroundings.variables;
                let upstream = self.upstream.take();
                let upstream = upstream.unwrap_or_else(|| Upstream::from_variables(variables));
                trust::start_proxy(&rules.context, upstream)?
            }
        };
        let proxy = self.proxy.insert(proxy);
        let (listener, service) = self.idle.swap_remove(index);
        match service {
            Service::Proxy { rules, password } => proxy.serve(listener, rules, password),
            Service::HostPort(port) => {
                let policy = Arc::new(HostPortRules(rules.clone()));
                proxy.serve_as(listener, policy, HostPattern::localhost(Some(port)))
            }
            Service::Forward(connect) => proxy.forward(listener, connect),
        }
    }
}

/// The forwarded ports in which this call differs from one without options.
pub(crate) fn ports_from_options(context: &Context) -> Vec<Port> {
    if context.options.trust.is_none() && context.options.rules.is_empty() {
        return Vec::new();
    }
    let plain = Context::load(context.project.clone(), Options::default());
    let usual = plain.map(|plain| plain.policy.everywhere().clone()).unwrap_or_default();
    let different = context.policy.everywhere().symmetric_difference(&usual);
    different.filter_map(forwarded_port).collect()
}

fn forwarded_port(grant: &Grant) -> Option<Port> {
    match grant {
        Grant::Net(host) if host.is_localhost() => host.port(),
        Grant::Publish(port) => Some(*port),
        _ => None,
    }
}

/// Whether the rules, as they are now, give every command this port of the host's.
fn is_still_allowed(context: &Context, port: Port) -> bool {
    let options = Options { approval: Some(Approval::Never), ..context.options.clone() };
    let Ok(now) = Context::load(context.project.clone(), options) else { return false };
    now.policy.decide_host(&HostPattern::localhost(Some(port))).verdict() == Verdict::Allow
}

fn random_password() -> io::Result<String> {
    let mut bytes = [0; 16];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
