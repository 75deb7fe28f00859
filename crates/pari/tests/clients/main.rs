//! The real clients, against a scripted model. `cargo xtask clients` installs and runs them.

#![allow(clippy::unwrap_used, clippy::expect_used, missing_docs, reason = "tests")]

mod agent;
mod launch;
mod mcp;
mod model;
mod modes;
mod particulars;
mod promises;
#[allow(dead_code, unused_imports, reason = "shared with the other tests")]
#[path = "../binary/world/mod.rs"]
mod world;

/// Asserts that a tool's result holds some text.
#[track_caller]
fn says(result: &str, text: &str) {
    assert!(result.contains(text), "{text:?} is not in {result}");
}
