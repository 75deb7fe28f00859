//! Looking inside: `pari check --plan`, and the debug log.

use crate::world::{SECRET, User, World, as_each_user};

/// The lines that a plan has for the sandbox under this heading, with single blanks.
fn sandbox(plan: &str, heading: &str) -> Vec<String> {
    let lines = plan.lines().skip_while(|line| *line != heading).skip(1);
    let own = lines.take_while(|line| line.starts_with("  "));
    own.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_plan_shows_what_each_sandbox_would_have_and_runs_nothing() {
    as_each_user(|w| {
        w.rule("allow bash curl * -> net example.com");
        let line = "touch made; git commit -m x; curl https://example.com";
        let plan = w.pari(&["check", "--plan", line]).exits(10).stdout;
        let project = format!("write {}", w.project);
        let read_only_git = format!("read {}/.git", w.project);
        let host = "reach example.com".to_owned();

        let base = sandbox(&plan, "base sandbox");
        assert!(base.contains(&project) && base.contains(&read_only_git), "{plan}");
        assert!(!base.contains(&host), "{plan}");
        let commit = sandbox(&plan, "sandbox of git commit -m x");
        assert!(commit.contains(&project) && !commit.contains(&read_only_git), "{plan}");
        let curl = sandbox(&plan, "sandbox of curl https://example.com");
        assert!(curl.contains(&host) && curl.contains(&read_only_git), "{plan}");
        assert!(!w.exists("made"));
    });
}

#[test]
fn a_plan_makes_nothing_outside_and_says_when_there_is_no_sandbox() {
    let w = World::new(User::Ordinary);
    w.pari(&["check", "--plan", "git worktree add ../other"]).exits(10).says("sandbox of git");
    assert!(!w.exists("../other"));
    w.pari(&["check", "--plan", "--profile", "full", "ls"]).ok().says("no sandbox");
    w.rule("deny bash rm *");
    w.pari(&["check", "--plan", "rm a"]).exits(11).never_says("sandbox");
}

#[test]
fn the_debug_log_traces_decisions_mounts_and_connections_without_secrets() {
    let mut w = World::new(User::Ordinary);
    let line = format!("API_TOKEN={SECRET} sh -c true; python3 fetch.py --token={SECRET}");
    w.write(
        "fetch.py",
        "import urllib.request as r\ntry: r.urlopen('http://a.invalid')\nexcept: 0",
    );
    w.run(&line).ok().never_says("[pari_");

    w.set("PARI_LOG", "debug");
    let traced = w.run(&line).ok().prints("").keeps_the_secret();
    traced
        .says("allow: python3 fetch.py")
        .says(w.project.join(".git").as_str())
        .says("[pari_proxy::failure] pari blocked a.invalid:80");

    w.set("PARI_LOG", "loud");
    w.run("true").ok().says("set it to `debug`");
}
