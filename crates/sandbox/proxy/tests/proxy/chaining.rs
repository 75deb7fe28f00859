//! Going through the user's own proxy.

use std::io::{Read, Write};

use tempfile::NamedTempFile;

use crate::servers::{company_proxy, http, https, mirror, serve, splice};
use crate::{Setup, snapshot};

#[test]
fn the_users_proxy_gets_its_login_and_everything_but_the_loopback() {
    let server = http(mirror());
    let (company, seen) = company_proxy(server);
    let rig = Setup::behind(format!("http://me:made%40up@127.0.0.1:{company}")).open();
    assert!(rig.curl("-p|example.test:8080/in-a-tunnel").starts_with("GET /in-a-tunnel"));
    assert!(rig.curl("-Uclient:own|example.test/plain").ends_with("0 bytes\n"));
    assert!(rig.curl(&format!("localhost:{server}/direct")).starts_with("GET /direct"));
    let barred = [rig.ask("CONNECT barred.test:443 HTTP/1.1\n\n"), rig.curl("barred.test")];
    snapshot("chained", &[&seen.lock().unwrap()[..2], &barred].concat().join("\n\n"));
}

#[test]
fn the_users_proxy_may_speak_tls() {
    let (company, certificate) = https(&["localhost"], mirror());
    let mut bundle = NamedTempFile::new().unwrap();
    bundle.write_all(certificate.as_bytes()).unwrap();
    let mut setup = Setup::behind(format!("https://localhost:{company}"));
    setup.variables.push(("SSL_CERT_FILE", bundle.path().display().to_string()));
    assert!(setup.open().curl("example.test").starts_with("GET http://example.test/ "));
}

#[test]
fn the_users_proxy_may_speak_socks() {
    let server = http(mirror());
    let socks = serve(move |mut client| {
        let exchanges: [(&[u8], &[u8]); 3] = [
            (b"\x05\x02\x00\x02", b"\x05\x02"),
            (b"\x01\x02me\x07made-up", b"\x01\x00"),
            (b"\x05\x01\x00\x03\x0cexample.test\x00\x50", b"\x05\x00\x00\x01\0\0\0\0\0\0"),
        ];
        for (expected, answer) in exchanges {
            let mut got = vec![0; expected.len()];
            client.read_exact(&mut got)?;
            assert_eq!(got, expected);
            client.write_all(answer)?;
        }
        splice(client, server)
    });
    let rig = Setup::behind(format!("socks5h://me:made-up@127.0.0.1:{socks}")).open();
    assert_eq!(rig.curl("example.test"), "GET / HTTP/1.1\nHost: example.test\n0 bytes\n");
}
