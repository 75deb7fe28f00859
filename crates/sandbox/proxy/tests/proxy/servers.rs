//! Servers on the loopback that stand in for the internet.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rcgen::CertifiedKey;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

pub fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(crate::TIMEOUT)).unwrap();
    stream
}

/// Gives each connection a thread, and returns the port.
pub fn serve(handle: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> u16 {
    let ((listener, port), handle) = (listen(), Arc::new(handle));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let handle = Arc::clone(&handle);
            thread::spawn(move || handle(client));
        }
    });
    port
}

/// Answers only once the client has finished sending.
pub fn echo_at_end() -> u16 {
    serve(|mut client| {
        let mut all = Vec::new();
        client.read_to_end(&mut all)?;
        client.write_all(&all)
    })
}

pub fn read_head(reader: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head.trim_end().replace("\r\n", "\n"))
}

pub fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = head.lines().filter_map(|line| line.split_once(": "));
    fields.find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

pub fn read_chunk(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut size = String::new();
    reader.read_line(&mut size)?;
    let size = usize::from_str_radix(size.trim(), 16).map_err(io::Error::other)?;
    let mut chunk = vec![0; size + 2];
    reader.read_exact(&mut chunk)?;
    chunk.truncate(size);
    Ok(chunk)
}

pub fn read_body(reader: &mut impl BufRead, head: &str) -> io::Result<Vec<u8>> {
    let mut body = vec![0; header(head, "content-length").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body)?;
    while header(head, "transfer-encoding").is_some() {
        match read_chunk(reader)? {
            chunk if chunk.is_empty() => break,
            chunk => body.extend(chunk),
        }
    }
    Ok(body)
}

/// From a request's head and body to a whole response.
pub type Site = Arc<dyn Fn(&str, &[u8]) -> Vec<u8> + Send + Sync>;

pub fn ok(headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 200 OK\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

/// Answers with the head that it got, and the size of the body.
pub fn mirror() -> Site {
    Arc::new(|head, body| {
        let text = format!("{head}\n{} bytes\n", body.len());
        ok("Connection: X-Hop\r\nX-Hop: 1\r\nKeep-Alive: timeout=5\r\n", text.as_bytes())
    })
}

pub fn answer(mut client: BufReader<impl Read + Write>, site: &Site) -> io::Result<()> {
    loop {
        let head = read_head(&mut client)?;
        let body = read_body(&mut client, &head)?;
        client.get_mut().write_all(&site(&head, &body))?;
        client.get_mut().flush()?;
    }
}

pub fn http(site: Site) -> u16 {
    serve(move |client| answer(BufReader::new(client), &site))
}

/// Returns the port, and the certificate to trust.
pub fn https(names: &[&str], site: Site) -> (u16, String) {
    serve_tls(names, move |client| answer(client, &site))
}

type TlsClient = BufReader<StreamOwned<ServerConnection, TcpStream>>;

#[allow(deprecated, reason = "the one provider that is built is the right one")]
pub fn serve_tls(
    names: &[&str],
    handle: impl Fn(TlsClient) -> io::Result<()> + Send + Sync + 'static,
) -> (u16, String) {
    let names: Vec<String> = names.iter().map(ToString::to_string).collect();
    let CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed(names).unwrap();
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![cert.der().clone()], signing_key.into()).unwrap();
    let config = Arc::new(config);
    let port = serve(move |client| {
        let tls = ServerConnection::new(Arc::clone(&config)).unwrap();
        handle(BufReader::new(StreamOwned::new(tls, client)))
    });
    (port, cert.pem())
}

pub fn splice(client: TcpStream, port: u16) -> io::Result<()> {
    let server = connect(port);
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write))
    };
    thread::scope(|scope| {
        scope.spawn(|| copy(&client, &server));
        copy(&server, &client)
    })
}

/// A user's own proxy, which gives names a meaning: every tunnel leads to `port`, and every plain
/// request to the mirror. Returns its port and the heads that it has seen.
pub fn company_proxy(port: u16) -> (u16, Arc<Mutex<Vec<String>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let heads = Arc::clone(&seen);
    let proxy = serve(move |mut client| {
        let head = read_head(&mut BufReader::new(&client))?;
        heads.lock().unwrap().push(head.clone());
        if head.contains("barred.test") {
            client.write_all(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
        } else if head.starts_with("CONNECT") {
            client.write_all(b"HTTP/1.0 200 Connection established\r\n\r\n")?;
            splice(client, port)
        } else {
            client.write_all(&mirror()(&head, &[]))
        }
    });
    (proxy, seen)
}
