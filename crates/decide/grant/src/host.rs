//! Hosts and ports, as rules name them.

use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::invalid::Misspelt;
use crate::wildcard;

/// A TCP port.
pub type Port = NonZeroU16;

/// `example.com`, `*.example.com` or `localhost:5432`. Without a port it means every port.
///
/// A host has one spelling here: lower case, no final dot, and `localhost` for the names below
/// it and the usual loopback addresses. So a rule and a connection cannot read one name in two ways.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HostPattern {
    host: String,
    port: Option<Port>,
}

impl HostPattern {
    /// The host's loopback, on one port or on all.
    pub fn localhost(port: Option<Port>) -> Self {
        Self { host: "localhost".to_owned(), port }
    }

    /// The name or address, without brackets or port.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The port, where one is named.
    pub fn port(&self) -> Option<Port> {
        self.port
    }

    /// The same host on another port, or on all.
    pub fn with_port(&self, port: Option<Port>) -> Self {
        Self { host: self.host.clone(), port }
    }

    /// Whether this names the loopback.
    pub fn is_localhost(&self) -> bool {
        self.host == "localhost"
    }

    /// Whether this is `localhost`, or another of the loopback's addresses, such as `127.0.0.2`.
    pub fn is_loopback(&self) -> bool {
        self.is_localhost() || self.host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Whether everything that `other` names is named by this too.
    pub fn covers(&self, other: &Self) -> bool {
        wildcard::matches(&self.host, &other.host)
            && (self.port.is_none() || self.port == other.port)
    }
}

impl FromStr for HostPattern {
    type Err = Misspelt;

    fn from_str(text: &str) -> Result<Self, Misspelt> {
        let misspelt = || {
            Misspelt::new(
                text,
                "a host, such as `example.com`, `*.example.com` or `localhost:5432`",
            )
        };
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, Some(port.parse().map_err(|_| misspelt())?))
            }
            _ => (text, None),
        };
        Ok(Self { host: canonical(host).ok_or_else(misspelt)?, port })
    }
}

fn canonical(host: &str) -> Option<String> {
    let bare = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    if let Ok(address) = bare.parse::<IpAddr>() {
        let address = address.to_canonical().to_string();
        let usual_loopback = matches!(address.as_str(), "127.0.0.1" | "::1" | "0.0.0.0" | "::");
        return Some(if usual_loopback { "localhost".to_owned() } else { address });
    }
    let name = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    let is_label = |label: &[u8]| {
        !label.is_empty()
            && label.iter().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_'))
    };
    let mut labels = name.strip_prefix("*.").unwrap_or(&name).as_bytes().rsplit(|&b| b == b'.');
    // Resolvers read `0x7f.1` and `2130706433` as addresses, which no rule would recognise.
    let last = labels.next()?;
    let numeric = last.starts_with(b"0x") || last.iter().all(u8::is_ascii_digit);
    if numeric || !is_label(last) || !labels.all(is_label) {
        return None;
    }
    Some(if last == b"localhost" { "localhost".to_owned() } else { name })
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]", self.host)?
        } else {
            f.write_str(&self.host)?
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(text: &str) -> HostPattern {
        text.parse().unwrap()
    }

    #[test]
    fn a_host_has_one_spelling() {
        assert_eq!(host("Example.COM."), host("example.com"));
        for loopback in ["127.0.0.1:80", "[::1]:80", "[::ffff:127.0.0.1]:80", "A.LOCALHOST:80"] {
            assert_eq!(host(loopback).to_string(), "localhost:80");
        }
        assert!(host("127.0.0.2").is_loopback() && !host("127.0.0.2").is_localhost());
        assert!(!host("localhost.example.com").is_loopback());
        assert_eq!(host("2001:DB8::1").to_string(), "[2001:db8::1]");
    }

    #[test]
    fn what_is_no_host_is_refused() {
        for text in ["", "*", "a b", "a..b", "x:0", "x:y", "https://x", "0x7f.1", "2130706433"] {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_wildcard_covers_whole_labels_only() {
        assert!(host("*.example.com").covers(&host("a.b.example.com:443")));
        assert!(!host("*.example.com").covers(&host("badexample.com")));
        assert!(!host("*.example.com").covers(&host("example.com")));
        assert!(!host("localhost:5432").covers(&host("localhost")));
    }
}
