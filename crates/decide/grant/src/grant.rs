//! One kind of access that a command has beyond the base sandbox.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::host::{HostPattern, Port};
use crate::invalid::Misspelt;
use crate::path::PathPattern;

/// Everything that one command is given.
pub type Grants = BTreeSet<Grant>;

/// One kind of access. What a command needs and what it is given use the same words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Grant {
    /// The host's network, in any protocol.
    Network,
    /// One host, through the proxy.
    Net(HostPattern),
    /// The internet through the proxy, as a package install has it.
    PackageNetwork,
    /// A writable `.git`.
    GitWrite,
    /// The GitHub token, which the proxy adds outside the sandbox.
    Github,
    /// The user's SSH keys, for the ssh that git starts and for nothing else.
    SshKey,
    /// Writable `.pari/` and agent settings. Only a person gives this, never a rule.
    Settings,
    /// A path that is hidden otherwise.
    Read(PathPattern),
    /// A path that is read-only or hidden otherwise.
    Write(PathPattern),
    /// A variable's real value, which is a placeholder otherwise.
    Env(EnvName),
    /// A server's port, on the host's loopback.
    Publish(Port),
    /// A socket of the host.
    Socket(PathPattern),
    /// One host, to which the proxy sends this secret in place of its placeholder.
    Secret(EnvName, HostPattern),
    /// The login that the user's git credential helper has for a host, which the proxy adds.
    Login(HostPattern),
    /// A change to a file that is shown redacted, which keeps its real values. It comes from an
    /// approval, or from a [`Self::Write`] that names the file.
    Edit(PathPattern),
    /// The removal of such a file, which stays unseen. It comes in the same ways.
    Remove(PathPattern),
}

impl Grant {
    /// This grant, and the one that comes with it: a secret's host can be reached.
    pub fn with_implied(self) -> impl Iterator<Item = Self> {
        let implied = match &self {
            Self::Secret(_, host) => Some(Self::Net(host.clone())),
            _ => None,
        };
        std::iter::once(self).chain(implied)
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Network => f.write_str("network"),
            Self::Net(host) => write!(f, "net {host}"),
            Self::PackageNetwork => f.write_str("package-network"),
            Self::GitWrite => f.write_str("git-write"),
            Self::Github => f.write_str("github"),
            Self::SshKey => f.write_str("ssh-key"),
            Self::Settings => f.write_str("settings"),
            Self::Read(path) => write!(f, "read {path}"),
            Self::Write(path) => write!(f, "write {path}"),
            Self::Env(name) => write!(f, "env {name}"),
            Self::Publish(port) => write!(f, "publish {port}"),
            Self::Socket(path) => write!(f, "socket {path}"),
            Self::Secret(name, host) => write!(f, "secret {name} {host}"),
            Self::Login(host) => write!(f, "login {host}"),
            Self::Edit(path) => write!(f, "edit {path}"),
            Self::Remove(path) => write!(f, "remove {path}"),
        }
    }
}

/// The name of an environment variable.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EnvName(String);

impl EnvName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for EnvName {
    type Err = Misspelt;

    fn from_str(text: &str) -> Result<Self, Misspelt> {
        let valid = text.starts_with(|c: char| !c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !valid {
            return Err(Misspelt::new(text, "a variable's name, such as `DATABASE_URL`"));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for EnvName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
