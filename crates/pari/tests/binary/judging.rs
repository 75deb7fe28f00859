//! `pari check` and `pari rules`, and what bad input does.

use serde_json::{Value, json};

use crate::world::{User, World};

#[test]
fn check_exits_by_its_verdict_and_shows_each_part() {
    let w = World::new(User::Ordinary);
    w.pari(&["check", "touch ran; git status | head"]).exits(0);
    w.pari(&["check", "echo 'open"]).exits(125);
    assert!(!w.exists("ran") && !w.exists("~/.pari"));

    w.rule("deny bash git push --force");
    w.pari(&["check", "/usr/bin/git -C . push origin main -f"]).exits(11);
    let shown =
        w.pari(&["check", "pip install requests; curl https://example.com | jq ."]).exits(10);
    insta::assert_snapshot!(shown.stdout);
}

#[test]
fn check_answers_in_json() {
    let w = World::new(User::Ordinary);
    let answer: Value =
        serde_json::from_str(&w.pari(&["check", "--json", "git push"]).exits(10).stdout).unwrap();
    assert_eq!(
        (&answer["verdict"], &answer["message"]),
        (&json!("ask"), &json!("git push needs network and a git write"))
    );
    let part = ["argv", "verdict", "needs", "rule"].map(|key| answer["parts"][0][key].clone());
    assert_eq!(
        part,
        [json!(["git", "push"]), json!("ask"), json!(["network", "git-write"]), json!("built-in")]
    );
    w.pari(&["check", "--json", "if"]).exits(125).says(r#"{"verdict":"error""#);
}

#[test]
fn a_batch_answers_each_line_and_goes_on_after_a_bad_one() {
    let w = World::new(User::Ordinary);
    w.write("batch", "\u{feff}{\"command\":\"ls\"}\r\nnot json\n\n{\"command\":\"(\"}\n{\"command\":\"git push\",\"id\":1}");
    let answers = w.sh("pari check --batch < batch").ok().stdout;
    let verdict = |line| serde_json::from_str::<Value>(line).unwrap()["verdict"].clone();
    assert_eq!(
        answers.lines().map(verdict).collect::<Vec<_>>(),
        ["allow", "error", "error", "ask"]
    );
    w.sh(r#"yes '{"command":"ls"}' | pari check --batch | head -1"#).never_says("pari: ");
}

#[test]
fn rules_are_added_listed_and_removed() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "# ours\nallow bash git tag");
    w.rule("ALLOW  bash git   push");
    w.rule("allow bash git push");
    w.pari(&["rules", "add", "--user", "deny bash rm *"]).ok();
    assert_eq!(w.read(".pari/permissions"), "# ours\nallow bash git tag\nallow bash git push\n");
    insta::assert_snapshot!(w.pari(&["rules", "list"]).ok().stdout.replace(w.root.as_str(), ""));

    w.pari(&["rules", "remove", "deny bash rm *"]).exits(125).says("pari rules list");
    w.pari(&["rules", "remove", "--user", "deny bash rm *"]).ok();
    w.pari(&["rules", "remove", "allow bash git push"]).ok();
    w.pari(&["check", "rm x; git push"]).exits(10);
    w.pari(&["rules", "add", "allow git push"]).exits(125).says("allow bash git push");
}

#[test]
fn adding_a_rule_names_its_flaw() {
    let w = World::new(User::Ordinary);
    let added = w.pari(&["rules", "add", "deny bash git push:*"]).ok();
    assert!(added.stderr.contains("never applies"), "{}", added.stderr);
    assert_eq!(w.pari(&["rules", "add", "deny bash git push"]).ok().stderr, "");
}

#[test]
fn rules_saved_at_once_are_all_kept() {
    let w = World::new(User::Ordinary);
    w.sh("for n in {1..64}; do pari rules add \"allow bash tool$n\" >/dev/null & done; wait").ok();
    w.sh("pari rules list | grep -vc 'not in force'; ls -A .pari").prints("64\npermissions");
}

#[test]
fn a_bad_rule_file_or_line_runs_nothing_and_says_where() {
    let w = World::new(User::Ordinary);
    let line = w.run("touch ran\nif true; then echo").exits(125).stderr;
    w.write(".pari/permissions", "deny bash rm *\n\nallow git push\n");
    let rule = w.run("touch ran").exits(125).stderr.replace(w.root.as_str(), "");
    assert!(!w.exists("ran"));
    insta::assert_snapshot!(line + "\n" + &rule);
}

#[test]
fn a_mistaken_call_is_paris_own_failure() {
    let w = World::new(User::Ordinary);
    for words in [
        &["run"][..],
        &["run", "--file", "missing"],
        &["run", "--session", "a/b", "true"],
        &["run", "--project", "missing", "true"],
    ] {
        assert!(!w.pari(words).exits(125).stderr.is_empty());
    }
    w.pari(&["run", "git", "status"]).exits(125).says("put it in quotes");
    w.pari(&["run", "--", "echo", "--yes", "--project"]).prints("--yes --project");
}

#[test]
fn the_narrowing_rules_of_a_project_around_count() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash rm *");
    w.sh("git init -q inner; cd inner; pari run 'rm x'").refused();
}

#[test]
fn a_deny_reaches_the_program_that_a_multi_call_binary_plays() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash rm *");
    for line in [
        "busybox rm x",
        "toybox sh -c 'rm x'",
        "coreutils --coreutils-prog=rm x",
        "a=rm; busybox $a x",
    ] {
        w.run(line).refused();
    }
    w.pari(&["check", "busybox ls rm"]).ok();
}

#[test]
fn a_deny_saved_in_one_work_tree_holds_in_the_others_under_its_own_name() {
    let w = World::new(User::Ordinary);
    w.sh("git worktree add -q ../linked");
    w.rule("deny bash rm *");
    let in_linked = |call: &str| w.sh(&format!("cd ../linked; pari {call}"));
    for decision in ["status", "on", "off"] {
        in_linked(&format!("trust {decision}")).ok().never_says("accepted");
        in_linked("rules list")
            .prints(&format!("deny bash rm *  # {}:1", w.path(".pari/permissions")));
        in_linked("--no-trust run 'rm README'").refused();
    }
    w.write(".pari/permissions", "");
    in_linked("trust status").says("not accepted: - deny bash rm *");
    in_linked("run 'rm README'").refused();
}
