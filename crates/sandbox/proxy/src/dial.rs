//! From a host's name to a connection: ask, look up once, and connect to what was checked.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Empty;
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Request, StatusCode};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use pari_grant::{HostPattern, Port};
use tokio::net::{TcpStream, lookup_host};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_socks::tcp::Socks5Stream;

use crate::failure::Failure;
use crate::{HostDecision, HostPolicy, Outcome, Stream, Upstream, address, adopt};

/// For a whole attempt, from the lookup to the end of a TLS handshake.
const PATIENCE: Duration = Duration::from_secs(60);
/// For one address while there are others to try: a broken IPv6 route often stays silent.
const PATIENCE_PER_ADDRESS: Duration = Duration::from_secs(4);
/// For a lookup that only serves as a check. Behind a proxy there may be no resolver at all.
const PATIENCE_FOR_CHECK: Duration = Duration::from_secs(1);

/// A host that the warden has admitted. Nothing else can be dialled.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Pass {
    pub(crate) host: HostPattern,
    admission: HostDecision,
}

/// What a connection will carry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Traffic {
    /// The client's bytes.
    Tunnel,
    /// Requests, in the clear.
    Http,
    /// Requests, over TLS that the proxy starts.
    Https,
}

/// An open connection.
pub(crate) struct Link {
    pub(crate) stream: Box<dyn Stream>,
    /// The user's proxy, where requests are addressed to that and not to the host.
    pub(crate) proxy: Option<Intercept>,
}

pub(crate) struct Dialer {
    pub(crate) upstream: Arc<Upstream>,
    pub(crate) warden: Arc<dyn HostPolicy>,
}

impl Dialer {
    pub(crate) async fn admit(&self, host: HostPattern) -> Result<Pass, Failure> {
        let (warden, asked) = (Arc::clone(&self.warden), host.clone());
        match spawn_blocking(move || warden.admit(&asked)).await {
            Ok(HostDecision::Refuse) | Err(_) => Err(Failure::Refused(host)),
            Ok(admission) => Ok(Pass { host, admission }),
        }
    }

    pub(crate) async fn dial(&self, pass: &Pass, traffic: Traffic) -> Result<Link, Failure> {
        let host = pass.host.clone();
        if pass.admission == HostDecision::Inside {
            return self.back_inside(&host).await.map_err(|it| Failure::Unreachable(host, it));
        }
        let (outcome, link) = match within(PATIENCE, self.open(pass, traffic)).await {
            Ok(Some(link)) => (Outcome::Reached, Ok(link)),
            Ok(None) => (Outcome::ForbiddenAddress, Err(Failure::ForbiddenAddress(host))),
            Err(cause) => (Outcome::Unreachable, Err(Failure::Unreachable(host, cause))),
        };
        let (warden, host) = (Arc::clone(&self.warden), pass.host.clone());
        let _ = spawn_blocking(move || warden.report(&host, outcome)).await;
        link
    }

    /// Nothing leaves the client's network, so there is nothing to report.
    async fn back_inside(&self, host: &HostPattern) -> io::Result<Link> {
        let (warden, host) = (Arc::clone(&self.warden), host.clone());
        let stream = spawn_blocking(move || warden.connect_inside(&host)).await?;
        let stream = adopt(stream.ok_or(io::ErrorKind::ConnectionRefused)?)?;
        Ok(Link { stream: Box::new(stream), proxy: None })
    }

    /// `None` if the pass does not cover where the name leads.
    async fn open(&self, pass: &Pass, traffic: Traffic) -> io::Result<Option<Link>> {
        let (name, port) = (pass.host.host(), pass.host.port().map_or(0, Port::get));
        let allowed = |address: &IpAddr| address::is_admitted(*address, pass.admission);
        // Another machine's loopback is not the one that was meant.
        let proxy = match address::literal(name) {
            Some(addresses) if addresses.iter().all(IpAddr::is_loopback) => None,
            _ => self.upstream.proxy(&pass.host, traffic == Traffic::Http)?,
        };
        let mut link = if let Some(proxy) = proxy {
            // That proxy looks the name up for itself, so all of its addresses have to pass.
            if pass.admission != HostDecision::Anywhere
                && let Ok(addresses) = within(PATIENCE_FOR_CHECK, resolve(name)).await
                && !addresses.iter().all(allowed)
            {
                return Ok(None);
            }
            let link = self.through(proxy, &pass.host, traffic).await;
            link.map_err(|cause| io::Error::other(format!("your own proxy failed: {cause}")))?
        } else {
            let addresses: Vec<_> = resolve(name).await?.into_iter().filter(allowed).collect();
            if addresses.is_empty() {
                return Ok(None);
            }
            Link { stream: connect(&addresses, port).await?, proxy: None }
        };
        if traffic == Traffic::Https {
            link.stream = self.upstream.secure(name, link.stream).await?;
        }
        Ok(Some(link))
    }

    async fn through(
        &self,
        proxy: Intercept,
        host: &HostPattern,
        traffic: Traffic,
    ) -> io::Result<Link> {
        let uri = proxy.uri().clone();
        let name = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let reach =
            async |port| connect(&resolve(name).await?, uri.port_u16().unwrap_or(port)).await;
        let stream = match uri.scheme_str() {
            Some("http") => reach(80).await?,
            Some("https") => self.upstream.secure(name, reach(443).await?).await?,
            Some("socks5" | "socks5h") => {
                let stream = socks(reach(1080).await?, host, proxy.raw_auth()).await?;
                return Ok(Link { stream, proxy: None });
            }
            _ => return Err(io::Error::other("pari speaks only HTTP, HTTPS and SOCKS 5 to it")),
        };
        Ok(match traffic {
            Traffic::Http => Link { stream, proxy: Some(proxy) },
            _ => Link { stream: tunnel(stream, host, proxy.basic_auth()).await?, proxy: None },
        })
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(limit, work).await.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
}

async fn resolve(name: &str) -> io::Result<Vec<IpAddr>> {
    match address::literal(name) {
        Some(addresses) => Ok(addresses),
        None => Ok(lookup_host((name, 0)).await?.map(|socket| socket.ip()).collect()),
    }
}

/// Tries each address in turn. The first one's error is the telling one.
async fn connect(addresses: &[IpAddr], port: u16) -> io::Result<Box<dyn Stream>> {
    let mut first_error = None;
    for (index, &address) in addresses.iter().enumerate() {
        let limit = if index + 1 < addresses.len() { PATIENCE_PER_ADDRESS } else { PATIENCE };
        match within(limit, TcpStream::connect((address, port))).await {
            Ok(stream) => {
                stream.set_nodelay(true)?;
                return Ok(Box::new(stream));
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| io::ErrorKind::AddrNotAvailable.into()))
}

async fn tunnel(
    proxy: Box<dyn Stream>,
    host: &HostPattern,
    login: Option<&HeaderValue>,
) -> io::Result<Box<dyn Stream>> {
    let mut request = Request::connect(host.to_string()).header(HOST, host.to_string());
    if let Some(login) = login {
        request = request.header(PROXY_AUTHORIZATION, login);
    }
    let request = request.body(Empty::<Bytes>::new()).map_err(io::Error::other)?;
    let handshake = http1::Builder::new().title_case_headers(true).handshake(TokioIo::new(proxy));
    let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await.map_err(io::Error::other)?;
    if !response.status().is_success() {
        return Err(refusal(response.status()));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(io::Error::other)?)))
}

fn refusal(status: StatusCode) -> io::Error {
    io::Error::other(format!("it answered {status}"))
}

async fn socks(
    proxy: Box<dyn Stream>,
    host: &HostPattern,
    login: Option<(&str, &str)>,
) -> io::Result<Box<dyn Stream>> {
    let target = (host.host(), host.port().map_or(0, Port::get));
    let stream = match login {
        Some((user, password)) => {
            Socks5Stream::connect_with_password_and_socket(proxy, target, user, password).await
        }
        None => Socks5Stream::connect_with_socket(proxy, target).await,
    };
    Ok(stream.map_err(io::Error::other)?.into_inner())
}
