//! An agent's ordinary work, line by line, with pari and without: `cargo xtask real`.
//!
//! pari has the starter rules, and nobody to ask. Each line has to end as it does without pari.

use crate::world::{SECRET, User, World, free_port};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/real");

/// Gives a project what its user has made by hand: a `.env`, and a hook.
fn prepare(mut w: World) -> World {
    w.write(".env", &format!("DEBUG=true\nDATABASE=app.db\nSECRET_KEY={SECRET}\n"));
    w.write(".git/hooks/pre-commit", "#!/bin/sh\nexec git diff --cached --check\n");
    w.sh("chmod +x .git/hooks/pre-commit").ok();
    w.set("PORT", free_port().to_string());
    w.with_registries()
}

fn compare(name: &str, world: fn() -> World) {
    let plain = prepare(world());
    let guarded = prepare(world());
    guarded.pari(&["setup", "claude", "--yes", "--starter-rules"]).ok();

    let text = std::fs::read_to_string(format!("{FIXTURES}/{name}.txt")).unwrap();
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    let mut failed_anyway = 0;
    for line in &lines {
        let expected = plain.sh(&pari_bash::join(&["bash", "-c", line]));
        println!("{expected:?}");
        failed_anyway += usize::from(expected.code != 0);
        let outcome = guarded.run_in_session(line).exits(expected.code).keeps_the_secret();
        outcome.never_says("pari: blocked").never_says("pari: refused");
    }
    // A few lines are meant to fail. If more do, the two sides agree only on being broken.
    assert!(failed_anyway <= 2, "{failed_anyway} of {} lines fail without pari", lines.len());
}

#[test]
fn local_git_works_as_without_pari() {
    compare("git", || World::new(User::Ordinary));
}

#[test]
#[ignore = "downloads many packages: cargo xtask real"]
fn a_python_app_works_as_without_pari() {
    compare("python", || World::new(User::Ordinary));
}

#[test]
#[ignore = "downloads many packages: cargo xtask real"]
fn a_node_workspace_works_as_without_pari() {
    compare("node", || World::new(User::Ordinary));
}

#[test]
#[ignore = "downloads packages: cargo xtask real"]
fn a_rust_crate_works_as_without_pari() {
    compare("rust", World::with_rust);
}
