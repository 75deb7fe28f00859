//! From a host's name to a connection: ask, look up once, and connect to what was checked.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Empty;
use hyper::Request;
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use log::debug;
use pari_grant::{HostPattern, Port};
use tokio::net::{TcpStream, lookup_host};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_socks::tcp::Socks5Stream;

use crate::address::{self, Addresses};
use crate::failure::Failure;
use crate::origin::{Origin, Scheme};
use crate::policy::{HostDecision, HostPolicy, Outcome, Route};
use crate::stream::{Stream, adopt};
use crate::upstream::Upstream;

/// The limit for a whole attempt, from the lookup to the end of a TLS handshake.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
/// The limit for one address while there are others to try. A broken IPv6 route often stays silent.
const ADDRESS_TIMEOUT: Duration = Duration::from_secs(4);
/// The limit for a lookup that only serves as a check. Behind a proxy there may be no resolver.
const CHECK_TIMEOUT: Duration = Duration::from_secs(1);

/// A host that the policy has admitted. Nothing else can be dialled.
pub(crate) struct Admitted {
    pub(crate) host: HostPattern,
    /// `None` for a server in the client's own network namespace.
    route: Option<Route>,
}

impl Admitted {
    pub(crate) fn inspected_route(&self) -> Option<&Route> {
        self.route.as_ref().filter(|route| route.is_inspected())
    }

    pub(crate) fn addresses(&self) -> Option<Addresses> {
        self.route.as_ref().map(|route| route.addresses)
    }

    pub(crate) fn unreachable(&self, cause: io::Error) -> Failure {
        Failure::Unreachable(self.host.clone(), cause)
    }
}

/// An open connection.
pub(crate) struct Link {
    pub(crate) stream: Box<dyn Stream>,
    /// The user's proxy, where requests are addressed to that and not to the host.
    pub(crate) proxy: Option<Intercept>,
}

pub(crate) struct Dialer {
    pub(crate) upstream: Arc<Upstream>,
    pub(crate) policy: Arc<dyn HostPolicy>,
}

impl Dialer {
    pub(crate) async fn admit(&self, host: HostPattern) -> Result<Admitted, Failure> {
        let policy = Arc::clone(&self.policy);
        let asked = host.clone();
        match spawn_blocking(move || policy.admit(&asked)).await {
            Ok(HostDecision::Refuse) | Err(_) => Err(Failure::Refused(host)),
            Ok(HostDecision::Inside) => Ok(Admitted { host, route: None }),
            Ok(HostDecision::Allow(route)) => Ok(Admitted { host, route: Some(route) }),
        }
    }

    pub(crate) fn report(&self, host: &HostPattern, outcome: Outcome) {
        debug!("{host}: {outcome:?}");
        self.policy.report(host, outcome);
    }

    /// Connects for requests to `origin`, or without one for the client's own bytes.
    pub(crate) async fn dial(
        &self,
        admitted: &Admitted,
        origin: Option<&Origin>,
    ) -> Result<Link, Failure> {
        let host = &admitted.host;
        let Some(route) = &admitted.route else {
            return self.connect_inside(host, origin).await.map_err(|it| admitted.unreachable(it));
        };
        let (outcome, link) = match within(CONNECT_TIMEOUT, self.open(host, route, origin)).await {
            Ok(Some(link)) => (Outcome::Reached, Ok(link)),
            Ok(None) => (Outcome::ForbiddenAddress, Err(Failure::ForbiddenAddress(host.clone()))),
            Err(cause) => (Outcome::Unreachable, Err(admitted.unreachable(cause))),
        };
        self.report(host, outcome);
        link
    }

    /// Nothing leaves the client's network namespace, so there is nothing to report.
    async fn connect_inside(
        &self,
        host: &HostPattern,
        origin: Option<&Origin>,
    ) -> io::Result<Link> {
        let policy = Arc::clone(&self.policy);
        let host = host.clone();
        let stream = spawn_blocking(move || policy.connect_inside(&host)).await?;
        let stream = adopt(stream.ok_or(io::ErrorKind::ConnectionRefused)?)?;
        secure(Link { stream: Box::new(stream), proxy: None }, origin, &self.upstream).await
    }

    /// Returns `None` if the route does not allow the addresses that the name resolves to.
    async fn open(
        &self,
        host: &HostPattern,
        route: &Route,
        origin: Option<&Origin>,
    ) -> io::Result<Option<Link>> {
        let upstream = route.upstream.as_ref().unwrap_or(&self.upstream);
        let name = host.host();
        let is_plain = origin.is_some_and(|origin| origin.scheme == Scheme::Http);
        let is_allowed = |address: &IpAddr| route.addresses.contains(*address);
        // The loopback of the machine that runs the user's proxy is not the one that was meant.
        let proxy = match address::literal(name) {
            Some(addresses) if addresses.iter().all(IpAddr::is_loopback) => None,
            _ => upstream.proxy(host, is_plain)?,
        };
        let link = if let Some(proxy) = proxy {
            // That proxy looks the name up for itself, so all of its addresses have to pass.
            if route.addresses != Addresses::Any
                && let Ok(addresses) = within(CHECK_TIMEOUT, resolve(name)).await
                && !addresses.iter().all(is_allowed)
            {
                return Ok(None);
            }
            let link = through_proxy(upstream, proxy, host, is_plain).await;
            link.map_err(|cause| io::Error::other(format!("your own proxy failed: {cause}")))?
        } else {
            let addresses: Vec<_> = resolve(name).await?.into_iter().filter(is_allowed).collect();
            if addresses.is_empty() {
                return Ok(None);
            }
            let port = host.port().map_or(0, Port::get);
            Link { stream: connect(&addresses, port).await?, proxy: None }
        };
        Ok(Some(secure(link, origin, upstream).await?))
    }
}

/// Starts TLS on a connection for HTTPS requests.
async fn secure(mut link: Link, origin: Option<&Origin>, upstream: &Upstream) -> io::Result<Link> {
    if let Some(origin) = origin.filter(|origin| origin.scheme == Scheme::Https) {
        link.stream = upstream.start_tls(&origin.name, link.stream).await?;
    }
    Ok(link)
}

async fn through_proxy(
    upstream: &Upstream,
    proxy: Intercept,
    host: &HostPattern,
    is_plain: bool,
) -> io::Result<Link> {
    let uri = proxy.uri().clone();
    let name = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let reach = async |port| connect(&resolve(name).await?, uri.port_u16().unwrap_or(port)).await;
    let stream = match uri.scheme_str() {
        Some("http") => reach(80).await?,
        Some("https") => upstream.start_tls(name, reach(443).await?).await?,
        Some("socks5" | "socks5h") => {
            let stream = socks(reach(1080).await?, host, proxy.raw_auth()).await?;
            return Ok(Link { stream, proxy: None });
        }
        _ => return Err(io::Error::other("pari speaks only HTTP, HTTPS and SOCKS 5 to it")),
    };
    if is_plain {
        return Ok(Link { stream, proxy: Some(proxy) });
    }
    Ok(Link { stream: tunnel(stream, host, proxy.basic_auth()).await?, proxy: None })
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

/// Tries each address in turn, and returns the first error if none answers.
async fn connect(addresses: &[IpAddr], port: u16) -> io::Result<Box<dyn Stream>> {
    let mut first_error = None;
    for (index, &address) in addresses.iter().enumerate() {
        let limit = if index + 1 < addresses.len() { ADDRESS_TIMEOUT } else { CONNECT_TIMEOUT };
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
        return Err(io::Error::other(format!("it answered {}", response.status())));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(io::Error::other)?)))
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
