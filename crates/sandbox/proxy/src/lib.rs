//! A sandbox's way out: an HTTP proxy that lets connections through by host, and adds the
//! credentials that it is handed, so that they never enter the sandbox.
//!
//! The proxy holds no policy. The caller makes the listening sockets, and its [`HostPolicy`] decides
//! about each host. Nothing here costs anything before [`Proxy::start`].

mod address;
mod authority;
mod dial;
mod door;
mod failure;
mod intercept;
mod relay;
mod upstream;
mod warden;

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, net};

use secrecy::SecretString;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

pub use authority::Authority;
pub use intercept::{Headers, Interception};
pub use upstream::Upstream;
pub use warden::{HostDecision, HostPolicy, Outcome};

use crate::dial::Dialer;
use crate::door::ProxyHandler;

/// The user name that goes with the password of [`Proxy::serve`].
pub const USER: &str = "pari";

/// One thread that serves any number of listeners. Dropping it ends them and their connections.
pub struct Proxy {
    upstream: Arc<Upstream>,
    runtime: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Proxy {
    /// Starts the thread.
    pub fn start(upstream: Upstream) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("proxy".to_owned()).spawn(move || {
            let _ = runtime.block_on(stopped);
            // A lookup or a question cannot be interrupted, so it is left behind.
            runtime.shutdown_background();
        })?;
        Ok(Self { upstream: Arc::new(upstream), runtime: handle, running: Some((stop, thread)) })
    }

    /// Answers `CONNECT` and plain HTTP on `listener`, for the hosts that `warden` admits.
    ///
    /// With a `password`, a client must send it as [`USER`], by basic proxy authentication.
    pub fn serve(
        &self,
        listener: net::TcpListener,
        warden: Arc<dyn HostPolicy>,
        password: Option<SecretString>,
        interception: Option<Interception>,
    ) -> io::Result<()> {
        let dialer = Dialer { upstream: Arc::clone(&self.upstream), warden };
        let door = Arc::new(ProxyHandler { dialer, password, interception });
        self.accept(listener, move |client| Arc::clone(&door).attend(client))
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
                join(client, adopt(server)?).await
            }
        })
    }

    fn accept<F: Future<Output = io::Result<()>> + Send + 'static>(
        &self,
        listener: net::TcpListener,
        attend: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> io::Result<()> {
        let _context = self.runtime.enter();
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((client, _)) => {
                        let _ = client.set_nodelay(true);
                        tokio::spawn(attend(client));
                    }
                    // Out of descriptors, most likely. They come back as connections end.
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

/// A connection, in whatever it is wrapped.
trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

/// Takes over a connection that the caller has made.
fn adopt(stream: net::TcpStream) -> io::Result<TcpStream> {
    stream.set_nonblocking(true)?;
    stream.set_nodelay(true)?;
    TcpStream::from_std(stream)
}

/// Copies both ways until both have ended. The end of one way is passed on by itself.
async fn join(mut client: impl Stream, mut server: impl Stream) -> io::Result<()> {
    // Waking the other end costs more than copying. Pages that are never filled cost nothing.
    const BUFFER: usize = 512 << 10;
    tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER, BUFFER).await?;
    Ok(())
}
