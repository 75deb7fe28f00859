//! `pari mcp`, driven by the protocol's official client library.

use crate::agent::modules;
use crate::world::{User, World};

#[test]
fn the_official_client_is_served_and_asked_in_both_styles() {
    for (negotiation, revision) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let w = World::new(User::Root);
        w.write("AGENTS.md", "Be brief.");
        w.write("../client.mjs", include_str!("client.mjs"));
        let script = format!("ln -s '{}' ..; node ../client.mjs {negotiation}", modules());
        let transcript = w.sh(&script).ok().keeps_the_secret().stdout.replace(revision, "REVISION");
        insta::allow_duplicates! { insta::assert_snapshot!(transcript) }
    }
}
