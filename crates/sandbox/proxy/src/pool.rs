//! HTTP connections to servers, kept between requests and shared by a listener's clients.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http_body_util::{Either, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::PROXY_AUTHORIZATION;
use hyper::{Request, Response};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;

use crate::address::Addresses;
use crate::dial::{Admitted, Link};
use crate::origin::Origin;

/// Routers forget an idle connection without telling either end, so an older one is not reused.
const MAX_IDLE: Duration = Duration::from_secs(50);

/// A client's body, or none when a request is repeated.
type RequestBody = Either<Incoming, Empty<Bytes>>;

/// An HTTP/1.1 connection to one origin.
pub(crate) struct Connection {
    origin: Origin,
    /// The addresses that were allowed when it was made.
    addresses: Option<Addresses>,
    sender: SendRequest<RequestBody>,
    proxy: Option<Intercept>,
}

impl Connection {
    pub(crate) async fn start(
        link: Link,
        admitted: &Admitted,
        origin: &Origin,
    ) -> io::Result<Self> {
        let handshake = http1::Builder::new()
            .preserve_header_case(true)
            .title_case_headers(true)
            .handshake(TokioIo::new(link.stream));
        let (sender, connection) = handshake.await.map_err(io::Error::other)?;
        tokio::spawn(connection.with_upgrades());
        let addresses = admitted.addresses();
        Ok(Self { origin: origin.clone(), addresses, sender, proxy: link.proxy })
    }
}

/// The idle connections, each with the time at which its last response ended.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<Mutex<Vec<(Connection, Instant)>>>);

impl Pool {
    /// Takes the most recently used connection that can serve this request.
    pub(crate) fn take(&self, admitted: &Admitted, origin: &Origin) -> Option<Connection> {
        let mut idle = self.idle();
        idle.retain(|(it, since)| !it.sender.is_closed() && since.elapsed() < MAX_IDLE);
        let index = idle
            .iter()
            .rposition(|(it, _)| it.origin == *origin && it.addresses == admitted.addresses())?;
        Some(idle.remove(index).0)
    }

    /// Sends a request, and keeps the connection once the response's body has ended.
    pub(crate) async fn send(
        &self,
        mut connection: Connection,
        mut request: Request<RequestBody>,
    ) -> io::Result<Response<Incoming>> {
        if let Some(proxy) = &connection.proxy {
            let url = format!("{}{}", connection.origin, request.uri());
            *request.uri_mut() = url.parse().map_err(io::Error::other)?;
            if let Some(login) = proxy.basic_auth() {
                request.headers_mut().insert(PROXY_AUTHORIZATION, login.clone());
            }
        }
        let response = connection.sender.send_request(request).await.map_err(io::Error::other)?;
        if connection.sender.is_ready() {
            self.idle().push((connection, Instant::now()));
        } else {
            tokio::spawn(self.clone().keep_when_ready(connection));
        }
        Ok(response)
    }

    async fn keep_when_ready(self, mut connection: Connection) {
        if connection.sender.ready().await.is_ok() {
            self.idle().push((connection, Instant::now()));
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Connection, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
