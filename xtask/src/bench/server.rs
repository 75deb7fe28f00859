//! A web server on the loopback with one large file.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

const CHUNK: usize = 1 << 20;
const CHUNKS: usize = 1024;

/// Serves 1 GiB to every request for as long as this process lasts, and returns the port.
pub fn start() -> io::Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    // A client that fails says so itself.
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|client| _ = answer(&client))
    });
    Ok(port)
}

fn answer(mut client: &TcpStream) -> io::Result<()> {
    BufReader::new(client).lines().map_while(Result::ok).find(String::is_empty);
    write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", CHUNK * CHUNKS)?;
    let chunk = vec![0; CHUNK];
    (0..CHUNKS).try_for_each(|_| client.write_all(&chunk))
}
