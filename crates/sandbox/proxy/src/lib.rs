//! The HTTP proxy through which a sandbox reaches other hosts.
//!
//! The proxy holds no policy. The caller makes the listening sockets, and its [`HostPolicy`] gives
//! each host a [`Route`]: which requests pass, and which [`Credential`]s they get. A route that
//! passes everything and adds nothing is a plain tunnel. For any other, the proxy ends TLS with a
//! certificate from pari's [`Authority`], reads each request, and verifies the real server itself.
//!
//! Nothing here starts a thread or reads a key before [`Proxy::start`].

mod address;
mod authority;
mod credential;
mod dial;
mod downloads;
mod failure;
mod handler;
mod headers;
mod lfs;
mod origin;
mod policy;
mod pool;
mod proxy;
mod relay;
mod stream;
mod tls;
mod trust;
mod upstream;

pub use address::Addresses;
pub use authority::Authority;
pub use credential::{Credential, Login, Swap};
pub use handler::USER;
pub use policy::{HostDecision, HostPolicy, Outcome, Passes, Route};
pub use proxy::Proxy;
pub use tls::{Pem, TlsSettings};
pub use trust::Trust;
pub use upstream::Upstream;
