//! Plain HTTP, refusals and the password.

use std::io::{BufReader, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use pari_proxy::{Addresses, HostDecision};
use tokio::net::TcpSocket;

use crate::servers::{http, listen, mirror, read_chunk, read_head, serve};
use crate::{Setup, allow, response, send, snapshot};

#[test]
fn a_request_names_the_checked_host_and_loses_what_was_for_the_proxy() {
    let (rig, port) = (Setup::default().open(), http(mirror()));
    let requests = [
        "GET http://127.0.0.1:PORT/a?b HTTP/1.1\nHost: other.test\nhost: third.test\n\
         Proxy-Authorization: Basic eA==\nConnection: X-Hop, Host\nX-Hop: 1\nx-KEPT: 1\n\n",
        "POST http://other.test:80@localhost:PORT?q HTTP/1.0\nContent-Length: 2\n\nhi",
        "POST http://localhost:PORT/ HTTP/1.1\nContent-Length: 1\nTransfer-Encoding: chunked\n\n\
         2\nhi\n0\n\n",
    ];
    let port = port.to_string();
    let answers = requests.map(|request| rig.ask(&request.replace("PORT", &port)));
    snapshot("plain", &answers.join("\n").replace(&port, "PORT"));
}

#[test]
fn each_request_on_a_kept_connection_is_checked() {
    let port = http(mirror());
    let rig = Setup::default().start(move |host| {
        if host.port().unwrap().get() == port {
            allow(Addresses::Any)
        } else {
            HostDecision::Refuse
        }
    });
    let mut client = rig.send("");
    let statuses = [port, http(mirror()), port].map(|port| {
        send(&mut client, &format!("GET http://localhost:{port}/ HTTP/1.1\n\n"));
        response(&mut client)[9..12].to_owned()
    });
    assert_eq!(statuses, ["200", "403", "200"]);
    assert_eq!(rig.notes(), "localhost?, localhost Reached, localhost?, localhost?");
}

#[test]
fn a_kept_connection_does_not_outlast_its_admission() {
    let (first, port) = (AtomicBool::new(true), http(mirror()));
    let rig = Setup::default().start(move |_| {
        if first.swap(false, Ordering::Relaxed) {
            allow(Addresses::Any)
        } else {
            allow(Addresses::Public)
        }
    });
    let mut client = rig.send(&format!("GET http://localhost:{port}/ HTTP/1.1\n\n").repeat(2));
    assert!(response(&mut client).starts_with("HTTP/1.1 200"));
    assert!(response(&mut client).starts_with("HTTP/1.1 403"));
}

#[test]
fn bodies_stream_both_ways() {
    let port = serve(|client| {
        let mut client = BufReader::new(client);
        read_head(&mut client)?;
        send(&mut client, "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n");
        loop {
            let chunk = String::from_utf8(read_chunk(&mut client)?).unwrap();
            write!(client.get_mut(), "{:x}\r\n{chunk}\r\n", chunk.len())?;
        }
    });
    let rig = Setup::default().open();
    let mut client = rig.send(&format!(
        "PUT http://localhost:{port}/ HTTP/1.1\nTransfer-Encoding: chunked\nExpect: 100-continue\n\n"
    ));
    assert_eq!(read_head(&mut client).unwrap(), "HTTP/1.1 100 Continue");
    assert!(read_head(&mut client).unwrap().starts_with("HTTP/1.1 200"));
    for word in ["one", "two"] {
        send(&mut client, &format!("3\n{word}\n"));
        assert_eq!(read_chunk(&mut client).unwrap(), word.as_bytes());
    }
}

#[test]
fn a_server_that_closes_after_each_answer_serves_many() {
    let port = serve(|mut client| {
        read_head(&mut BufReader::new(&client))?;
        client.write_all(b"HTTP/1.0 200 OK\r\n\r\nold")
    });
    let printed = Setup::default().open().curl(&format!("http://localhost:{port}/[1-20]"));
    assert_eq!(printed, "old".repeat(20));
}

#[test]
fn refusals_say_why() {
    let (_listener, port) = listen();
    let cases = [
        (HostDecision::Refuse, "CONNECT LOCALHOST.:PORT"),
        (HostDecision::Refuse, "GET http://localhost:PORT/"),
        (allow(Addresses::Public), "CONNECT 127.0.0.1:PORT"),
        (allow(Addresses::Public), "GET http://app.localhost:PORT/"),
        (HostDecision::Refuse, "CONNECT *.example.test:443"),
        (HostDecision::Refuse, "CONNECT example.test"),
        (HostDecision::Refuse, "CONNECT 0x7f.1:PORT"),
        (HostDecision::Refuse, "GET http://example.test:99999/"),
        (HostDecision::Refuse, "GET ftp://example.test/"),
        (HostDecision::Refuse, "GET /"),
    ];
    let port = port.to_string();
    let told = cases.map(|(admission, request)| {
        let rig = Setup::default().start(move |_| admission.clone());
        let answer = rig.ask(&format!("{request} HTTP/1.1\n\n").replace("PORT", &port));
        format!("{request} [{}]\n    {}", rig.notes(), answer.trim().replace('\n', ": "))
    });
    snapshot("refusals", &told.join("\n").replace(&port, "PORT"));
}

#[test]
fn a_server_that_is_down_is_reported() {
    let not_listening = TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (rig, closed) = (Setup::default().open(), not_listening.local_addr().unwrap().port());
    let printed = rig.curl(&format!("http://localhost:{closed}/"));
    assert!(printed.starts_with(&format!("pari could not reach localhost:{closed}: Connection")));
    assert_eq!(rig.notes(), "localhost?, localhost Unreachable");
}

#[test]
fn the_password_comes_before_all_else() {
    let (rig, port) =
        (Setup { password: Some("made-up"), ..Setup::default() }.open(), http(mirror()));
    let status = |login| rig.curl(&format!("-o/dev/null|-w%{{http_code}}|{login}localhost:{port}"));
    assert_eq!(["", "-Upari:made-u|", "-Uother:made-up|"].map(status), ["407"; 3]);
    assert_eq!(rig.notes(), "");
    let logins = ["-Upari:made-up|", "--proxy-anyauth|-Upari:made-up|", "-p|-Upari:made-up|"];
    assert_eq!(logins.map(status), ["200"; 3]);
}
