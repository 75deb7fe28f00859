//! The user's own way to the internet: their proxy, and their TLS settings.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{env, io};

use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use pari_grant::HostPattern;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use secrecy::{ExposeSecret, SecretString};
use tokio_rustls::TlsConnector;

use crate::stream::Stream;
use crate::tls::{Pem, TlsSettings, system_bundle};

/// The variables through which one kind of client trusts more authorities than the others do.
const FURTHER_AUTHORITIES: [&str; 4] =
    ["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"];

/// How this machine reaches the internet.
#[derive(Clone, Debug)]
pub struct Upstream {
    for_plain: Option<ProxySetting>,
    for_tunnels: Option<ProxySetting>,
    no_proxy: String,
    tls: TlsSettings,
    client: OnceLock<Result<Arc<ClientConfig>, String>>,
}

#[derive(Clone, Debug)]
struct ProxySetting {
    /// The variable or file that holds it.
    source: String,
    url: SecretString,
}

impl Upstream {
    /// Takes `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` in either case, and the
    /// variables that name authorities. No file is read before the first TLS connection.
    pub fn from_variables(variables: &BTreeMap<OsString, OsString>) -> Self {
        let value = |name: &str| variables.get(OsStr::new(name)).filter(|value| !value.is_empty());
        let first = |names: [&'static str; 2]| {
            names.into_iter().find_map(|name| Some((name, value(name)?.to_string_lossy())))
        };
        let proxy = |names| {
            let (variable, url) = first(names).or_else(|| first(["all_proxy", "ALL_PROXY"]))?;
            Some(ProxySetting { source: variable.to_owned(), url: url.trim().into() })
        };
        let (_, exceptions) = first(["no_proxy", "NO_PROXY"]).unwrap_or_default();

        // As in OpenSSL, `SSL_CERT_FILE` replaces the system's bundle.
        let bundle = value("SSL_CERT_FILE").map(Into::into).or(system_bundle().map(Into::into));
        let folders = value("SSL_CERT_DIR").into_iter().flat_map(env::split_paths);
        let further = FURTHER_AUTHORITIES.into_iter().filter_map(value).map(Into::into);
        let mut tls = TlsSettings::default();
        for authority in bundle.into_iter().chain(folders).chain(further).map(Pem::File) {
            if !tls.authorities.contains(&authority) {
                tls.authorities.push(authority);
            }
        }
        Self {
            for_plain: proxy(["http_proxy", "HTTP_PROXY"]),
            for_tunnels: proxy(["https_proxy", "HTTPS_PROXY"]),
            no_proxy: exceptions.to_ascii_lowercase().replace("*.", "."),
            tls,
            client: OnceLock::new(),
        }
    }

    /// Goes through the proxy at `url`, which the variable or file `source` names.
    pub fn with_proxy(self, source: &str, url: SecretString) -> Self {
        let setting = Some(ProxySetting { source: source.to_owned(), url });
        Self { for_plain: setting.clone(), for_tunnels: setting, ..self }
    }

    /// Takes these TLS settings, and still trusts the authorities that it did.
    pub fn with_tls(self, mut tls: TlsSettings) -> Self {
        tls.authorities.extend(self.tls.authorities);
        Self { tls, client: OnceLock::new(), ..self }
    }

    /// Stops trusting the files that a sandboxed command could have written. Whoever chooses the
    /// authorities can pose as the server that gets a credential.
    pub fn distrusting(mut self, is_command_writable: impl Fn(&Path) -> bool) -> Self {
        let is_suspect = |authority: &Pem| match authority {
            Pem::File(path) => path.is_relative() || is_command_writable(path),
            Pem::Text(_) => false,
        };
        // The first may be an `SSL_CERT_FILE` that replaced the system's bundle.
        if self.tls.authorities.first().is_some_and(is_suspect) {
            self.tls.authorities.extend(system_bundle().map(|path| Pem::File(path.into())));
        }
        self.tls.authorities.retain(|authority| !is_suspect(authority));
        Self { client: OnceLock::new(), ..self }
    }

    /// The authorities that the user trusts.
    pub fn authorities(&self) -> &[Pem] {
        &self.tls.authorities
    }

    /// The user's proxy for this host, if there is one.
    pub(crate) fn proxy(&self, host: &HostPattern, plain: bool) -> io::Result<Option<Intercept>> {
        let setting = if plain { &self.for_plain } else { &self.for_tunnels };
        let Some(ProxySetting { source, url }) = setting else { return Ok(None) };
        let uri: Uri = format!("http://{host}").parse().map_err(io::Error::other)?;
        let matcher = Matcher::builder().all(url.expose_secret()).no(&self.no_proxy).build_strict();
        let misspelt = |_| format!("{source} is not a URL such as http://proxy.example.com:3128");
        Ok(matcher.map_err(misspelt).map_err(io::Error::other)?.intercept(&uri))
    }

    /// Starts TLS on `stream`, and verifies that `host` is at its other end.
    pub(crate) async fn start_tls(
        &self,
        host: &str,
        stream: Box<dyn Stream>,
    ) -> io::Result<Box<dyn Stream>> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let config = self.client.get_or_init(|| self.tls.client_config().map(Arc::new)).clone();
        let connector = TlsConnector::from(config.map_err(io::Error::other)?);
        Ok(Box::new(connector.connect(name, stream).await?))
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
