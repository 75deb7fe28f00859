//! Serving one listener's clients: the password, then tunnels and requests for whole URLs.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::header::{HOST, HeaderMap, PROXY_AUTHORIZATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::{self, Upgraded};
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use log::debug;
use pari_grant::HostPattern;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;

use crate::authority::Authority;
use crate::dial::Admitted;
use crate::failure::{Failure, Reply};
use crate::origin::{Origin, Scheme, parse_host};
use crate::relay::Relay;
use crate::stream::{Stream, copy_both_ways};

/// The user name that goes with the password of [`Proxy::serve`](crate::Proxy::serve).
pub const USER: &str = "pari";

/// The first byte of a TLS connection: the type of a handshake record.
const TLS_HANDSHAKE: u8 = 0x16;

/// How long a TLS handshake is left unanswered for a client that opens a tunnel for each request, as
/// pnpm 10 does. Node 24 drops a socket that has data before the request is attached to it, and
/// unlike a real server the proxy answers fast enough to win that race.
const HANDSHAKE_PAUSE: Duration = Duration::from_millis(15);

/// What all clients of one listener share.
pub(crate) struct ProxyHandler {
    pub(crate) relay: Relay,
    pub(crate) authority: Arc<Authority>,
    pub(crate) password: Option<SecretString>,
}

impl ProxyHandler {
    /// Serves a client that knows that it speaks to a proxy.
    pub(crate) async fn serve_client(self: Arc<Self>, client: TcpStream) -> io::Result<()> {
        answer_each(client, |request| self.answer(request)).await
    }

    /// Serves a client that believes that it has connected to `host` itself.
    pub(crate) async fn serve_as(
        self: Arc<Self>,
        client: TcpStream,
        host: HostPattern,
    ) -> io::Result<()> {
        let admitted = self.relay.dialer.admit(host).await.map_err(io::Error::other)?;
        if admitted.inspected_route().is_some() {
            return self.inspect(client, &admitted, None).await;
        }
        let server = self.relay.dialer.dial(&admitted, None).await.map_err(io::Error::other)?;
        copy_both_ways(client, server.stream).await
    }

    async fn answer(self: &Arc<Self>, request: Request<Incoming>) -> Result<Reply, Failure> {
        if !self.has_password(request.headers()) {
            return Err(Failure::Password);
        }
        let uri = request.uri();
        let authority = uri.authority().ok_or(Failure::Malformed)?.as_str();
        let authority = authority.rsplit_once('@').map_or(authority, |(_login, host)| host);
        let scheme = match (request.method() == Method::CONNECT, uri.scheme_str()) {
            (true, None) => {
                let host = parse_host(authority, None).ok_or(Failure::Malformed)?;
                return self.open_tunnel(request, host).await;
            }
            (false, Some("http")) => Scheme::Http,
            // axios sends these in the clear, and leaves TLS to the proxy.
            (false, Some("https")) => Scheme::Https,
            _ => return Err(Failure::Malformed),
        };
        let origin = Origin::parse(scheme, authority).ok_or(Failure::Malformed)?;
        let admitted = self.relay.dialer.admit(origin.host.clone()).await?;
        self.relay.send(&admitted, &origin, request).await
    }

    async fn open_tunnel(
        self: &Arc<Self>,
        request: Request<Incoming>,
        host: HostPattern,
    ) -> Result<Reply, Failure> {
        let admitted = self.relay.dialer.admit(host).await?;
        if admitted.inspected_route().is_some() {
            let handler = Arc::clone(self);
            let is_single_use =
                request.headers().get("proxy-connection").is_some_and(|it| it == "close");
            let pause = Some(HANDSHAKE_PAUSE).filter(|_| is_single_use);
            return Ok(accept_connect(request, async move |client| {
                let ended = handler.inspect(client, &admitted, pause).await;
                ended.inspect_err(|error| debug!("the tunnel to {} ended: {error}", admitted.host))
            }));
        }
        let server = self.relay.dialer.dial(&admitted, None).await?.stream;
        Ok(accept_connect(request, |client| copy_both_ways(client, server)))
    }

    /// Takes the server's place at the end of a tunnel. Some clients tunnel plain HTTP too.
    async fn inspect(
        &self,
        client: impl Stream,
        admitted: &Admitted,
        pause: Option<Duration>,
    ) -> io::Result<()> {
        let mut client = BufReader::new(client);
        if client.fill_buf().await?.first() != Some(&TLS_HANDSHAKE) {
            let answer = |request| self.answer_in_tunnel(request, admitted, Scheme::Http);
            return answer_each(client, answer).await;
        }
        if let Some(pause) = pause {
            tokio::time::sleep(pause).await;
        }
        let client = self.authority.acceptor(&admitted.host)?.accept(client).await?;
        answer_each(client, |request| self.answer_in_tunnel(request, admitted, Scheme::Https)).await
    }

    async fn answer_in_tunnel(
        &self,
        request: Request<Incoming>,
        admitted: &Admitted,
        scheme: Scheme,
    ) -> Result<Reply, Failure> {
        let origin = tunnelled_origin(&request, &admitted.host, scheme)
            .ok_or_else(|| Failure::Misdirected(admitted.host.clone()))?;
        self.relay.send(admitted, &origin, request).await
    }

    fn has_password(&self, headers: &HeaderMap) -> bool {
        let Some(password) = &self.password else { return true };
        let expected = BASE64_STANDARD.encode(format!("{USER}:{}", password.expose_secret()));
        let given = headers.get(PROXY_AUTHORIZATION).and_then(|value| value.to_str().ok());
        given.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, login)| {
            scheme.eq_ignore_ascii_case("basic")
                && login.trim().as_bytes().ct_eq(expected.as_bytes()).into()
        })
    }
}

/// The origin of a request in the tunnel to `host`, or `None` if the request names another one.
/// One address can serve many sites, and the `Host` header picks the one that gets the request.
fn tunnelled_origin<B>(request: &Request<B>, host: &HostPattern, scheme: Scheme) -> Option<Origin> {
    if request.method() == Method::CONNECT {
        return None;
    }
    let in_headers = request.headers().get_all(HOST).iter().map(|value| value.to_str().ok());
    let in_target = request.uri().authority().map(|authority| Some(authority.as_str()));
    let mut origin = Origin::parse(scheme, &host.to_string())?;
    for authority in in_headers.chain(in_target) {
        origin = Origin::parse(scheme, authority?).filter(|named| named.host == *host)?;
    }
    Some(origin)
}

/// Answers a client's requests until it leaves, or its connection becomes a tunnel.
async fn answer_each<F: Future<Output = Result<Reply, Failure>>>(
    client: impl Stream,
    answer: impl Fn(Request<Incoming>) -> F,
) -> io::Result<()> {
    let service = service_fn(|request| {
        let reply = answer(request);
        async { reply.await.or_else(Failure::into_reply) }
    });
    let connection = http1::Builder::new()
        .half_close(true)
        .auto_date_header(false)
        .preserve_header_case(true)
        .title_case_headers(true)
        .serve_connection(TokioIo::new(client), service);
    connection.with_upgrades().await.map_err(io::Error::other)
}

/// Agrees to a `CONNECT`, and hands the connection to `carry` once the client has been told.
fn accept_connect<F: Future<Output = io::Result<()>> + Send>(
    request: Request<Incoming>,
    carry: impl FnOnce(TokioIo<Upgraded>) -> F + Send + 'static,
) -> Reply {
    tokio::spawn(async move {
        let client = upgrade::on(request).await.map_err(io::Error::other)?;
        carry(TokioIo::new(client)).await
    });
    Response::new(Either::Right(Full::default()))
}
