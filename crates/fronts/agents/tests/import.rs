//! Clients' rules, as `fixtures/agents` has them.

#![allow(clippy::unwrap_used, missing_docs, reason = "tests")]

use camino::{Utf8Path, Utf8PathBuf};
use pari_agents::{Client, import};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/agents");
const FILES: [(Client, &str); 4] = [
    (Client::Claude, "claude-settings.json"),
    (Client::Codex, "codex.rules"),
    (Client::Gemini, "gemini-policy.toml"),
    (Client::OpenCode, "opencode-settings.json"),
];

fn imported(client: Client, file: Utf8PathBuf) -> String {
    let found = import(client, &[file], None).unwrap();
    let rules = found.rules.iter().map(|rule| format!("{rule}\n"));
    rules.chain(found.skipped.iter().map(|(source, why)| format!("{why:?}: {source}\n"))).collect()
}

#[test]
fn denies_carry_over_and_no_allow_grows() {
    for (client, name) in FILES {
        let text = imported(client, Utf8Path::new(FIXTURES).join(name));
        insta::with_settings!({snapshot_path => FIXTURES, prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!(format!("{client}-import"), text);
        });
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    for (client, name) in FILES {
        let (clean, folder) = (Utf8Path::new(FIXTURES).join(name), tempfile::tempdir().unwrap());
        let text = std::fs::read_to_string(&clean).unwrap().trim_end().replace('\n', "\r\n");
        let saved = Utf8PathBuf::try_from(folder.path().join(name)).unwrap();
        std::fs::write(&saved, format!("\u{feff}{}", text.replace("    ", "\t"))).unwrap();
        assert_eq!(imported(client, saved), imported(client, clean));
    }
}
