//! What the proxy asks its caller about each host, and what it reports back.

use std::net::TcpStream;
use std::sync::Arc;

use pari_grant::HostPattern;

use crate::address::Addresses;
use crate::credential::Credential;
use crate::upstream::Upstream;

/// Decides how hosts are reached. A host always comes with its port, and is never a wildcard.
pub trait HostPolicy: Send + Sync {
    /// Called for each tunnel and each request outside one, before the name is looked up. It may
    /// block: each call has a thread to itself, so several can overlap.
    fn admit(&self, host: &HostPattern) -> HostDecision;

    /// Connects to a host that was admitted as [`HostDecision::Inside`]. It may block too.
    fn connect_inside(&self, _host: &HostPattern) -> Option<TcpStream> {
        None
    }

    /// Called on the proxy's own thread, before the client hears of the outcome.
    fn report(&self, host: &HostPattern, outcome: Outcome);
}

/// Whether and how a host is reached.
#[derive(Clone, Debug)]
pub enum HostDecision {
    /// It is not reached, and its name is not even looked up.
    Refuse,
    /// It is a server in the client's own network namespace: see [`HostPolicy::connect_inside`].
    Inside,
    /// It is reached by this route.
    Allow(Route),
}

/// How one host is reached: where its name may lead, which requests pass, and what they get.
#[derive(Clone, Debug)]
pub struct Route {
    /// The addresses that the name may resolve to.
    pub addresses: Addresses,
    /// The requests that pass.
    pub passes: Passes,
    /// What is done to a request that passes, in this order.
    pub credentials: Vec<Credential>,
    /// The user's proxy and TLS settings for this host, where they are not the general ones.
    pub upstream: Option<Arc<Upstream>>,
}

impl Route {
    /// A route that passes any bytes unread.
    pub fn tunnel(addresses: Addresses) -> Self {
        Self { addresses, passes: Passes::All, credentials: Vec::new(), upstream: None }
    }

    /// A route that passes `GET` and `HEAD` alone.
    pub fn downloads(addresses: Addresses) -> Self {
        Self { passes: Passes::Downloads { posts: Vec::new() }, ..Self::tunnel(addresses) }
    }

    /// Whether the proxy has to read the requests, and so to end TLS.
    pub(crate) fn is_inspected(&self) -> bool {
        self.passes != Passes::All || !self.credentials.is_empty()
    }
}

/// The requests that a route lets through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passes {
    /// Every request, including uploads and WebSockets.
    All,
    /// `GET` and `HEAD` without a body. They keep only the headers that a download needs, so the
    /// client's own logins and cookies are dropped.
    Downloads {
        /// The exact paths at which a `POST` only asks a question, as npm's audit and git's fetch
        /// do. A segment `*` stands for one name.
        posts: Vec<String>,
    },
}

/// Something that happened on the way to an admitted host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A connection was made.
    Reached,
    /// The host has no address that its route allows.
    ForbiddenAddress,
    /// The lookup, the connection, the user's own proxy or the server's certificate failed.
    Unreachable,
    /// A request was refused because it is no download.
    UploadRefused,
    /// The secret with this name replaced its placeholder in a request.
    SecretUsed(String),
    /// The server answered a request on an inspected route with 401.
    Unauthorized {
        /// Whether the proxy had put a credential into the request.
        with_credential: bool,
    },
}
