//! Passing HTTP requests on to a server, and its answers back.

use std::io;

use http_body_util::Either;
use hyper::body::Incoming;
use hyper::client::conn::http1::{self as client, SendRequest};
use hyper::header::{self, HeaderMap, HeaderName};
use hyper::server::conn::http1 as server;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, Version};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use pari_grant::{HostPattern, Port};
use tokio::sync::Mutex;

use crate::Stream;
use crate::dial::{Dialer, Link, Pass, Traffic};
use crate::failure::{Failure, Reply};

/// Headers that are about one connection. `Transfer-Encoding` is not among them, because hyper
/// frames each body anew as that header says. `Expect` is, because hyper has answered it.
const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "expect",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "upgrade",
];

/// Answers a client's requests until it leaves, or its connection becomes a tunnel.
pub(crate) async fn answer_each<F: Future<Output = Result<Reply, Failure>>>(
    client: impl Stream,
    answer: impl Fn(Request<Incoming>) -> F,
) -> io::Result<()> {
    let service = service_fn(|request| {
        let reply = answer(request);
        async { reply.await.or_else(Failure::into_reply) }
    });
    let connection = server::Builder::new()
        .half_close(true)
        .auto_date_header(false)
        .preserve_header_case(true)
        .title_case_headers(true)
        .serve_connection(TokioIo::new(client), service);
    connection.with_upgrades().await.map_err(io::Error::other)
}

/// The one host and port that a request's authority names. A wildcard is not a host.
pub(crate) fn named_host(authority: &str, default_port: Option<u16>) -> Option<HostPattern> {
    let host: HostPattern = authority.parse().ok().filter(|_| !authority.contains('*'))?;
    let port = host.port().or(default_port.and_then(Port::new))?;
    Some(host.with_port(Some(port)))
}

/// A request's target, as a server expects it.
pub(crate) fn path_and_query<B>(request: &Request<B>) -> String {
    let uri = request.uri();
    uri.query().map_or_else(|| uri.path().to_owned(), |query| format!("{}?{query}", uri.path()))
}

/// Leaves the headers that are meant for the other end.
pub(crate) fn drop_hop_by_hop(headers: &mut HeaderMap) {
    let listed: Vec<HeaderName> = (headers.get_all(header::CONNECTION).iter())
        .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
        .filter_map(|name| HeaderName::from_bytes(name.trim_ascii()).ok())
        .collect();
    for name in listed.iter().map(HeaderName::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
    if headers.contains_key(header::TRANSFER_ENCODING) {
        headers.remove(header::CONTENT_LENGTH);
    }
}

/// One client's way to servers. It keeps the last connection alive.
pub(crate) struct Relay<'a> {
    dialer: &'a Dialer,
    traffic: Traffic,
    kept: Mutex<Option<Connection>>,
}

struct Connection {
    pass: Pass,
    sender: SendRequest<Incoming>,
    proxy: Option<Intercept>,
}

impl<'a> Relay<'a> {
    pub(crate) fn new(dialer: &'a Dialer, traffic: Traffic) -> Self {
        Self { dialer, traffic, kept: Mutex::new(None) }
    }

    /// Sends a request that has lost its hop-by-hop headers, and whose `Host` has been checked.
    pub(crate) async fn send(
        &self,
        pass: &Pass,
        request: Request<Incoming>,
    ) -> Result<Reply, Failure> {
        let unreachable = |cause| Failure::Unreachable(pass.host.clone(), cause);
        let mut kept = self.kept.lock().await;
        let response = if let Some(connection) = kept.as_mut()
            && connection.pass == *pass
            && connection.sender.ready().await.is_ok()
        {
            connection.send(request).await.map_err(|_| Failure::Stale)?
        } else {
            let link = self.dialer.dial(pass, self.traffic).await?;
            let connection = Connection::over(link, pass).await.map_err(unreachable)?;
            kept.insert(connection).send(request).await.map_err(unreachable)?
        };
        // The client would take this for a challenge of ours.
        if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return Err(unreachable(io::Error::other("your own proxy wants another login")));
        }
        let mut reply = response.map(Either::Left);
        drop_hop_by_hop(reply.headers_mut());
        *reply.version_mut() = Version::HTTP_11;
        Ok(reply)
    }
}

impl Connection {
    async fn over(link: Link, pass: &Pass) -> io::Result<Self> {
        let handshake = client::Builder::new()
            .preserve_header_case(true)
            .title_case_headers(true)
            .handshake(TokioIo::new(link.stream));
        let (sender, connection) = handshake.await.map_err(io::Error::other)?;
        tokio::spawn(connection);
        Ok(Self { pass: pass.clone(), sender, proxy: link.proxy })
    }

    async fn send(&mut self, mut request: Request<Incoming>) -> io::Result<Response<Incoming>> {
        let mut target = path_and_query(&request);
        if let Some(proxy) = &self.proxy {
            let host = &self.pass.host;
            let port = host.port().filter(|port| port.get() != 80);
            target = format!("http://{}{target}", host.with_port(port));
            let login = proxy.basic_auth().cloned();
            request.headers_mut().extend(login.map(|login| (header::PROXY_AUTHORIZATION, login)));
        }
        *request.uri_mut() = target.parse().map_err(io::Error::other)?;
        *request.version_mut() = Version::HTTP_11;
        self.sender.send_request(request).await.map_err(io::Error::other)
    }
}
