//! The registries that the user's settings name, and the proxy's route to each.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use pari_grant::HostPattern;
use pari_proxy::{Addresses, Credential, Login, Passes, Pem, Route, TlsSettings, Upstream};
use secrecy::SecretString;

use crate::login::closeness;
use crate::settings::{Ecosystem, Registry, RegistryKind, Settings};
use crate::url::RegistryUrl;
use crate::user::User;
use crate::{managers, netrc};

/// The paths below an npm registry to which the managers post the list of packages to audit.
const AUDIT_PATHS: [&str; 3] = [
    "-/npm/v1/security/advisories/bulk",
    "-/npm/v1/security/audits",
    "-/npm/v1/security/audits/quick",
];

/// What the user's settings say about registries. Reading them opens a few small files.
#[derive(Debug)]
pub struct Registries {
    ecosystems: [(Ecosystem, Settings); 3],
    netrc: Vec<(HostPattern, SecretString)>,
    general: Upstream,
    /// The routes so far. Each has its own TLS configuration, which is worth loading only once.
    routes: Mutex<BTreeMap<(HostPattern, Option<Ecosystem>), Route>>,
}

impl Registries {
    /// Reads the settings of every manager that pari knows.
    pub fn read(user: &User<'_>) -> Self {
        let mut ecosystems = managers::read_all(user);
        let netrc = user.read(&user.path_in("NETRC", ".netrc"));
        let netrc = netrc.map(|file| netrc::logins(&file.text)).unwrap_or_default();
        for (ecosystem, settings) in &mut ecosystems {
            for registry in &mut settings.registries {
                if *ecosystem == Ecosystem::Python && registry.login.is_none() {
                    registry.login = netrc_login(&netrc, &registry.url.host);
                }
            }
        }
        let general =
            Upstream::from_variables(user.variables).distrusting(user.is_command_writable);
        Self { ecosystems, netrc, general, routes: Mutex::default() }
    }

    fn all(&self) -> impl Iterator<Item = (Ecosystem, &Registry)> {
        self.ecosystems.iter().flat_map(|(ecosystem, settings)| {
            settings.registries.iter().map(|registry| (*ecosystem, registry))
        })
    }

    /// The host and port of each registry that the settings name. One may come several times.
    pub fn hosts(&self) -> impl Iterator<Item = &HostPattern> {
        self.all().map(|(_, registry)| &registry.url.host)
    }

    /// One line for each registry: its URL, what names it, and whether it has a login.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (_, Registry { url, source, .. }) in self.all() {
            let has_login = self.all().any(|(_, it)| it.login.is_some() && url.is_within(&it.url));
            let login = if has_login { ", with your login" } else { "" };
            let line = format!("{url}, from {source}{login}");
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }

    /// Whether any registry needs something that only the proxy can add.
    pub fn has_credentials(&self) -> bool {
        let mut settings = self.ecosystems.iter().map(|(_, settings)| settings);
        self.all()
            .any(|(_, registry)| registry.login.is_some() || registry.tls.certificate.is_some())
            || settings.any(|settings| settings.tls.certificate.is_some())
    }

    /// Every authority that the user's settings name.
    pub fn authorities(&self) -> Vec<Pem> {
        let general = self.ecosystems.iter().map(|(_, settings)| &settings.tls);
        let own = self.all().map(|(_, registry)| &registry.tls);
        let named = general.chain(own).flat_map(|tls| &tls.authorities);
        named.cloned().collect()
    }

    /// Whether this ecosystem's settings name authorities of their own.
    pub fn names_authorities(&self, wanted: Ecosystem) -> bool {
        let mut ecosystems = self.ecosystems.iter();
        ecosystems.any(|(ecosystem, it)| *ecosystem == wanted && !it.tls.authorities.is_empty())
    }

    /// The variables that need some value, or their manager would not try its private registry.
    pub fn token_variables(&self) -> impl Iterator<Item = &str> {
        self.ecosystems.iter().flat_map(|(_, it)| &it.token_variables).map(String::as_str)
    }

    /// The registries that replace an ecosystem's default.
    pub(crate) fn mirrors(&self, wanted: Ecosystem) -> Vec<&RegistryUrl> {
        let mut mirrors = Vec::new();
        for (ecosystem, Registry { url, kind, .. }) in self.all() {
            if ecosystem == wanted && *kind == RegistryKind::Mirror && !mirrors.contains(&url) {
                mirrors.push(url);
            }
        }
        mirrors
    }

    /// The route to `host`, if the settings name it.
    pub fn named_route(&self, host: &HostPattern) -> Option<Route> {
        self.hosts().any(|named| named == host).then(|| self.route(host, None))
    }

    /// The route to a host that a rule names, or that a manager of `used_by` has reached. It passes
    /// downloads alone, with the user's login, proxy and TLS settings for that host.
    pub fn route(&self, host: &HostPattern, used_by: Option<Ecosystem>) -> Route {
        let mut routes = self.routes.lock().unwrap_or_else(PoisonError::into_inner);
        let route = routes.entry((host.clone(), used_by));
        route.or_insert_with(|| self.build_route(host, used_by)).clone()
    }

    fn build_route(&self, host: &HostPattern, used_by: Option<Ecosystem>) -> Route {
        let here: Vec<_> = self.all().filter(|(_, registry)| registry.url.host == *host).collect();
        let is_by_rule = here.is_empty() && used_by.is_none();

        let mut posts = Vec::new();
        if is_by_rule || used_by == Some(Ecosystem::JavaScript) {
            posts.extend(AUDIT_PATHS.map(|audit| format!("/{audit}")));
        }
        let mut logins = Vec::new();
        for (ecosystem, Registry { url, kind, login, .. }) in &here {
            if *ecosystem == Ecosystem::JavaScript {
                posts.extend(AUDIT_PATHS.map(|audit| format!("{}{audit}", url.path)));
            } else if *kind == RegistryKind::GitIndex {
                posts.push(format!("{}git-upload-pack", url.path));
            }
            logins.extend(login.clone().map(|login| (url.clone(), login)));
        }
        // A project's own index gets its login from `.netrc`, once a rule has made it a registry.
        if is_by_rule && let Some((url, _)) = RegistryUrl::parse(&format!("https://{host}")) {
            logins.extend(netrc_login(&self.netrc, host).map(|login| (url, login)));
        }

        let is_literal = host.is_loopback() || host.host().parse::<std::net::IpAddr>().is_ok();
        let is_trusted_name = !here.is_empty() || (is_by_rule && is_literal);
        Route {
            addresses: if is_trusted_name { Addresses::Any } else { Addresses::Public },
            credentials: credentials(logins, &posts),
            passes: Passes::Downloads { posts },
            upstream: self.upstream(host, used_by, &here).map(Arc::new),
        }
    }

    /// The proxy and TLS settings for `host`, where they differ from the general ones.
    fn upstream(
        &self,
        host: &HostPattern,
        used_by: Option<Ecosystem>,
        here: &[(Ecosystem, &Registry)],
    ) -> Option<Upstream> {
        let mut users: Vec<_> = here.iter().map(|(ecosystem, _)| *ecosystem).collect();
        users.extend(used_by);
        let mut proxy = None;
        let mut tls = TlsSettings::default();
        for (ecosystem, settings) in &self.ecosystems {
            tls.accepts_any_server |= settings.unverified_hosts.iter().any(|it| it.covers(host));
            if users.contains(ecosystem) {
                merge(&mut tls, &settings.tls);
            } else if users.is_empty() {
                // Any manager may be the one that uses a host that only a rule names.
                tls.authorities.extend(settings.tls.authorities.iter().cloned());
            } else {
                continue;
            }
            proxy = settings.proxy.as_ref().or(proxy);
        }
        for (_, registry) in here {
            merge(&mut tls, &registry.tls);
        }
        tls.authorities.retain(|authority| !self.general.authorities().contains(authority));
        match proxy {
            None if tls == TlsSettings::default() => None,
            None => Some(self.general.clone().with_tls(tls)),
            Some((source, url)) => {
                Some(self.general.clone().with_tls(tls).with_proxy(source, url.clone()))
            }
        }
    }
}

fn merge(tls: &mut TlsSettings, stronger: &TlsSettings) {
    tls.authorities.extend(stronger.authorities.iter().cloned());
    tls.accepts_any_server |= stronger.accepts_any_server;
    if stronger.certificate.is_some() {
        tls.certificate = stronger.certificate.clone();
        tls.key = stronger.key.clone();
    }
}

fn netrc_login(netrc: &[(HostPattern, SecretString)], host: &HostPattern) -> Option<SecretString> {
    let is_host = |machine: &HostPattern| machine.host() == host.host() && machine.covers(host);
    netrc.iter().find(|(machine, _)| is_host(machine)).map(|(_, login)| login.clone())
}

/// A request that only reads gets the login of the registry that its path is closest to. A login for
/// an HTTPS registry is never sent without TLS.
fn credentials(logins: Vec<(RegistryUrl, SecretString)>, posts: &[String]) -> Vec<Credential> {
    let (secure, plain): (Vec<_>, Vec<_>) = logins.into_iter().partition(|(url, _)| url.is_tls);
    let mut credentials = Vec::new();
    if !plain.is_empty() {
        credentials.push(Credential::Login(closest_login(plain, posts.to_vec()).over_plain_http()));
    }
    if !secure.is_empty() {
        credentials.push(Credential::Login(closest_login(secure, posts.to_vec())));
    }
    credentials
}

fn closest_login(logins: Vec<(RegistryUrl, SecretString)>, posts: Vec<String>) -> Login {
    Login::new(move |method, target| {
        let is_post = method == "POST" && posts.iter().any(|post| post == target);
        if !(matches!(method, "GET" | "HEAD") || is_post) {
            return None;
        }
        let path = target.split('?').next()?;
        let near = logins.iter().filter_map(|(url, it)| Some((closeness(&url.path, path)?, it)));
        near.max_by_key(|(closeness, _)| *closeness).map(|(_, login)| login.clone())
    })
}
