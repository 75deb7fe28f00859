//! Any event from a client is an error, no opinion, or one JSON value. No line is run.

#![no_main]

use camino::Utf8PathBuf;
use pari_agents::{Client, Hook};
use pari_engine::{Options, Surroundings};

libfuzzer_sys::fuzz_target!(|event: &[u8]| {
    let scratch = Utf8PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/target/scratch"));
    let (home, folder) = (scratch.join("home"), scratch.join("project"));
    for place in [&home, &folder] {
        std::fs::create_dir_all(place).unwrap();
    }
    let variables = [("HOME".into(), home.as_str().into())].into();
    let surroundings = Surroundings { variables, folder, umask: 0o22, binary: "/pari".into() };
    for client in Client::ALL {
        let (surroundings, options) = (surroundings.clone(), Options::default());
        let hook = Hook { client, surroundings, options, project: None, session_dir: None };
        if let Some(reply) = hook.answer(event).ok().filter(|reply| !reply.is_empty()) {
            serde_json::from_str::<serde_json::Value>(&reply).unwrap();
        }
    }
    let _ = std::fs::remove_dir_all(home.join(".pari"));
});
