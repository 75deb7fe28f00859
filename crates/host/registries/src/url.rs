//! A registry's URL, as settings spell it.

use std::fmt;

use pari_grant::{HostPattern, Port};
use percent_encoding::percent_decode_str;
use secrecy::SecretString;

use crate::login::basic;

/// Where a registry is. It holds no login, so it can be shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RegistryUrl {
    pub(crate) is_tls: bool,
    /// The host, always with its port.
    pub(crate) host: HostPattern,
    /// The host and port as they were written.
    authority: String,
    /// The path, which starts and ends with a slash.
    pub(crate) path: String,
}

impl RegistryUrl {
    /// Reads an HTTP or HTTPS URL, and returns the `Authorization` for the login in it too.
    pub(crate) fn parse(text: &str) -> Option<(Self, Option<SecretString>)> {
        let (scheme, rest) = text.trim().split_once("://")?;
        let is_tls = match scheme.to_ascii_lowercase().as_str() {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        let rest = rest.split(['?', '#']).next()?;
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, authority) = authority.rsplit_once('@').unwrap_or(("", authority));
        let host: HostPattern = authority.parse().ok().filter(|_| !authority.contains('*'))?;
        let port = host.port().or(Port::new(if is_tls { 443 } else { 80 }));
        let mut path = format!("/{path}");
        if !path.ends_with('/') {
            path.push('/');
        }
        let url = Self { is_tls, host: host.with_port(port), authority: authority.into(), path };
        if login.is_empty() {
            return Some((url, None));
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let [user, password] =
            [user, password].map(|it| percent_decode_str(it).decode_utf8_lossy());
        Some((url, Some(basic(&user, &password))))
    }

    /// Whether this is `other`, or lies below it.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.host == other.host && self.path.starts_with(&other.path)
    }
}

impl fmt::Display for RegistryUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_tls { "https" } else { "http" };
        write!(f, "{scheme}://{}{}", self.authority, self.path)
    }
}
