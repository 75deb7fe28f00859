//! Any bytes from a sandbox are an error or a message, and a gate cannot report another program.

#![no_main]

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use pari_init::Channel;
use pari_init::gate::{Answer, GateRequest};
use pari_init::message::{Reply, Request};
use pari_parts::{Line, Start};

/// A channel on which `body` has arrived as one message.
fn carrying(body: &[u8]) -> Channel {
    let (mut near, far) = UnixStream::pair().unwrap();
    near.write_all(&[&(body.len() as u32).to_le_bytes(), body].concat()).unwrap();
    OwnedFd::from(far).into()
}

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let _ = carrying(body).receive::<Reply>();
    let _ = carrying(body).receive::<Request>();
    let _ = carrying(body).receive::<Answer>();
    // What is no message serves as a message's words, so that many inputs get as far as those.
    let argv: Vec<String> = match carrying(body).receive::<GateRequest>() {
        Ok((call, _)) => call.argv.iter().map(|word| word.to_string_lossy().into()).collect(),
        Err(_) => String::from_utf8_lossy(body).split(' ').map(Into::into).collect(),
    };

    let start = Start { home: "/home/me".into(), folder: "/project".into() };
    let line = Line::parse(r#"g $a p*q "r$b" $c"#, start).unwrap();
    if line.parts[0].as_run(&argv, start.folder).is_some() {
        assert!(argv[0] == "g" && argv.iter().any(|word| word.starts_with('r')), "{argv:?}");
    }
});
