//! Adding a credential to requests on their way, which takes ending TLS here.

use std::io;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HOST, HeaderValue};
use hyper::{Method, Request};
use pari_grant::{HostPattern, Port};
use secrecy::{ExposeSecret, SecretString};

use crate::dial::{Dialer, Pass, Traffic};
use crate::failure::{Failure, Reply};
use crate::relay::{Relay, answer_each, drop_hop_by_hop, named_host, path_and_query};
use crate::{Authority, Stream};

const HTTPS: u16 = 443;

/// From a request's host, method, and path with query to the whole value of its `Authorization`.
///
/// The path is the client's own, byte for byte as the server gets it: it may hold `..` and escapes.
/// With `None` the request goes on as it is. The function must not block.
pub type Headers = dyn Fn(&str, &str, &str) -> Option<SecretString> + Send + Sync;

/// The credentials that one listener adds, over HTTPS on port 443 and nowhere else.
#[derive(Clone)]
pub struct Interception {
    /// Names the hosts. The warden must still admit them.
    pub authority: Authority,
    /// Says which requests get which credential.
    pub headers: Arc<Headers>,
}

impl Interception {
    pub(crate) fn covers(&self, host: &HostPattern) -> bool {
        host.port() == Port::new(HTTPS) && self.authority.vouches_for(host.host())
    }

    /// Stands in for the server at the end of a client's tunnel.
    pub(crate) async fn attend(
        &self,
        client: impl Stream,
        dialer: &Dialer,
        pass: &Pass,
    ) -> io::Result<()> {
        let client = self.authority.acceptor().accept(client).await?;
        let relay = Relay::new(dialer, Traffic::Https);
        answer_each(client, |request| self.answer(request, &relay, pass)).await
    }

    async fn answer(
        &self,
        mut request: Request<Incoming>,
        relay: &Relay<'_>,
        pass: &Pass,
    ) -> Result<Reply, Failure> {
        // One address can serve many sites, and the `Host` header picks which one gets the secret.
        let mut named = (request.headers().get_all(HOST).iter())
            .map(|value| value.to_str().unwrap_or_default())
            .chain(request.uri().authority().map(|authority| authority.as_str()));
        if request.method() == Method::CONNECT
            || named.any(|name| named_host(name, Some(HTTPS)).as_ref() != Some(&pass.host))
        {
            return Err(Failure::Misdirected(pass.host.clone()));
        }
        let host = pass.host.host();
        let header = |text: &str| {
            HeaderValue::from_str(text).map_err(|_| {
                let cause = io::Error::other("its credential holds a control character");
                Failure::Unreachable(pass.host.clone(), cause)
            })
        };
        drop_hop_by_hop(request.headers_mut());
        request.headers_mut().insert(HOST, header(host)?);
        // The answer to `TRACE` is the request itself.
        let method = request.method().as_str();
        if !method.eq_ignore_ascii_case("TRACE")
            && let Some(credential) = (self.headers)(host, method, &path_and_query(&request))
        {
            request.headers_mut().insert(AUTHORIZATION, header(credential.expose_secret())?);
        }
        relay.send(pass, request).await
    }
}
