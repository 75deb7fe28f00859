//! The scheme, host and port that a request is for.

use std::fmt;

use hyper::http::uri::Authority;
use pari_grant::{HostPattern, Port};

/// Whether a request travels over TLS.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme {
    Http,
    Https,
}

impl Scheme {
    fn default_port(self) -> Option<Port> {
        Port::new(match self {
            Self::Http => 80,
            Self::Https => 443,
        })
    }
}

/// The start of a URL, up to its path.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) scheme: Scheme,
    /// The host as the policy sees it, with its port.
    pub(crate) host: HostPattern,
    /// The name for the `Host` header and the server's certificate. The loopback has several.
    pub(crate) name: String,
}

impl Origin {
    pub(crate) fn parse(scheme: Scheme, authority: &str) -> Option<Self> {
        let host = parse_host(authority, scheme.default_port())?;
        let name = if host.is_localhost() {
            let spelled: Authority = authority.parse().ok()?;
            spelled.host().trim_matches(['[', ']']).to_ascii_lowercase()
        } else {
            host.host().to_owned()
        };
        Some(Self { scheme, host, name })
    }

    /// The value of the `Host` header.
    pub(crate) fn authority(&self) -> String {
        let name = &self.name;
        let name = if name.contains(':') { format!("[{name}]") } else { name.clone() };
        match self.host.port() {
            Some(port) if Some(port) != self.scheme.default_port() => format!("{name}:{port}"),
            _ => name,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scheme {
            Scheme::Http => write!(f, "http://{}", self.authority()),
            Scheme::Https => write!(f, "https://{}", self.authority()),
        }
    }
}

/// The one host and port that a request's authority names. A wildcard is not a host.
pub(crate) fn parse_host(authority: &str, default_port: Option<Port>) -> Option<HostPattern> {
    let host: HostPattern = authority.parse().ok().filter(|_| !authority.contains('*'))?;
    let port = host.port().or(default_port)?;
    Some(host.with_port(Some(port)))
}
