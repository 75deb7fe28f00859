//! An undo that leaves something says so, and the command that it advises does the rest.

use serde_json::{Value, json};

use super::{last_id, tree};
use crate::world::{User, World, eventually};

/// The command at the end of the last note.
fn advised(notes: &str) -> &str {
    notes.trim_end().rsplit(": ").next().unwrap()
}

#[test]
fn the_advice_to_force_keeps_to_the_named_paths() {
    let w = World::new(User::Ordinary);
    w.run("echo line | tee 'a b' c").ok();
    w.sh("echo user | tee 'a b' c").ok();
    let told = w.pari(&["undo", "--", "a b"]).exits(126).says("Did not undo").stderr;
    w.sh(advised(&told)).ok();
    assert_eq!((w.exists("a b"), w.read("c").as_str()), (false, "user\n"));
}

#[test]
fn an_undo_that_can_bring_nothing_back_does_not_succeed() {
    let w = World::new(User::Ordinary);
    let install = "mkdir node_modules; touch node_modules/{.package-lock.json,x}";
    w.sh(install).ok();
    w.run("rm -rf node_modules").ok();
    w.pari(&["undo", "--dry-run"]).exits(126);
    w.pari(&["undo"]).exits(126).says("Did not undo").says("a tool rebuilds it");
    // Such a folder does not fail an undo that brings back all that it covers.
    w.sh(install).ok();
    w.run("rm -rf node_modules README").ok();
    w.pari(&["undo"]).ok().says("Undid").says("a tool rebuilds it");
}

#[test]
fn a_night_with_a_server_running_is_taken_back_whole_once_that_is_asked_for() {
    let w = World::new(User::Ordinary);
    w.write("work", "mine");
    let before = tree(&w);
    w.run_in_session(
        "(until test -e ready; do sleep 0.02; done; rm work ready; sleep 60) >/dev/null 2>&1 &",
    )
    .just_runs();
    w.run_in_session("echo line >> README").just_runs();
    w.write("ready", "");
    eventually("both are deleted", || !w.exists("work") && !w.exists("ready"));
    w.run_in_session("echo line >> README").just_runs();

    let shown = w.pari(&["diff", "--since", "8h", "--json"]).ok().stdout;
    let shown: Value = serde_json::from_str(&shown).unwrap();
    assert_eq!(shown["not_included"].as_array().unwrap().len(), 1);
    let told = w.pari(&["undo", "--since", "8h"]).exits(126).says("Partly undid").stderr;
    assert!(!w.exists("work"));
    w.sh(advised(&told)).ok();
    assert_eq!(tree(&w), before);
    // Taking that undo back with the rest must not delete the file again.
    w.pari(&["undo", "--since", "8h"]).ok();
    assert_eq!(tree(&w), before);
}

#[test]
fn since_says_when_the_store_has_forgotten_a_part_of_that_time() {
    let w = World::new(User::Ordinary);
    w.write("~/.pari/config.toml", "[undo]\nsize = \"1 MiB\"\n");
    w.run("rm README").ok();
    let first = last_id(&w);
    for _ in 0..8 {
        w.run("head -c 200000 /dev/urandom > blob").ok();
    }
    // The monitor tidies its store only in a pause between requests.
    let look = format!("sleep 0.2; pari diff {first}");
    eventually("it is forgotten", || w.sh(&look).stderr.contains("no longer kept"));
    w.pari(&["undo", "--since", &last_id(&w)]).ok();
    w.pari(&["undo", "--since", "1h"]).exits(126).says("no longer kept");
}

#[test]
fn a_clients_write_is_taken_back_with_what_its_formatter_made_of_it() {
    let w = World::new(User::Ordinary);
    let before = tree(&w);
    let event = json!({
        "session_id": "s", "cwd": w.project, "hook_event_name": "PreToolUse",
        "tool_name": "Write", "tool_input": {"file_path": w.path("README"), "content": "x"},
    });
    w.sh(&format!(
        "echo '{event}' | CLAUDE_PROJECT_DIR=$PWD pari hook claude
         echo x > README; sleep 0.4; echo formatted > README"
    ))
    .ok();
    w.pari(&["undo"]).ok();
    assert_eq!(tree(&w), before);
}
