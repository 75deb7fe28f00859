//! The ways out of a sandbox that has no network: the proxy, and forwarded ports.
//!
//! Each begins as a bare listening socket. The proxy starts when one is first used.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use pari_grant::{Approval, Grant, Grants, HostPattern, Port};
use pari_init::{PortState, loopbacks, port_state};
use pari_proxy::{Interception, Proxy, Upstream};
use pari_sandbox::Network;
use secrecy::SecretString;

use crate::clients::point_at;
use crate::hosts::Rules;
use crate::outfit::Order;
use crate::shared::Shared;
use crate::{Engine, Error, Options, Variables, Verdict};

type Connect = Box<dyn Fn() -> io::Result<TcpStream> + Send + Sync>;

enum Route {
    Proxy(Arc<Rules>, Option<SecretString>, Option<Interception>),
    Forward(Connect),
}

/// One sandbox's listeners. Dropping it cuts every connection.
#[derive(Default)]
pub(crate) struct Egress {
    idle: Vec<(TcpListener, Route)>,
    own: Option<(Arc<Shared>, Arc<Network>)>,
    proxy: Option<Proxy>,
    /// The way to the internet, if it is not the one that the caller's variables name.
    upstream: Option<Upstream>,
}

impl Egress {
    /// Listens for what `grants` allow, and points `variables` at the proxy.
    pub(crate) fn open(
        shared: &Arc<Shared>,
        network: Arc<Network>,
        order: &mut Order<'_>,
        grants: &Grants,
        variables: &mut Variables,
    ) -> Result<Self, Error> {
        let mut egress = Self {
            idle: Vec::new(),
            own: Some((shared.clone(), network.clone())),
            proxy: None,
            upstream: order.git.upstream.take(),
        };
        let rules = Arc::new(Rules {
            shared: shared.clone(),
            network: network.clone(),
            grants: grants.clone(),
            confined: order.confined,
        });
        let host_ports = rules.host_ports();
        for &port in &host_ports {
            egress.lead_out(shared, &network, order, port);
        }
        for port in shared.servers() {
            if !host_ports.contains(&port) && !grants.contains(&Grant::Publish(port)) {
                egress.lead_to_base(shared, &network, port);
            }
        }
        for grant in grants {
            let &Grant::Publish(port) = grant else { continue };
            egress.publish(shared, &network, order, port);
        }

        let listener = network.listen()?;
        // The lines of a session share a loopback, but not what each was allowed.
        let password = order.session.map(|_| password()).transpose()?;
        let address = listener.local_addr()?;
        point_at(variables, address, password.as_deref(), grants);
        shared.point_java_at(variables, address, password.as_deref(), order, grants);
        egress.idle.push((
            listener,
            Route::Proxy(rules, password.map(Into::into), order.interception.take()),
        ));
        Ok(egress)
    }

    /// Joins a port of the sandbox's loopback to the same port of the host's.
    fn lead_out(&mut self, shared: &Arc<Shared>, network: &Network, order: &Order<'_>, port: Port) {
        let base = shared.base.get().map(|(_, base)| base.clone());
        // Every line has the rule, and one of them may want the port for a server of its own.
        if base.is_none() && port_state(port.get()) == PortState::Free {
            return;
        }
        let (base, shared, is_shared) = (base.flatten(), shared.clone(), order.session.is_some());
        let connect = move || match base.as_ref().filter(|base| base.serves(port)) {
            Some(base) => base.connect(port),
            // A session's later lines find this port too, when the rule may be gone.
            None if is_shared && !still_gives(&shared.engine, port) => {
                Err(io::ErrorKind::PermissionDenied.into())
            }
            None => {
                let server = TcpStream::connect(&loopbacks(port.get())[..])?;
                shared.report().reach(&HostPattern::localhost(Some(port)));
                Ok(server)
            }
        };
        self.forward(network.listen_on(port), connect);
    }

    /// Joins a port of a granted sandbox's loopback to the server that the base has there.
    fn lead_to_base(&mut self, shared: &Shared, network: &Network, port: Port) {
        let Some(base) = shared.base_network().cloned() else { return };
        // By now the port may be one that leads the base, and the base alone, to the host.
        let connect = move || match base.servers().contains(&port) {
            true => base.connect(port),
            false => Err(io::ErrorKind::ConnectionRefused.into()),
        };
        self.forward(network.listen_on(port), connect);
    }

    /// Joins a port of the host's loopback to the sandbox's server.
    fn publish(&mut self, shared: &Shared, network: &Arc<Network>, order: &Order<'_>, port: Port) {
        let base = shared.base.get().map(|(_, base)| base);
        let mut listeners = Vec::new();
        if base.is_none() || !shared.everywhere.contains(&Grant::Publish(port)) {
            match TcpListener::bind((Ipv4Addr::LOCALHOST, port.get())) {
                Ok(listener) => listeners.push(listener),
                // Another line of the session may be publishing it already.
                Err(_) if order.session.is_some() => {}
                Err(error) => {
                    shared.report().tell(format!("port {port} was not published: {error}"))
                }
            }
        }
        // The line's other commands, and the session's, reach a granted server too. With a rule
        // for every command, the port is kept for the server that the line may start itself.
        let is_own = order.grants.contains(&Grant::Publish(port)) && !order.known;
        let base = base.and_then(Option::as_ref).filter(|_| is_own);
        listeners.extend(base.iter().flat_map(|base| base.listen_on(port)));
        let inside = network.clone();
        self.forward(listeners, move || inside.connect(port));
    }

    fn forward(
        &mut self,
        listeners: Vec<TcpListener>,
        connect: impl Fn() -> io::Result<TcpStream> + Clone + Send + Sync + 'static,
    ) {
        self.idle.extend(
            listeners
                .into_iter()
                .map(|listener| (listener, Route::Forward(Box::new(connect.clone())))),
        );
    }

    /// The sandbox's loopback, if it has its own.
    pub(crate) fn network(&self) -> Option<Arc<Network>> {
        self.own.as_ref().map(|(_, network)| network.clone())
    }

    /// The listeners that nothing has connected to yet.
    pub(crate) fn idle(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.idle.iter().map(|(listener, _)| listener.as_fd())
    }

    /// Hands an idle listener to the proxy.
    pub(crate) fn wake(&mut self, index: usize) -> io::Result<()> {
        let proxy = match (&mut self.proxy, &self.own) {
            (Some(proxy), _) => proxy,
            (none, Some((shared, _))) => {
                none.insert(Proxy::start(self.upstream.take().unwrap_or_else(|| {
                    Upstream::from_variables(&shared.engine.project.surroundings.variables)
                }))?)
            }
            (None, None) => return Ok(()),
        };
        match self.idle.swap_remove(index) {
            (listener, Route::Proxy(rules, password, interception)) => {
                proxy.serve(listener, rules, password, interception)
            }
            (listener, Route::Forward(connect)) => proxy.forward(listener, connect),
        }
    }
}

/// The ports that this call leads to or from the host and a call without options does not, or the
/// other way round.
pub(crate) fn own_ports(engine: &Engine) -> Vec<Port> {
    if engine.options.trust.is_none() && engine.options.rules.is_empty() {
        return Vec::new();
    }
    let plain = Engine::new(engine.project.clone(), Options::default());
    let usual = plain.map(|plain| plain.policy.everywhere().clone()).unwrap_or_default();
    let port = |grant: &Grant| match grant {
        Grant::Net(host) if host.is_localhost() => host.port(),
        Grant::Publish(port) => Some(*port),
        _ => None,
    };
    engine.policy.everywhere().symmetric_difference(&usual).filter_map(port).collect()
}

/// Whether the rules, as they are now, give every command this port of the host's.
fn still_gives(engine: &Engine, port: Port) -> bool {
    let options = Options { approval: Some(Approval::Never), ..engine.options.clone() };
    Engine::new(engine.project.clone(), options).is_ok_and(|now| {
        now.policy.decide_host(&HostPattern::localhost(Some(port))).verdict == Verdict::Allow
    })
}

fn password() -> io::Result<String> {
    let mut bytes = [0; 16];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
