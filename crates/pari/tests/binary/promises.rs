//! The threat model cites only tests that exist. Here are those that belong to no other topic.

use std::process::Command;

use crate::world::{Finish, User, World};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn each_test_that_the_threat_model_names_exists() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/security.md")).unwrap();
    let mut grep = Command::new("grep");
    grep.args(["-rhA2", "--include=*.rs", "#.test", "crates"]).current_dir(ROOT);
    let tests = grep.outcome().ok().stdout;

    let is_name = |code: &&str| {
        code.contains('_') && code.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    };
    let names: Vec<_> = page.split('`').skip(1).step_by(2).filter(is_name).collect();
    assert!(names.len() > 50, "{names:?}");
    let missing: Vec<_> = names.iter().filter(|it| !tests.contains(&format!("fn {it}("))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn words_after_the_dashes_are_never_paris_own_options() {
    let w = World::new(User::Ordinary);
    w.pari(&["run", "--", "git", "commit", "--allow-empty", "-m", "--yes"]).refused();
    w.pari(&["run", "--", "echo", "--profile", "full"]).just_runs().prints("--profile full");
}

#[test]
fn an_empty_list_of_grants_is_an_error() {
    let w = World::new(User::Ordinary);
    for rule in ["allow bash make ->", "allow bash make -> net", "allow net", "allow bash"] {
        w.pari(&["rules", "add", rule]).exits(125);
    }
    assert!(!w.exists(".pari"));
}

#[test]
fn a_projects_dotenv_does_not_move_paris_state() {
    let w = World::new(User::Ordinary);
    let moving = format!("PARI_HOME={}", w.path("planted"));
    w.write("planted/permissions", "allow bash git tag");
    w.write(".env", &moving);
    w.pari(&["check", "git tag v1"]).exits(10);
    w.sh(&format!("mv planted ..; PARI_HOME={}/planted pari check 'git tag v1'", w.root)).ok();
}
