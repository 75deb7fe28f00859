//! The answers that the proxy gives in its own name.

use std::io;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::header::{CONTENT_TYPE, HeaderValue, PROXY_AUTHENTICATE};
use hyper::{Method, Response, StatusCode};
use log::debug;
use pari_grant::HostPattern;

/// A server's answer, or the proxy's own.
pub(crate) type Reply = Response<Either<Incoming, Full<Bytes>>>;

/// Why a request has no answer from its server.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("pari's proxy needs the password that is in this command's proxy variables")]
    Password,
    #[error("pari's proxy takes `CONNECT HOST:PORT`, or a request for a whole URL")]
    Malformed,
    #[error("pari blocked {0}: this command has no grant for that host")]
    Refused(HostPattern),
    #[error("pari blocked {0}: it is a loopback, link-local or metadata address")]
    ForbiddenAddress(HostPattern),
    #[error("pari blocked a request for another host in the tunnel to {0}")]
    Misdirected(HostPattern),
    #[error("pari blocked a {1} request to {0}: this command may only download from that host")]
    Upload(HostPattern, Method),
    #[error("pari could not reach {0}: {1}")]
    Unreachable(HostPattern, io::Error),
    #[error("the server closed a connection that was kept alive")]
    Stale,
}

impl Failure {
    /// The answer for the client, or an error if its connection should close without one.
    pub(crate) fn into_reply(self) -> Result<Reply, Self> {
        debug!("{self}");
        // Many clients show only the status line of a failure.
        let (status, reason) = match self {
            Self::Password => (StatusCode::PROXY_AUTHENTICATION_REQUIRED, None),
            Self::Malformed => (StatusCode::BAD_REQUEST, None),
            Self::Refused(_) | Self::ForbiddenAddress(_) | Self::Misdirected(_) => {
                (StatusCode::FORBIDDEN, Some(ReasonPhrase::from_static(b"Blocked by pari")))
            }
            Self::Upload(..) => {
                let reason = b"Blocked by pari, which allows only downloads from this host";
                (StatusCode::FORBIDDEN, Some(ReasonPhrase::from_static(reason)))
            }
            Self::Unreachable(..) => (StatusCode::BAD_GATEWAY, None),
            // The client knows whether its request is safe to repeat, and expects this of servers.
            Self::Stale => return Err(self),
        };
        let mut reply = Response::new(Either::Right(format!("{self}\n").into()));
        *reply.status_mut() = status;
        if let Some(reason) = reason {
            reply.extensions_mut().insert(reason);
        }
        let headers = reply.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        if matches!(self, Self::Password) {
            headers.insert(PROXY_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"pari\""));
        }
        Ok(reply)
    }
}
