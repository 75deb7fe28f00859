//! The user's own way to the internet: their proxy, and the authorities that they trust.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, io};

use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use pari_grant::HostPattern;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::load_certs_from_paths;
use secrecy::{ExposeSecret, SecretString};
use tokio_rustls::TlsConnector;

use crate::Stream;

/// Where distributions keep their bundle of authorities.
const SYSTEM_BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// How this machine reaches the internet. The default is directly, with the system's authorities.
#[derive(Clone, Debug, Default)]
pub struct Upstream {
    for_plain: Option<Setting>,
    for_tunnels: Option<Setting>,
    no_proxy: String,
    authority_file: Option<PathBuf>,
    authority_folders: Vec<PathBuf>,
    tls: OnceLock<Result<Arc<ClientConfig>, rustls::Error>>,
}

#[derive(Clone, Debug)]
struct Setting {
    variable: &'static str,
    url: SecretString,
}

impl Upstream {
    /// Takes `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, in either case, with
    /// `SSL_CERT_FILE` and `SSL_CERT_DIR`. No file is read before the first TLS connection.
    pub fn from_variables(variables: &BTreeMap<OsString, OsString>) -> Self {
        let value = |name: &str| variables.get(OsStr::new(name)).filter(|value| !value.is_empty());
        let first = |names: [&'static str; 2]| {
            names.into_iter().find_map(|name| Some((name, value(name)?.to_string_lossy())))
        };
        let proxy = |names| {
            let (variable, url) = first(names).or_else(|| first(["all_proxy", "ALL_PROXY"]))?;
            Some(Setting { variable, url: url.trim().into() })
        };
        let (_, exceptions) = first(["no_proxy", "NO_PROXY"]).unwrap_or_default();
        Self {
            for_plain: proxy(["http_proxy", "HTTP_PROXY"]),
            for_tunnels: proxy(["https_proxy", "HTTPS_PROXY"]),
            no_proxy: exceptions.to_ascii_lowercase().replace("*.", "."),
            authority_file: value("SSL_CERT_FILE").map(PathBuf::from),
            authority_folders: value("SSL_CERT_DIR")
                .into_iter()
                .flat_map(env::split_paths)
                .collect(),
            tls: OnceLock::new(),
        }
    }

    /// The user's bundle of authorities, else the system's. A command that is told to trust an
    /// [`Authority`](crate::Authority) needs these too, for every other host.
    pub fn bundle(&self) -> Option<&Path> {
        let system = || SYSTEM_BUNDLES.into_iter().map(Path::new).find(|path| path.exists());
        self.authority_file.as_deref().or_else(system)
    }

    /// The user's proxy for this host, if there is one.
    pub(crate) fn proxy(&self, host: &HostPattern, plain: bool) -> io::Result<Option<Intercept>> {
        let setting = if plain { &self.for_plain } else { &self.for_tunnels };
        let Some(Setting { variable, url }) = setting else { return Ok(None) };
        let uri: Uri = format!("http://{host}").parse().map_err(io::Error::other)?;
        let matcher = Matcher::builder().all(url.expose_secret()).no(&self.no_proxy).build_strict();
        let misspelt = |_| format!("{variable} is not a URL such as http://proxy.example.com:3128");
        Ok(matcher.map_err(misspelt).map_err(io::Error::other)?.intercept(&uri))
    }

    /// Starts TLS on `stream`, and verifies that `host` is at its other end.
    pub(crate) async fn secure(
        &self,
        host: &str,
        stream: Box<dyn Stream>,
    ) -> io::Result<Box<dyn Stream>> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let config = self.tls.get_or_init(|| self.read_authorities()).clone();
        let connector = TlsConnector::from(config.map_err(io::Error::other)?);
        Ok(Box::new(connector.connect(name, stream).await?))
    }

    fn read_authorities(&self) -> Result<Arc<ClientConfig>, rustls::Error> {
        let folders = &self.authority_folders;
        let file = if folders.is_empty() { self.bundle() } else { self.authority_file.as_deref() };
        let in_folders = folders.iter().map(|folder| load_certs_from_paths(None, Some(folder)));
        let mut roots = RootCertStore::empty();
        for found in in_folders.chain([load_certs_from_paths(file, None)]) {
            roots.add_parsable_certificates(found.certs);
        }
        if roots.is_empty() {
            let advice = "found no certificate authority: point SSL_CERT_FILE at a bundle of them";
            return Err(rustls::Error::General(advice.to_owned()));
        }
        let config = ClientConfig::builder_with_provider(crate::authority::cryptography())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(Arc::new(config))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(variables: &str, host: &str, plain: bool) -> String {
        let pairs = variables.split(';').filter_map(|pair| pair.split_once('='));
        let variables = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        match Upstream::from_variables(&variables).proxy(&host.parse().unwrap(), plain) {
            Ok(proxy) => proxy.map_or("direct".to_owned(), |proxy| proxy.uri().to_string()),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_most_specific_variable_chooses_the_proxy() {
        let all = "https_proxy=a.test:1;HTTPS_PROXY=b.test:2;http_proxy=;ALL_PROXY=socks5://c.test";
        assert_eq!(route(all, "example.com:443", false), "http://a.test:1/");
        assert_eq!(route(all, "example.com:80", true), "socks5://c.test/");
        assert_eq!(route("http_proxy=a.test:1", "example.com:443", false), "direct");
    }

    #[test]
    fn no_proxy_names_domains_and_networks() {
        let route = |list, host| route(&format!("all_proxy=a.test:1;NO_PROXY={list}"), host, false);
        for host in ["example.com:443", "a.example.com:1", "10.1.2.3:443", "[2001:db8::1]:443"] {
            assert_eq!(route(".Example.com, 10.0.0.0/8,2001:db8::1", host), "direct", "{host}");
            assert_eq!(route("*", host), "direct", "{host}");
        }
        assert_eq!(route("*.example.com", "a.example.com:443"), "direct");
        assert_eq!(route("example.com", "badexample.com:443"), "http://a.test:1/");
    }

    #[test]
    fn a_misspelt_proxy_is_named_but_neither_shown_nor_passed_over() {
        assert_eq!(
            route("HTTPS_PROXY=htp://me:made-up@a.test", "example.com:443", false),
            "HTTPS_PROXY is not a URL such as http://proxy.example.com:3128"
        );
    }
}
