//! What a client of one listener meets: the password, then tunnels and plain requests.

use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::header::{HOST, HeaderMap, PROXY_AUTHORIZATION};
use hyper::upgrade::{self, Upgraded};
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use tokio::net::TcpStream;

use crate::dial::{Dialer, Traffic};
use crate::failure::{Failure, Reply};
use crate::relay::{Relay, answer_each, drop_hop_by_hop, named_host};
use crate::{Interception, USER, join};

pub(crate) struct ProxyHandler {
    pub(crate) dialer: Dialer,
    pub(crate) password: Option<SecretString>,
    pub(crate) interception: Option<Interception>,
}

impl ProxyHandler {
    pub(crate) async fn attend(self: Arc<Self>, client: TcpStream) -> io::Result<()> {
        let relay = Relay::new(&self.dialer, Traffic::Http);
        answer_each(client, |request| self.answer(request, &relay)).await
    }

    async fn answer(
        self: &Arc<Self>,
        mut request: Request<Incoming>,
        relay: &Relay<'_>,
    ) -> Result<Reply, Failure> {
        if !self.opens_for(request.headers()) {
            return Err(Failure::Password);
        }
        let uri = request.uri().clone();
        let authority = uri.authority().ok_or(Failure::Malformed)?.as_str();
        let authority = authority.rsplit_once('@').map_or(authority, |(_login, host)| host);
        let default_port = match (request.method(), uri.scheme_str()) {
            (&Method::CONNECT, None) => None,
            (method, Some("http")) if method != Method::CONNECT => Some(80),
            _ => return Err(Failure::Malformed),
        };
        let host = named_host(authority, default_port).ok_or(Failure::Malformed)?;
        let pass = self.dialer.admit(host).await?;

        if request.method() != Method::CONNECT {
            drop_hop_by_hop(request.headers_mut());
            request.headers_mut().insert(HOST, authority.parse().map_err(|_| Failure::Malformed)?);
            return relay.send(&pass, request).await;
        }
        if let Some(interception) = self.interception.clone().filter(|it| it.covers(&pass.host)) {
            let door = Arc::clone(self);
            return Ok(open_tunnel(request, async move |client| {
                interception.attend(client, &door.dialer, &pass).await
            }));
        }
        let server = self.dialer.dial(&pass, Traffic::Tunnel).await?.stream;
        Ok(open_tunnel(request, |client| join(client, server)))
    }

    fn opens_for(&self, headers: &HeaderMap) -> bool {
        let Some(password) = &self.password else { return true };
        let expected = BASE64_STANDARD.encode(format!("{USER}:{}", password.expose_secret()));
        let given = headers.get(PROXY_AUTHORIZATION).and_then(|value| value.to_str().ok());
        given.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, login)| {
            scheme.eq_ignore_ascii_case("basic")
                && login.trim().as_bytes().ct_eq(expected.as_bytes()).into()
        })
    }
}

/// Says yes to a `CONNECT`, and hands the connection to `carry` once the client has been told.
fn open_tunnel<F: Future<Output = io::Result<()>> + Send>(
    request: Request<Incoming>,
    carry: impl FnOnce(TokioIo<Upgraded>) -> F + Send + 'static,
) -> Reply {
    tokio::spawn(async move {
        let client = upgrade::on(request).await.map_err(io::Error::other)?;
        carry(TokioIo::new(client)).await
    });
    Response::new(Either::Right(Full::default()))
}
