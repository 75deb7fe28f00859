//! What the proxy asks its caller, and what it tells it.

use std::net::TcpStream;

use pari_grant::HostPattern;

/// Decides which hosts are reached. A host always comes with its port, and is never a wildcard.
///
/// Its methods may block. Each call has a thread to itself, so several can overlap.
pub trait HostPolicy: Send + Sync {
    /// Called for each tunnel and each plain request, before the name is looked up.
    fn admit(&self, host: &HostPattern) -> HostDecision;

    /// Connects to a host that was admitted as [`HostDecision::Inside`].
    fn connect_inside(&self, _host: &HostPattern) -> Option<TcpStream> {
        None
    }

    /// Called for each attempt to connect to an admitted host, before the client hears of it.
    fn report(&self, host: &HostPattern, outcome: Outcome);
}

/// Where a host's name may lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostDecision {
    /// Nowhere. The name is not even looked up.
    Refuse,
    /// Only back to the client's own network, by [`HostPolicy::connect_inside`].
    Inside,
    /// As [`Self::Public`], and to none of this machine's own addresses.
    Remote,
    /// Anywhere but the loopback, link-local and multicast addresses, and clouds' metadata
    /// services. Private networks count as public, since that is where mirrors are.
    Public,
    /// To any address.
    Anywhere,
}

/// What came of an admitted connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was made.
    Reached,
    /// The host has no address that its admission allows.
    ForbiddenAddress,
    /// The lookup, the connection, the user's own proxy or the server's certificate failed.
    Unreachable,
}
