//! `pari log` and `pari rules lint`.

use serde_json::{Value, json};

use crate::world::{SECRET, Server, User, World};

#[test]
fn the_log_shows_each_decision_with_its_secrets_masked() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash rm *");
    w.run(&format!("API_TOKEN={SECRET} sh -c 'exit 3'\necho \x1b[2J")).ok();
    w.run("rm README").refused();
    w.run("git tag v1").refused();
    w.on_terminal("pari run 'git tag v1'").answer("o").exits(0);
    w.sh("mkdir ~/other; cd ~/other; pari run false").fails();

    let table = w.pari(&["log"]).keeps_the_secret().stdout;
    let rows: Vec<_> = table.lines().skip(1).map(|row| row.split_once("Z  ").unwrap().1).collect();
    insta::assert_snapshot!(rows.join("\n"));
    w.sh("pari log --all -n 1").says("other: false").never_says("git");
    w.sh("cd ~; pari log -n 1").says("other: false");
    w.pari(&["log", "--verdict", "ask,deny", "--grep", "rm"]).says("rm README").never_says("git");

    let entry: Value = serde_json::from_str(&w.pari(&["log", "--json", "-n", "1"]).stdout).unwrap();
    let fields = ["command", "verdict", "answer", "grants", "exit"].map(|key| entry[key].clone());
    assert_eq!(
        fields,
        [json!("git tag v1"), json!("ask"), json!("once"), json!(["git-write"]), json!(0)]
    );
}

#[test]
fn the_summary_names_the_rules_that_would_end_the_asking() {
    let (w, server) = (World::new(User::Ordinary), Server::start());
    for line in ["git tag a", "git tag b", "git add .", "c=stash; git $c"] {
        w.run(line).refused();
    }
    let host = format!("localhost:{}", server.port);
    w.rule(&format!("allow bash sh install -> package-network, net {host}"));
    w.write("install", &format!("no_proxy= curl -s http://{host}"));
    w.run("sh install").prints("served");
    insta::assert_snapshot!(
        w.pari(&["log", "--summary"]).ok().stdout.replace(&host, "localhost:PORT")
    );
    w.rule("allow bash git tag");
    w.pari(&["log", "--summary"]).says("git add").never_says("git tag");
}

#[test]
fn the_summary_shows_what_a_night_without_questions_was_refused() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash rm *");
    w.write("fetch", "curl -s http://example.test");
    let run = |line| w.pari(&["run", "--approval", "never", line]);
    for line in ["git tag a", "git tag b", "rm README", "git stash; rm -r src", "mkdir .claude"] {
        run(line).refused();
    }
    run("sh fetch").says("example.test");
    run("cat README").just_runs();
    w.pari(&["log", "--summary"])
        .says("2  allow bash git tag\n")
        .says("1  allow net example.test")
        .says("offer:\n      1  git stash; rm -r src\n      1  mkdir .claude\n      1  rm README\nHosts")
        .never_says("allow bash git stash");
}

#[test]
fn lint_names_each_flawed_rule_and_fails() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git commit");
    w.pari(&["rules", "lint"]).ok().prints("no flaws found");
    w.write(
        ".pari/permissions",
        "deny bash git commit\nallow bash git commit\nallow bash python3 *\n",
    );
    w.pari(&["rules", "lint"])
        .exits(1)
        .says("permissions:2: `allow bash git commit` never applies")
        .says("permissions:3");
}
