//! Passing one request on to its server as its route says, and the response back.

use std::io;
use std::time::Duration;

use http_body_util::{BodyExt, Either, Empty};
use hyper::body::{Body, Incoming};
use hyper::header::{HOST, SET_COOKIE};
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Request, Response, StatusCode, Version};
use hyper_util::rt::TokioIo;
use log::debug;
use tokio::time::timeout;

use crate::credential::{Credential, RequestHead};
use crate::dial::{Admitted, Dialer};
use crate::downloads::{is_download, keep_download_headers};
use crate::failure::{Failure, Reply};
use crate::headers::{add_websocket_upgrade, drop_hop_by_hop, is_websocket, path_and_query};
use crate::lfs;
use crate::origin::{Origin, Scheme};
use crate::policy::{Outcome, Passes, Route};
use crate::pool::{Connection, Pool};
use crate::stream::copy_both_ways;

/// How long the body of a refused upload is read and thrown away.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

/// One listener's connections to servers.
pub(crate) struct Relay {
    pub(crate) dialer: Dialer,
    pool: Pool,
}

impl Relay {
    pub(crate) fn new(dialer: Dialer) -> Self {
        Self { dialer, pool: Pool::default() }
    }

    /// Sends a request to `origin`, whose host is the admitted one. Both bodies are streamed.
    pub(crate) async fn send(
        &self,
        admitted: &Admitted,
        origin: &Origin,
        mut request: Request<Incoming>,
    ) -> Result<Reply, Failure> {
        let route = admitted.inspected_route();
        let mut client_upgrade = None;
        if let Some(Route { passes: Passes::Downloads { posts }, .. }) = route {
            if !is_download(&request, posts) {
                return Err(self.refuse_upload(admitted, request).await);
            }
            let method = request.method().clone();
            keep_download_headers(request.headers_mut(), &method);
        } else if is_websocket(request.headers()) {
            client_upgrade = Some(upgrade::on(&mut request));
        }
        drop_hop_by_hop(request.headers_mut());
        if client_upgrade.is_some() {
            add_websocket_upgrade(request.headers_mut());
        }
        let with_credential = self.address_request(admitted, origin, &mut request)?;
        let batch_login = if with_credential { lfs::prepare_batch(&mut request) } else { None };

        let mut response = self.exchange(admitted, origin, request).await?;
        if let Some(route) = route {
            hide_credentials(route, &mut response);
            if response.status() == StatusCode::UNAUTHORIZED {
                self.dialer.report(&admitted.host, Outcome::Unauthorized { with_credential });
            }
        }
        drop_hop_by_hop(response.headers_mut());
        match (response.status(), client_upgrade) {
            (StatusCode::SWITCHING_PROTOCOLS, Some(client)) => {
                add_websocket_upgrade(response.headers_mut());
                tokio::spawn(join_upgraded(client, upgrade::on(&mut response)));
            }
            (StatusCode::SWITCHING_PROTOCOLS, None) => {
                return Err(admitted.unreachable(io::Error::other("it changed protocols unasked")));
            }
            // The client would take this for a challenge of ours.
            (StatusCode::PROXY_AUTHENTICATION_REQUIRED, _) => {
                let cause = io::Error::other("your own proxy wants another login");
                return Err(admitted.unreachable(cause));
            }
            _ => {}
        }
        *response.version_mut() = Version::HTTP_11;
        match batch_login {
            Some(login) => {
                lfs::without_login(response, &login).await.map_err(|it| admitted.unreachable(it))
            }
            None => Ok(response.map(Either::Left)),
        }
    }

    async fn refuse_upload(&self, admitted: &Admitted, request: Request<Incoming>) -> Failure {
        let method = request.method().clone();
        self.dialer.report(&admitted.host, Outcome::UploadRefused);
        // Closing with unread data resets the connection. The client would then miss the reason,
        // and take the refusal for a network error that is worth retrying.
        let mut body = request.into_body();
        let discard = async { while let Some(Ok(_)) = body.frame().await {} };
        let _ = timeout(DISCARD_TIMEOUT, discard).await;
        Failure::Upload(admitted.host.clone(), method)
    }

    /// Sets the request's `Host` and target, and adds the route's credentials. Returns whether any
    /// was added.
    fn address_request(
        &self,
        admitted: &Admitted,
        origin: &Origin,
        request: &mut Request<Incoming>,
    ) -> Result<bool, Failure> {
        let host = origin.authority().parse().map_err(|_| Failure::Malformed)?;
        request.headers_mut().insert(HOST, host);
        let method = request.method().clone();
        debug!("{method} {origin}{}", request.uri().path());

        let mut target = path_and_query(request);
        let mut head = RequestHead {
            is_tls: origin.scheme == Scheme::Https,
            method: method.as_str(),
            target: &mut target,
            headers: request.headers_mut(),
        };
        let mut with_credential = false;
        for credential in admitted.inspected_route().iter().flat_map(|route| &route.credentials) {
            let is_applied = credential.apply(&mut head).map_err(|_| {
                admitted.unreachable(io::Error::other("its credential holds a control character"))
            })?;
            with_credential |= is_applied;
            if is_applied && let Credential::Swap(swap) = credential {
                self.dialer.report(&admitted.host, Outcome::SecretUsed(swap.name.clone()));
            }
        }
        *request.uri_mut() = target.parse().map_err(|_| Failure::Malformed)?;
        *request.version_mut() = Version::HTTP_11;
        Ok(with_credential)
    }

    /// Sends the request on a kept connection, or else on a new one.
    async fn exchange(
        &self,
        admitted: &Admitted,
        origin: &Origin,
        request: Request<Incoming>,
    ) -> Result<Response<Incoming>, Failure> {
        let is_repeatable = request.method().is_idempotent() && request.body().is_end_stream();
        let mut request = request.map(Either::Left);
        if let Some(kept) = self.pool.take(admitted, origin) {
            // The server may be closing the connection at this very moment.
            let (head, body) = request.into_parts();
            let repeat = Request::from_parts(head.clone(), Either::Right(Empty::new()));
            match self.pool.send(kept, Request::from_parts(head, body)).await {
                Ok(response) => return Ok(response),
                Err(_) if is_repeatable => request = repeat,
                Err(_) => return Err(Failure::Stale),
            }
        }
        let link = self.dialer.dial(admitted, Some(origin)).await?;
        let sent = async {
            let connection = Connection::start(link, admitted, origin).await?;
            self.pool.send(connection, request).await
        };
        sent.await.map_err(|cause| admitted.unreachable(cause))
    }
}

/// Removes from a response's headers what would give the sandbox a credential of the route's.
fn hide_credentials(route: &Route, response: &mut Response<Incoming>) {
    // A session cookie is as good as the login that earned it.
    if route.passes != Passes::All {
        response.headers_mut().remove(SET_COOKIE);
    }
    for credential in &route.credentials {
        if let Credential::Swap(swap) = credential {
            swap.undo_in(response.headers_mut());
        }
    }
}

async fn join_upgraded(client: OnUpgrade, server: OnUpgrade) -> io::Result<()> {
    let server = server.await.map_err(io::Error::other)?;
    let client = client.await.map_err(io::Error::other)?;
    copy_both_ways(TokioIo::new(client), TokioIo::new(server)).await
}
