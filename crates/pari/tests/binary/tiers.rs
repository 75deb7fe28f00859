//! Tiers, approval policies and trust.

use crate::world::{SECRET, Server, User, World, as_each_user, eventually};

#[test]
fn each_tier_gives_what_it_says() {
    as_each_user(|w| {
        let server = Server::start();
        let fetch = format!(
            "python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {}))'",
            server.port
        );
        let run = |tier, line: &str| w.pari(&["run", "--profile", tier, line]);
        run("guarded", &fetch).fails();
        run("workspace", &fetch).just_runs();
        run("workspace", "git commit --allow-empty -m x").refused();
        run("workspace", "cat ~/.pgpass").refused().keeps_the_secret();
        run("full", "git commit -q --allow-empty -m x && touch ~/new && cat ~/.pgpass")
            .prints(SECRET)
            .says("the tier is `full`");
    });
}

#[test]
fn a_deny_holds_under_full_even_when_it_is_known_only_at_run_time() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash rm *");
    w.rule("deny bash git push --force");
    let full = |line| w.pari(&["run", "--profile", "full", "--yes", line]);
    for line in ["rm README", "c=rm; $c README", "echo README | xargs rm", "f=--force; git push $f"]
    {
        full(line).refused();
    }
    full("c=echo; s=status; $c a | tee new; git $s -s; exit 3").exits(3).prints("a\n?? new");
    assert!(w.exists("README"));

    w.rule("deny read README");
    full("f=README; cat $f")
        .fails()
        .says("the tier is `workspace`, not `full`")
        .never_says("hello");
}

#[test]
fn under_full_processes_end_with_their_run_or_their_session() {
    as_each_user(|w| {
        let sleeps = || w.processes().iter().filter(|words| words.starts_with("sleep")).count();
        let line = "sleep 60 >&- 2>&- & (setsid sleep 60 >&- 2>&- &)";
        w.pari(&["run", "--profile", "full", line]).ok();
        assert_eq!(w.processes(), [""; 0]);

        let held = format!("{line}; trap '' TERM; sleep 60");
        let mut pari = w
            .command(&["pari", "run", "--profile", "full", &held])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        eventually("the line starts", || sleeps() == 3);
        pari.kill().unwrap();
        pari.wait().unwrap();
        eventually("every process ends", || w.processes().is_empty());

        w.pari(&["run", "--profile", "full", "--session", "s", line]).ok();
        eventually("the session keeps them", || sleeps() == 2);
        w.pari(&["session", "list"]).prints("s  busy");
        w.run_in_session("f=~/.pg; cat ${f}pass").keeps_the_secret().says("a sandbox of its own");
        w.pari(&["session", "stop", "s"]).ok();
        eventually("every process ends", || w.processes().is_empty());
    });
}

#[test]
fn settings_come_from_the_home_and_a_project_can_only_narrow_them() {
    let w = World::new(User::Ordinary);
    let check = |line| w.pari(&["check", line]);
    w.write("~/.pari/config.toml", "\u{feff}[permissions]\r\nprofile = \"workspace\"");
    check("curl https://example.com").exits(0);
    w.write(".pari/config.toml", "[permissions]\nprofile = \"guarded\"\n");
    check("curl https://example.com").exits(10);

    w.write(".pari/config.toml", "[permissions]\nprofile = \"full\"\napproval = \"auto\"\n");
    check("git commit").exits(10).says("config.toml:2");
    w.pari(&["trust", "on"]).says("accepted: + approval = \"auto\"");
    check("git commit").exits(0);
    check("cat ~/.pgpass").exits(11);

    w.rule("ask bash make *");
    w.pari(&["check", "make", "--profile", "full"]).exits(10).says("does nothing under `full`");
    w.write(".pari/config.toml", "[permissions]\nprofil = \"guarded\"\n");
    check("true").exits(125).says("config.toml:2:1");
}

#[test]
fn a_prefix_allows_only_the_parts_that_start_with_it() {
    let w = World::new(User::Ordinary);
    let run = |line| w.pari(&["run", "--allow-shell-command", "git add", line]);
    run("touch f && git add f").just_runs();
    run("git add f && git commit -m x").refused().says("git commit needs");
    w.run("git add f").refused();
}

#[test]
fn trust_is_saved_only_when_the_user_confirms_it() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "allow bash git tag *\n");
    w.pari(&["run", "--trust", "git tag a"]).just_runs();
    w.pari(&["run", "--yes", "git tag b"]).just_runs();
    w.run("git tag c").refused().says("pari trust on");
    w.pari(&["trust", "status"]).says("untrusted (the default)").says("+ allow bash git tag *");

    w.on_terminal("pari run 'git tag c'")
        .shows("accepts: + allow bash git tag *")
        .answer("t")
        .exits(0);
    w.pari(&["trust", "list"]).prints(&format!("trusted     {}", w.project));
    w.pari(&["run", "--no-trust", "git tag d"]).refused();
    w.sh("git worktree add -q ../other; cp -r .pari ../other; cd ../other; pari run 'git tag d'")
        .ok();

    w.pari(&["trust", "off"]).says("distrusted");
    w.run("git tag e").refused().never_says("pari trust on");
    w.pari(&["trust", "forget"]).says("untrusted");
    w.pari(&["trust", "list"]).prints("");
}

#[test]
fn no_trust_wins_and_rules_that_wait_are_named() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "allow bash git tag\n");
    w.pari(&["check", "git tag a"]).exits(10).says("pari trust on");
    w.pari(&["--trust", "check", "git tag a"]).ok();
    w.pari(&["--trust", "check", "--no-trust", "git tag a"]).exits(10);
    w.pari(&["--no-trust", "check", "--trust", "git tag a"]).exits(10);
}

#[test]
fn the_users_settings_are_protected_where_they_are_links_into_the_project() {
    as_each_user(|w| {
        w.sh(
            "mkdir -p ~/.pari dot/claude; touch dot/{permissions,config.toml,claude/settings.json}
              ln -s $PWD/dot/{permissions,config.toml} ~/.pari; ln -s $PWD/dot/claude ~/.claude
              echo 'echo x > $1' > change.sh",
        )
        .ok();
        w.run("sh change.sh dot/claude/notes.md").just_runs();
        for file in ["dot/permissions", "dot/config.toml", "dot/claude/settings.json"] {
            w.approved(&format!("echo x > {file}")).refused();
            w.sh(&format!("echo x | pari file write --yes {file}")).refused();
            w.run(&format!("sh change.sh {file}")).fails().says("holds settings");
            w.approved(&format!("pari need git-write -- sh change.sh {file}")).fails();
            w.run("mv dot moved").fails();
            assert_eq!(w.read(file), "");
        }
    });
}
