//! Any event from a client is an error, no opinion, or one JSON value. No line is run.

#![no_main]

use std::sync::LazyLock;

use camino::Utf8PathBuf;
use pari_agents::{Client, Hook};
use pari_engine::{Options, Surroundings};

/// A home and a project, outside any repository. Each run makes them anew.
static SCRATCH: LazyLock<[Utf8PathBuf; 2]> = LazyLock::new(|| {
    let scratch = tempfile::Builder::new().prefix("pari-fuzz").tempdir().unwrap().keep();
    let scratch = Utf8PathBuf::try_from(scratch).unwrap();
    let places = ["home", "project"].map(|name| scratch.join(name));
    places.iter().for_each(|place| std::fs::create_dir(place).unwrap());
    places
});

libfuzzer_sys::fuzz_target!(|event: &[u8]| {
    let [home, folder] = SCRATCH.clone();
    let named = str::from_utf8(event).map(|text| text.replace("PROJECT", folder.as_str()));
    let event = named.as_ref().map_or(event, String::as_bytes);
    let variables = [("HOME".into(), home.as_str().into())].into();
    let surroundings = Surroundings { variables, folder, umask: 0o22, binary: "/pari".into() };
    for client in Client::ALL {
        let (surroundings, options) = (surroundings.clone(), Options::default());
        let hook = Hook {
            client,
            surroundings,
            options,
            project: None,
            session_dir: None,
            launched: None,
        };
        if let Some(reply) = hook.answer(event).ok().filter(|reply| !reply.is_empty()) {
            serde_json::from_str::<serde_json::Value>(&reply).unwrap();
        }
    }
    let _ = std::fs::remove_dir_all(home.join(".pari"));
});
