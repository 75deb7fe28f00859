//! The ways out of a sandbox that has no network: the proxy, and forwarded ports.
//!
//! Each begins as a bare listening socket. The proxy starts when one is first used.

use std::io;
use std::net::{IpAddr, Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, PoisonError};

use pari_grant::{Grant, Grants, HostPattern, Port};
use pari_proxy::{Admission, Interception, Outcome, Proxy, Upstream, Warden};
use pari_sandbox::Network;
use secrecy::SecretString;

use crate::clients::point_at;
use crate::line::{Shared, alone};
use crate::note::Blocked;
use crate::outfit::Order;
use crate::{Error, Variables};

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
        let base = shared.base.get().map(|(_, base)| base.clone());
        let rules = Arc::new(Rules {
            shared: shared.clone(),
            grants: grants.clone(),
            confined: order.confined,
        });
        for port in rules.host_ports() {
            let base = base.clone().flatten();
            let connect = move || match base.as_ref().filter(|base| base.serves(port)) {
                Some(base) => base.connect(port),
                None => TcpStream::connect(("localhost", port.get())),
            };
            egress.forward(network.listen_on(port), connect);
        }
        for grant in &rules.grants {
            let &Grant::Publish(port) = grant else { continue };
            let inside = network.clone();
            let mut listeners = Vec::new();
            if base.is_none() || !shared.everywhere.contains(grant) {
                match TcpListener::bind((Ipv4Addr::LOCALHOST, port.get())) {
                    Ok(listener) => listeners.push(listener),
                    // Another line of the session may be publishing it already.
                    Err(_) if base.is_none() && order.session.is_some() => {}
                    Err(error) => {
                        shared.report().tell(format!("port {port} was not published: {error}"))
                    }
                }
            }
            // The session's later commands reach a granted server too.
            listeners.extend(
                base.iter()
                    .flatten()
                    .filter(|_| !order.known)
                    .flat_map(|base| base.listen_on(port)),
            );
            egress.forward(listeners, move || inside.connect(port));
        }

        let listener = network.listen()?;
        // The lines of a session share a loopback, but not what each was allowed.
        let password = order.session.map(|_| password()).transpose()?;
        point_at(variables, listener.local_addr()?, password.as_deref(), grants);
        egress.idle.push((
            listener,
            Route::Proxy(rules, password.map(Into::into), order.interception.take()),
        ));
        Ok(egress)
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

fn password() -> io::Result<String> {
    let mut bytes = [0; 16];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

/// Decides the hosts of one sandbox.
struct Rules {
    shared: Arc<Shared>,
    grants: Grants,
    confined: bool,
}

impl Rules {
    /// The hosts that its grants spell out.
    fn named(&self) -> impl Iterator<Item = &HostPattern> {
        let limits = self.shared.engine.policy.limits();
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
        self.shared.engine.policy.limits().hosts.iter().any(|denied| denied.covers(host))
    }

    /// The ports of the host's loopback that it may reach.
    fn host_ports(&self) -> Vec<Port> {
        self.named()
            .filter(|host| host.is_localhost() && !self.is_denied(host))
            .filter_map(HostPattern::port)
            .collect()
    }

    /// Asks about a host once for the whole line. Other connections to it wait meanwhile.
    fn ask_about(&self, host: &HostPattern) -> bool {
        let mut answers = self.shared.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        *answers.entry(host.clone()).or_insert_with(|| {
            self.shared
                .settle(&self.shared.text, &alone(self.shared.engine.policy.decide_host(host)))
                .is_ok()
        })
    }

    fn judge(&self, host: &HostPattern) -> Result<Admission, fn(HostPattern) -> Blocked> {
        // A name could be made to lead anywhere. An address is what it says.
        let is_address = host.is_localhost() || host.host().parse::<IpAddr>().is_ok();
        let as_named = if is_address { Admission::Anywhere } else { Admission::Public };
        let installs = self.grants.contains(&Grant::PackageNetwork);
        if self.is_denied(host) {
            Err(Blocked::DeniedHost)
        } else if self.grants.contains(&Grant::Network) {
            Ok(Admission::Anywhere)
        } else if self.named().any(|named| named.covers(host)) {
            Ok(as_named)
        } else if self.confined {
            Err(Blocked::InstallHost)
        } else if installs {
            Ok(Admission::Public)
        } else if !host.is_localhost() && self.ask_about(host) {
            // `--yes` answers without looking, so an answer never opens a local address.
            Ok(Admission::Public)
        } else {
            Err(Blocked::Host)
        }
    }
}

impl Warden for Rules {
    fn admit(&self, host: &HostPattern) -> Admission {
        self.judge(host).unwrap_or_else(|blocked| {
            self.shared.report().block(blocked(host.clone()));
            Admission::Refuse
        })
    }

    fn report(&self, host: &HostPattern, outcome: Outcome) {
        match outcome {
            Outcome::Reached => self.shared.report().reach(host),
            Outcome::ForbiddenAddress => {
                self.shared.report().block(Blocked::LocalAddress(host.clone()))
            }
            Outcome::Unreachable => {}
        }
    }
}
