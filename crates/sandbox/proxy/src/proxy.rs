//! The proxy's thread, and the listeners that it serves.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, net};

use pari_grant::HostPattern;
use secrecy::SecretString;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use crate::authority::Authority;
use crate::dial::Dialer;
use crate::handler::ProxyHandler;
use crate::policy::HostPolicy;
use crate::relay::Relay;
use crate::stream::{adopt, copy_both_ways};
use crate::upstream::Upstream;

/// One thread that serves any number of listeners. Dropping it closes them and their connections.
pub struct Proxy {
    upstream: Arc<Upstream>,
    authority: Arc<Authority>,
    runtime: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Proxy {
    /// Starts the thread. `upstream` serves every route that has no settings of its own.
    pub fn start(upstream: Upstream, authority: Authority) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("proxy".to_owned()).spawn(move || {
            let _ = runtime.block_on(stopped);
            // A name lookup or a prompt cannot be interrupted, so its thread is left behind.
            runtime.shutdown_background();
        })?;
        Ok(Self {
            upstream: Arc::new(upstream),
            authority: Arc::new(authority),
            runtime: handle,
            running: Some((stop, thread)),
        })
    }

    /// Answers `CONNECT` and requests for whole URLs on `listener`, as `policy` decides.
    ///
    /// With a `password`, a client must send it as [`USER`](crate::USER), by Basic proxy
    /// authentication.
    pub fn serve(
        &self,
        listener: net::TcpListener,
        policy: Arc<dyn HostPolicy>,
        password: Option<SecretString>,
    ) -> io::Result<()> {
        let handler = self.handler(policy, password);
        self.accept(listener, move |client| Arc::clone(&handler).serve_client(client))
    }

    /// Treats each connection to `listener` as a tunnel to `host`. Clients bypass a proxy for
    /// `localhost`, so this is how a server on the host's loopback gets a [`Route`](crate::Route).
    pub fn serve_as(
        &self,
        listener: net::TcpListener,
        policy: Arc<dyn HostPolicy>,
        host: HostPattern,
    ) -> io::Result<()> {
        let handler = self.handler(policy, None);
        self.accept(listener, move |client| Arc::clone(&handler).serve_as(client, host.clone()))
    }

    /// Joins each connection to `listener` with one that `connect` makes. `connect` may block.
    pub fn forward(
        &self,
        listener: net::TcpListener,
        connect: impl Fn() -> io::Result<net::TcpStream> + Send + Sync + 'static,
    ) -> io::Result<()> {
        let connect = Arc::new(connect);
        self.accept(listener, move |client| {
            let connect = Arc::clone(&connect);
            async move {
                let server = spawn_blocking(move || connect()).await??;
                copy_both_ways(client, adopt(server)?).await
            }
        })
    }

    fn handler(
        &self,
        policy: Arc<dyn HostPolicy>,
        password: Option<SecretString>,
    ) -> Arc<ProxyHandler> {
        let dialer = Dialer { upstream: Arc::clone(&self.upstream), policy };
        let authority = Arc::clone(&self.authority);
        Arc::new(ProxyHandler { relay: Relay::new(dialer), authority, password })
    }

    fn accept<F: Future<Output = io::Result<()>> + Send + 'static>(
        &self,
        listener: net::TcpListener,
        serve_client: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> io::Result<()> {
        let _context = self.runtime.enter();
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((client, _)) => {
                        let _ = client.set_nodelay(true);
                        tokio::spawn(serve_client(client));
                    }
                    // The likely cause is EMFILE. Descriptors come back as connections end.
                    Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
                }
            }
        });
        Ok(())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
