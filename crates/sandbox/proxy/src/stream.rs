//! Byte streams, and copying between two of them.

use std::{io, net};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

/// A connection, with or without TLS around it.
pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

/// Registers a connection that the caller has made with the proxy's event loop.
pub(crate) fn adopt(stream: net::TcpStream) -> io::Result<TcpStream> {
    stream.set_nonblocking(true)?;
    stream.set_nodelay(true)?;
    TcpStream::from_std(stream)
}

/// Copies both ways until both have ended. A half-close is passed on by itself.
pub(crate) async fn copy_both_ways(
    mut client: impl Stream,
    mut server: impl Stream,
) -> io::Result<()> {
    // Waking the other end costs more than copying. Pages that are never filled cost nothing.
    const BUFFER: usize = 512 << 10;
    tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER, BUFFER).await?;
    Ok(())
}
