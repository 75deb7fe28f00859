//! What a rule says, where it was said, and how it is printed.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use camino::Utf8Path;
use pari_grant::{EnvName, Grant, Grants, HostPattern, PathPattern, Port};

use crate::error::Error;
use crate::pattern::Pattern;
use crate::token::{WordContext, quote};

/// One line of a permissions file. It prints as one line, which parses back to the same rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// `allow bash WORD... [-> GRANT, ...]`
    AllowCommand {
        /// The commands that it covers.
        pattern: Pattern,
        /// What follows `->`. Without an arrow, the grants are inferred.
        grants: Option<GrantList>,
    },
    /// `ask bash WORD...`
    AskCommand(Pattern),
    /// `deny bash WORD...`
    DenyCommand(Pattern),
    /// `allow net HOST[:PORT]`
    AllowNet(HostPattern),
    /// `deny net HOST[:PORT]`
    DenyNet(HostPattern),
    /// `allow read PATH`
    AllowRead(PathPattern),
    /// `deny read PATH`
    DenyRead(PathPattern),
    /// `allow write PATH`
    AllowWrite(PathPattern),
    /// `deny write PATH`
    DenyWrite(PathPattern),
    /// `allow env NAME`
    AllowEnv(EnvName),
    /// `deny env NAME`
    DenyEnv(EnvName),
    /// `allow secret NAME HOST[:PORT]`
    AllowSecret(EnvName, HostPattern),
    /// `allow publish PORT`
    AllowPublish(Port),
    /// `allow package-network HOST...`, with one host or more.
    AllowPackageNetwork(Vec<HostPattern>),
    /// `deny package-network`
    DenyPackageNetwork,
    /// `read-only`
    ReadOnly,
}

impl Rule {
    /// `allow bash PREFIX *`, which is what `--allow-shell-command PREFIX` means.
    pub fn allow_prefix(prefix: &str) -> Result<Self, Error> {
        Ok(Self::AllowCommand { pattern: prefix.parse::<Pattern>()?.with_rest(), grants: None })
    }

    /// Whether adding this rule can give access. Every allow can, and no other rule.
    pub fn widens(&self) -> bool {
        match self {
            Self::AllowCommand { .. }
            | Self::AllowNet(_)
            | Self::AllowRead(_)
            | Self::AllowWrite(_)
            | Self::AllowEnv(_)
            | Self::AllowSecret(..)
            | Self::AllowPublish(_)
            | Self::AllowPackageNetwork(_) => true,
            Self::AskCommand(_)
            | Self::DenyCommand(_)
            | Self::DenyNet(_)
            | Self::DenyRead(_)
            | Self::DenyWrite(_)
            | Self::DenyEnv(_)
            | Self::DenyPackageNetwork
            | Self::ReadOnly => false,
        }
    }

    /// Whether this is `allow package-network`, the one rule that works both ways: it makes its
    /// hosts registries, and the first one takes all other registries away.
    ///
    /// So an accepted one stays in force until its removal is accepted, and one that was never
    /// accepted counts only to take registries away, and only while no accepted one is in force.
    pub fn limits_installs(&self) -> bool {
        matches!(self, Self::AllowPackageNetwork(_))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AllowCommand { pattern, grants: None } => write!(f, "allow bash {pattern}"),
            Self::AllowCommand { pattern, grants: Some(grants) } => {
                write!(f, "allow bash {pattern} -> {}", Spelled(&grants.iter().cloned().collect()))
            }
            Self::AskCommand(pattern) => write!(f, "ask bash {pattern}"),
            Self::DenyCommand(pattern) => write!(f, "deny bash {pattern}"),
            Self::AllowNet(host) => write!(f, "allow net {host}"),
            Self::DenyNet(host) => write!(f, "deny net {host}"),
            Self::AllowRead(path) => write!(f, "allow read {}", spell(path)),
            Self::DenyRead(path) => write!(f, "deny read {}", spell(path)),
            Self::AllowWrite(path) => write!(f, "allow write {}", spell(path)),
            Self::DenyWrite(path) => write!(f, "deny write {}", spell(path)),
            Self::AllowEnv(name) => write!(f, "allow env {name}"),
            Self::DenyEnv(name) => write!(f, "deny env {name}"),
            Self::AllowSecret(name, host) => write!(f, "allow secret {name} {host}"),
            Self::AllowPublish(port) => write!(f, "allow publish {port}"),
            Self::AllowPackageNetwork(hosts) => {
                f.write_str("allow package-network")?;
                hosts.iter().try_for_each(|host| write!(f, " {host}"))
            }
            Self::DenyPackageNetwork => f.write_str("deny package-network"),
            Self::ReadOnly => f.write_str("read-only"),
        }
    }
}

/// The grants after a rule's `->`, in order and each once. A set would take ten times the memory,
/// and each call reads every rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GrantList(Box<[Grant]>);

impl From<Grants> for GrantList {
    fn from(grants: Grants) -> Self {
        Self(grants.into_iter().collect())
    }
}

impl Deref for GrantList {
    type Target = [Grant];

    fn deref(&self) -> &[Grant] {
        &self.0
    }
}

/// Prints grants as a rule spells them after `->`.
#[derive(Clone, Copy, Debug)]
pub struct Spelled<'a>(pub &'a Grants);

impl fmt::Display for Spelled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("nothing");
        }
        self.0.iter().enumerate().try_for_each(|(index, grant)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            match grant {
                Grant::Read(path) => write!(f, "read {}", spell(path)),
                Grant::Write(path) => write!(f, "write {}", spell(path)),
                Grant::Socket(path) => write!(f, "socket {}", spell(path)),
                _ => write!(f, "{grant}"),
            }
        })
    }
}

fn spell(path: &PathPattern) -> impl fmt::Display {
    quote(path.as_path().as_str(), WordContext::Grants)
}

/// Where a rule comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// A permissions file.
    File {
        /// Shared by all of the file's rules.
        file: Arc<Utf8Path>,
        /// Counted from 1.
        line: usize,
    },
    /// A flag of this run.
    CommandLine,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { file, line } => write!(f, "{file}:{line}"),
            Self::CommandLine => f.write_str("the command line"),
        }
    }
}

/// A rule and its origin.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourcedRule {
    /// What it says.
    pub rule: Rule,
    /// Where it says so.
    pub origin: Origin,
}

impl fmt::Display for SourcedRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({})", self.rule, self.origin)
    }
}
