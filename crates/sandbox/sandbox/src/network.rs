//! Sockets in a sandbox's network, held from outside. A socket stays in the network where it was
//! made, so this is all that the proxy needs, and no route ever leads in or out.

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::num::NonZeroU16;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pari_init::Channel;
use pari_init::message::{Reply, Request};
use rustix::net::sockopt::{set_socket_reuseaddr, set_socket_reuseport};

use crate::protocol::request;

const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// A sandbox's loopback.
pub struct Network(Mutex<SocketSource>);

struct SocketSource {
    channel: Channel,
    /// An IPv4 socket that need not be asked for.
    spare: Option<OwnedFd>,
}

impl Network {
    pub(crate) fn attach(init: &Channel, spare: Option<OwnedFd>) -> io::Result<Self> {
        let (near, far) = Channel::pair()?;
        init.send(&Request::Attach, &[far.as_fd()])?;
        Ok(Self(Mutex::new(SocketSource { channel: near, spare })))
    }

    /// Listens on a port that the kernel chooses.
    pub fn listen(&self) -> io::Result<TcpListener> {
        listen(self.socket(LOOPBACKS[0])?, (LOOPBACKS[0], 0).into())
    }

    /// Listens on `port` of each loopback address where no server of the sandbox does. Calls that
    /// share a session can listen on one port side by side.
    pub fn listen_on(&self, port: NonZeroU16) -> Vec<TcpListener> {
        let listen = |ip| {
            let socket = self.socket(ip)?;
            set_socket_reuseport(&socket, true)?;
            listen(socket, (ip, port.get()).into())
        };
        LOOPBACKS.into_iter().flat_map(listen).collect()
    }

    /// Whether something in the sandbox listens on `port` of `localhost`.
    pub fn serves(&self, port: NonZeroU16) -> bool {
        LOOPBACKS.into_iter().any(|ip| self.serves_at(SocketAddr::new(ip, port.get())))
    }

    /// The same for one address.
    pub fn serves_at(&self, address: SocketAddr) -> bool {
        let bind = |socket| Ok(rustix::net::bind(socket, &address)?);
        self.socket(address.ip())
            .and_then(bind)
            .is_err_and(|it| it.kind() == io::ErrorKind::AddrInUse)
    }

    /// The ports of the servers that its commands run, which pari's own listeners are not among.
    pub fn servers(&self) -> BTreeSet<NonZeroU16> {
        match request(&self.source().channel, &Request::Servers, &[]) {
            Ok((Reply::Servers(ports), _)) => ports.into_iter().flat_map(NonZeroU16::new).collect(),
            _ => BTreeSet::new(),
        }
    }

    /// Connects to a server on the sandbox's `localhost`.
    pub fn connect(&self, port: NonZeroU16) -> io::Result<TcpStream> {
        let connect = |ip| self.connect_to(SocketAddr::new(ip, port.get()));
        connect(LOOPBACKS[0]).or_else(|_| connect(LOOPBACKS[1]))
    }

    /// The same for one address.
    pub fn connect_to(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let socket = self.socket(address.ip())?;
        rustix::net::connect(&socket, &address)?;
        Ok(socket.into())
    }

    pub(crate) fn hang_up(&self) {
        self.source().channel.hang_up();
    }

    fn source(&self) -> MutexGuard<'_, SocketSource> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn socket(&self, ip: IpAddr) -> io::Result<OwnedFd> {
        let SocketSource { channel, spare } = &mut *self.source();
        let ask = || request(channel, &Request::Socket { v6: ip.is_ipv6() }, &[]).ok()?.1.pop();
        let socket = spare.take_if(|_| ip.is_ipv4()).or_else(ask);
        let socket = socket.ok_or_else(|| io::Error::other("the sandbox made no socket"))?;
        // A connection that has just closed does not make its port taken.
        set_socket_reuseaddr(&socket, true)?;
        Ok(socket)
    }
}

fn listen(socket: OwnedFd, address: SocketAddr) -> io::Result<TcpListener> {
    rustix::net::bind(&socket, &address)?;
    rustix::net::listen(&socket, 1024)?;
    Ok(socket.into())
}
