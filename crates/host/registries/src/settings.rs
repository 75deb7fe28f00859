//! What the managers' settings say, in one form for all of them.

use pari_grant::HostPattern;
use pari_proxy::TlsSettings;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::url::RegistryUrl;

/// The managers that share registries and, mostly, settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Ecosystem {
    /// pip, uv and Poetry.
    Python,
    /// npm, pnpm, Yarn and bun.
    JavaScript,
    /// cargo.
    Rust,
}

/// One ecosystem's settings. Where two disagree, the one that was read later counts.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) registries: Vec<Registry>,
    /// The variable or file that names a proxy, and that proxy's URL.
    pub(crate) proxy: Option<(String, SecretString)>,
    pub(crate) tls: TlsSettings,
    /// The hosts whose certificates the user has chosen not to verify.
    pub(crate) unverified_hosts: Vec<HostPattern>,
    /// The variables without which a manager would not even try a private registry.
    pub(crate) token_variables: Vec<String>,
}

/// A registry that the user's settings name.
#[derive(Debug)]
pub(crate) struct Registry {
    pub(crate) url: RegistryUrl,
    /// The variable or file that names it.
    pub(crate) source: String,
    pub(crate) kind: RegistryKind,
    /// The whole value of the `Authorization` header.
    pub(crate) login: Option<SecretString>,
    /// The TLS settings that are for this registry alone.
    pub(crate) tls: TlsSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegistryKind {
    /// It takes the place of the manager's default, so it has the public packages too.
    Mirror,
    /// It is used beside the default.
    Extra,
    /// It is a cargo index that is fetched with git.
    GitIndex,
}

impl Settings {
    /// Adds the registry at `url`. A folder, or anything else that is no HTTP URL, is passed over.
    pub(crate) fn add(
        &mut self,
        url: &str,
        source: &str,
        kind: RegistryKind,
    ) -> Option<&mut Registry> {
        let (url, login) = RegistryUrl::parse(url)?;
        let tls = TlsSettings::default();
        self.registries.push(Registry { url, source: source.to_owned(), kind, login, tls });
        self.registries.last_mut()
    }

    /// Adds the registry at `url`, with the login that other settings give it.
    pub(crate) fn add_with_login(
        &mut self,
        url: &str,
        source: &str,
        kind: RegistryKind,
        login: Option<SecretString>,
    ) {
        if let Some(registry) = self.add(url, source, kind) {
            registry.login = registry.login.take().or(login);
        }
    }

    pub(crate) fn set_proxy(&mut self, url: &str, source: &str) {
        if !matches!(url, "" | "false" | "null") {
            self.proxy = Some((format!("the proxy in {source}"), url.into()));
        }
    }

    /// Takes a host, a host with its port, or a URL.
    pub(crate) fn skip_verification(&mut self, host: &str) {
        let in_url = RegistryUrl::parse(host).map(|(url, _)| url.host);
        self.unverified_hosts.extend(in_url.or_else(|| host.parse().ok()));
    }
}
