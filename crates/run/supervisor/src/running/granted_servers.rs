//! Making a granted command's servers reachable on the base sandbox's loopback.
//!
//! A granted command has a network namespace of its own, or the host's. For each port on which it
//! listens, the supervisor listens on the base's loopback and forwards the connections. The gate
//! holds copies of those sockets, so `lsof -i` names it, and a signal to it reaches the server.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::sync::Arc;

use pari_grant::Port;
use pari_init::gate::Answer;
use pari_init::{Channel, loopbacks};
use pari_project::Context;
use pari_proxy::{Proxy, Upstream};
use pari_sandbox::Network;

use crate::spec::trust;

/// Each port has a thread outside, so a command cannot have them without bound.
const MAX_PORTS: usize = 64;

/// The forwarded ports of one granted command. Dropping it cuts their connections.
pub(crate) struct GrantedServers {
    context: Arc<Context>,
    base: Arc<Network>,
    /// The command's loopback, unless it is the host's.
    own: Option<Arc<Network>>,
    gate: Channel,
    ports: BTreeMap<Port, (Vec<TcpListener>, Proxy)>,
}

impl GrantedServers {
    pub(crate) fn new(
        context: Arc<Context>,
        base: Arc<Network>,
        own: Option<Arc<Network>>,
        gate: &Channel,
    ) -> io::Result<Self> {
        let gate = Channel::from(gate.as_fd().try_clone_to_owned()?);
        Ok(Self { context, base, own, gate, ports: BTreeMap::new() })
    }

    /// Forwards these ports and no others. A port that the base itself serves stays the base's.
    pub(crate) fn update(&mut self, listening: &BTreeSet<Port>) {
        self.ports.retain(|port, _| listening.contains(port));
        for &port in listening.iter().take(MAX_PORTS) {
            if !self.ports.contains_key(&port) {
                match self.forward(port) {
                    Ok(forwarding) => drop(self.ports.insert(port, forwarding)),
                    Err(error) => log::debug!("cannot forward the granted port {port}: {error}"),
                }
            }
        }
        let listeners = self.ports.values().flat_map(|(listeners, _)| listeners);
        // A gate that has gone ends the command in the next turn.
        let _ = self.gate.send(&Answer::Listens, &Vec::from_iter(listeners.map(AsFd::as_fd)));
    }

    fn forward(&self, port: Port) -> io::Result<(Vec<TcpListener>, Proxy)> {
        if self.base.servers().contains(&port) {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        let proxy = trust::start_proxy(&self.context, Upstream::from_variables(&BTreeMap::new()))?;
        let listeners = self.base.listen_on(port);
        for listener in &listeners {
            let own = self.own.clone();
            proxy.forward(listener.try_clone()?, move || match &own {
                Some(network) => network.connect(port),
                None => TcpStream::connect(&loopbacks(port.get())[..]),
            })?;
        }
        log::debug!("forwarding port {port} of the base sandbox to a granted command");
        Ok((listeners, proxy))
    }
}
