//! Whether a loopback port has a server, found without connecting to it.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use rustix::io::Errno;
use rustix::net::sockopt::set_socket_reuseaddr;
use rustix::net::{AddressFamily, SocketFlags, SocketType, bind, socket_with};

/// What is known of a TCP port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PortState {
    /// Nothing listens.
    Free,
    /// Only root can find out.
    Unknown,
    /// A server listens.
    Served,
}

/// A port on each of the loopback's addresses.
pub fn loopbacks(port: u16) -> [SocketAddr; 2] {
    [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
}

/// The state of `port` in this process's network.
pub fn port_state(port: u16) -> PortState {
    // It never listens, so a server that starts at this very moment can still have the port.
    let try_to_bind = |address: SocketAddr| {
        let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
        let socket = socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        set_socket_reuseaddr(&socket, true).and_then(|()| bind(&socket, &address))
    };
    let states = loopbacks(port).map(|address| match try_to_bind(address) {
        Err(Errno::ADDRINUSE) => PortState::Served,
        Err(Errno::ACCESS) => PortState::Unknown,
        _ => PortState::Free,
    });
    states[0].max(states[1])
}
