//! Swapping a placeholder for its secret.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use pari_proxy::{Addresses, Credential, Route, Swap};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::servers::{Site, company_proxy, mirror, read_chunk, read_head, serve_tls};
use crate::{Rig, Setup, snapshot};

fn swapping(setup: Setup) -> Rig {
    let swap = Swap {
        name: "API_KEY".to_owned(),
        placeholder: "place/holder".to_owned(),
        value: "made+up&key".into(),
    };
    let credentials = vec![Credential::Swap(swap)];
    setup.routing("api.test:443", Route { credentials, ..Route::tunnel(Addresses::Any) })
}

/// A proxy in front of a server that runs `talk` on each connection.
fn swapping_before(talk: fn(&mut dyn BufReadWrite) -> std::io::Result<()>) -> Rig {
    let (port, server_certificate) = serve_tls(&["api.test"], move |mut client| talk(&mut client));
    let setup = Setup::behind(format!("127.0.0.1:{}", company_proxy(port).0));
    swapping(Setup { server_certificate, ..setup })
}

trait BufReadWrite: BufRead {
    fn send(&mut self, text: &str);
}

impl<T: Read + Write> BufReadWrite for BufReader<T> {
    fn send(&mut self, text: &str) {
        self.get_mut().write_all(text.replace('\n', "\r\n").as_bytes()).unwrap();
        self.get_mut().flush().unwrap();
    }
}

#[allow(deprecated, reason = "the one provider that is built is the right one")]
fn connect(rig: &Rig) -> BufReader<StreamOwned<ClientConnection, TcpStream>> {
    let mut tunnel = rig.send("CONNECT api.test:443 HTTP/1.1\n\n");
    assert_eq!(read_head(&mut tunnel).unwrap(), "HTTP/1.1 200 OK");
    let mut roots = RootCertStore::empty();
    let bundle = CertificateDer::pem_file_iter(rig.folder.path().join("pari.pem")).unwrap();
    roots.add_parsable_certificates(bundle.flatten());
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let tls = ClientConnection::new(Arc::new(config), "api.test".try_into().unwrap()).unwrap();
    BufReader::new(StreamOwned::new(tls, tunnel.into_inner()))
}

#[test]
fn a_placeholder_is_swapped_in_headers_logins_and_the_query_for_one_host() {
    let rig = swapping(Setup::with_https(&["api.test", "other.test"], mirror()));
    let cases = [
        "https://api.test/|-HAuthorization: Bearer place/holder|-HX-Key: place/holder,place/holder",
        "https://api.test/|-ume:place/holder",
        "https://api.test/?a=%2f+&key=place/holder&b=place%2fholder&place%2Fholder",
        "https://api.test/|-HAuthorization: Bearer another|-bmine=1",
        "https://api.test/|-ume:another",
        "https://api.test/place/holder|-dplace/holder",
        "https://api.test/|-XTRACE|-HX-Key: place/holder",
        "http://api.test:443/|-HX-Key: place/holder",
        "--cacert|server.pem|https://other.test/|-HX-Key: place/holder",
    ];
    snapshot("swaps", &rig.curl_each(&cases));
    assert_eq!(rig.notes().matches(r#"SecretUsed("API_KEY")"#).count(), 3);
}

#[test]
fn a_redirect_that_repeats_the_secret_carries_the_placeholder() {
    let site: Site = Arc::new(|head, _| {
        let target = head.split(' ').nth(1).unwrap();
        assert_eq!(target, "/?key=made%2Bup%26key");
        let location = format!("https://other.test{target}&back={}", target.replace('%', "%25"));
        format!("HTTP/1.1 302 Found\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n").into()
    });
    let rig = swapping(Setup::with_https(&["api.test"], site));
    assert_eq!(
        rig.curl("-w%{redirect_url}|https://api.test/?key=place/holder"),
        "https://other.test/?key=place%2Fholder&back=/?key=place%252Fholder"
    );
}

/// The server sends each piece only once the client has answered the one before.
#[test]
fn the_pieces_of_a_stream_are_not_held_back() {
    let rig = swapping_before(|mut client| {
        assert!(read_head(&mut client)?.contains("made+up&key"));
        client.send(
            "HTTP/1.1 200 OK\nContent-Type: text/event-stream\nTransfer-Encoding: chunked\n\n",
        );
        loop {
            let piece = String::from_utf8(read_chunk(&mut client)?).unwrap();
            client.send(&format!("3\n{piece}\n"));
        }
    });
    let mut client = connect(&rig);
    client.send("POST / HTTP/1.1\nX-Key: place/holder\nTransfer-Encoding: chunked\n\n");
    assert!(read_head(&mut client).unwrap().starts_with("HTTP/1.1 200"));
    for word in ["one", "two"] {
        client.send(&format!("3\n{word}\n"));
        assert_eq!(read_chunk(&mut client).unwrap(), word.as_bytes());
    }
}

#[test]
fn a_websocket_opens_with_the_secret_and_then_carries_any_bytes() {
    let rig = swapping_before(|mut client| {
        let head = read_head(&mut client)?;
        assert!(head.contains("Upgrade: websocket") && head.contains("made+up&key"), "{head}");
        client.send("HTTP/1.1 101 Switching Protocols\nConnection: Upgrade\nUpgrade: websocket\n\nhello\n\n");
        let message = read_head(&mut client)?;
        client.send(&format!("got {message}\n\n"));
        Ok(())
    });
    let mut client = connect(&rig);
    client.send("GET / HTTP/1.1\nConnection: Upgrade\nUpgrade: websocket\nX-Key: place/holder\n\n");
    let head = read_head(&mut client).unwrap();
    assert!(head.starts_with("HTTP/1.1 101") && head.contains("Upgrade: websocket"), "{head}");
    assert_eq!(read_head(&mut client).unwrap(), "hello");
    client.send("place/holder\n\n");
    assert_eq!(read_head(&mut client).unwrap(), "got place/holder");
}

#[test]
fn a_request_is_repeated_if_the_kept_connection_closes_under_it() {
    let rig = swapping_before(|mut client| {
        read_head(&mut client)?;
        client.send("HTTP/1.1 200 OK\nContent-Length: 2\n\nok");
        read_head(&mut client).map(drop)
    });
    for _ in 0..3 {
        assert_eq!(rig.curl("https://api.test/"), "ok");
    }
}
