//! A trust decision, and where it comes from.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

/// What the user has decided about a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// Nothing yet.
    Untrusted,
    /// Its skills and servers are loaded, and the rules that were accepted count.
    Trusted,
    /// It is not trusted, and the user does not want to be asked.
    Distrusted,
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Untrusted => "untrusted",
            Self::Trusted => "trusted",
            Self::Distrusted => "distrusted",
        })
    }
}

/// Where a decision comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrustSource {
    /// None was made.
    Default,
    /// `--trust` or `--no-trust`.
    Flag,
    /// This file in `trust/`.
    Saved(Utf8PathBuf),
}

/// A decision and its source. It prints as `trusted (--trust, for this run)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrustStatus {
    /// The decision. `--no-trust` is [`Trust::Untrusted`].
    pub trust: Trust,
    /// Its source.
    pub source: TrustSource,
}

impl TrustStatus {
    pub(crate) fn of(saved: Trust, file: &Utf8Path, flag: Option<bool>) -> Self {
        let (trust, source) = match (flag, saved) {
            (Some(true), _) => (Trust::Trusted, TrustSource::Flag),
            (Some(false), _) => (Trust::Untrusted, TrustSource::Flag),
            (None, Trust::Untrusted) => (Trust::Untrusted, TrustSource::Default),
            (None, trust) => (trust, TrustSource::Saved(file.to_owned())),
        };
        Self { trust, source }
    }
}

impl fmt::Display for TrustStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.trust, &self.source) {
            (trust, TrustSource::Default) => write!(f, "{trust} (the default)"),
            (Trust::Trusted, TrustSource::Flag) => f.write_str("trusted (--trust, for this run)"),
            (trust, TrustSource::Flag) => write!(f, "{trust} (--no-trust, for this run)"),
            (trust, TrustSource::Saved(path)) => write!(f, "{trust} (saved in {path})"),
        }
    }
}
