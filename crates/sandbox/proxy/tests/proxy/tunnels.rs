//! Tunnels, forwarded ports, and the proxy's end.

use std::io::{self, BufReader, Read};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Barrier};

use pari_proxy::{Addresses, HostDecision};

use crate::servers::{connect, echo_at_end, listen, read_head};
use crate::{Rig, Setup, allow, send};

fn tunnel(rig: &Rig, port: u16, early: &str) -> BufReader<TcpStream> {
    let mut client = rig.send(&format!("CONNECT localhost:{port} HTTP/1.1\n\n{early}"));
    assert_eq!(read_head(&mut client).unwrap(), "HTTP/1.1 200 OK");
    client
}

/// Sends the last of its text, and reads the answer to its end.
fn finish(mut client: BufReader<TcpStream>, text: &str) -> String {
    send(&mut client, text);
    client.get_ref().shutdown(Shutdown::Write).unwrap();
    io::read_to_string(client).unwrap()
}

#[test]
fn a_tunnel_keeps_early_bytes_and_half_closes() {
    let (rig, large) = (Setup::default().open(), "x".repeat(3 << 20));
    assert!(finish(tunnel(&rig, echo_at_end(), "early "), &large) == format!("early {large}"));
    assert_eq!(rig.notes(), "localhost?, localhost Reached");
}

#[test]
fn a_tunnel_may_be_asked_for_in_older_ways() {
    let (rig, port) = (Setup::default().open(), echo_at_end());
    for rest in ["HTTP/1.0", "HTTP/1.1\nConnection: close", "HTTP/1.1\nContent-Length: 0"] {
        let mut client = rig.send(&format!("CONNECT localhost:{port} {rest}\n\n"));
        assert!(read_head(&mut client).unwrap().contains(" 200 OK"));
        assert_eq!(finish(client, "hello"), "hello");
    }
}

#[test]
fn two_hundred_tunnels_at_once() {
    let (rig, port) = (Setup::default().open(), echo_at_end());
    let clients: Vec<_> = (0..200).map(|index| tunnel(&rig, port, &index.to_string())).collect();
    for (index, client) in clients.into_iter().enumerate() {
        assert_eq!(finish(client, "!"), format!("{index}!"));
    }
}

#[test]
fn a_forwarded_port_half_closes_and_passes_on_a_failure() {
    let (rig, server) = (Setup::default().open(), echo_at_end());
    let ((working, port), (failing, other_port)) = (listen(), listen());
    // A caller may start the proxy only once a client is waiting.
    let waiting = BufReader::new(connect(port));
    rig.proxy.forward(working, move || Ok(connect(server))).unwrap();
    rig.proxy.forward(failing, || Err(io::ErrorKind::ConnectionRefused.into())).unwrap();
    assert_eq!(finish(waiting, "hello"), "hello");
    assert_eq!(connect(other_port).read(&mut [0]).unwrap(), 0);
}

#[test]
fn an_open_question_holds_up_neither_others_nor_the_end() {
    let (server, question) = (echo_at_end(), Arc::new(Barrier::new(2)));
    let person = Arc::clone(&question);
    let rig = Setup::default().start(move |host| {
        if host.is_localhost() {
            return allow(Addresses::Any);
        }
        question.wait();
        question.wait();
        HostDecision::Refuse
    });
    let asking = rig.send("CONNECT example.test:443 HTTP/1.1\n\n");
    person.wait();
    let open = tunnel(&rig, server, "");
    drop(rig);
    for mut client in [asking, open] {
        assert_eq!(client.read(&mut [0]).unwrap(), 0);
    }
    person.wait();
}
