//! Named sessions: one sandbox for many calls, and nothing else shared.

use std::process::Stdio;

use crate::world::{Outcome, SECRET, Server, User, World, as_each_user, eventually, free_port};

/// Leaves a server in the session, and returns the line that fetches from it.
fn serve(w: &World) -> String {
    let port = free_port();
    w.run_in_session(&format!("python3 -m http.server -b 127.0.0.1 {port} >/dev/null 2>&1 &"))
        .just_runs();
    let fetch = format!("curl -sf localhost:{port}/README");
    eventually("the server answers", || w.run_in_session(&fetch).code == 0);
    fetch
}

#[test]
fn a_server_keeps_running_and_later_commands_reach_and_stop_it() {
    as_each_user(|w| {
        let fetch = serve(w);
        w.run_in_session(&fetch).just_runs().prints("hello");
        w.sh(&format!("PARI_SESSION=s pari run '{fetch}'")).prints("hello");
        w.pari(&["session", "list"]).prints("s  busy");
        for elsewhere in
            [w.sh(&fetch), w.run(&fetch), w.pari(&["run", "--session", "other", &fetch])]
        {
            elsewhere.fails();
        }
        w.rule("allow bash curl *");
        w.run_in_session(&fetch).prints("hello");

        w.run_in_session("pkill python3").ok();
        eventually("both are idle", || {
            w.pari(&["session", "list"]).stdout == "other  idle\ns  idle\n"
        });
        w.run_in_session(&fetch).fails();
    });
}

#[test]
fn a_server_started_from_a_terminal_outlives_it() {
    let w = World::new(User::Ordinary);
    w.on_terminal(
        "pari run --session s '(until [ -e go ]; do sleep 0.01; done; echo x; touch alive) &'",
    )
    .exits(0);
    w.write("go", "");
    eventually("the process goes on", || w.exists("alive"));
}

#[test]
fn a_granted_part_in_the_background_keeps_running_until_it_is_stopped() {
    as_each_user(|w| {
        let server = Server::start();
        w.write(
            "poll",
            &format!("while :; do [ -e go ] && curl -s {}; sleep 0.05; done", server.url),
        );
        w.rule("allow bash sh poll");
        w.run_in_session("sh poll >/dev/null 2>&1 &").just_runs();
        w.write("go", "");
        eventually("it has the network", || !server.requests().is_empty());
        w.run_in_session("pkill -f 'sh pol[l]'").ok();
        eventually("only the session is left", || {
            w.processes().iter().all(|words| words.contains("--inside-first"))
        });
    });
}

#[test]
fn stopping_a_session_ends_all_its_processes() {
    as_each_user(|w| {
        serve(w);
        w.rule("allow bash sleep 60");
        w.run_in_session("sleep 60 >/dev/null 2>&1 &").ok();
        w.pari(&["session", "stop", "s"]).ok().says("was stopped");
        eventually("every process ends", || w.processes().is_empty());
        w.pari(&["session", "list"]).prints("");
        w.pari(&["session", "stop", "s"]).ok().says("not running");
    });
}

#[test]
fn calls_share_no_flags_variables_or_approvals() {
    as_each_user(|w| {
        w.write(
            "borrow",
            "cat /proc/*/environ; ls -l /proc/*/fd/; /run/pari/pari --gate 0 git tag borrowed",
        );
        let first = "(until [ -e go ]; do sleep 0.01; done; git tag borrowed) >/dev/null 2>&1 &";
        w.sh(&format!("PRIVATE=mine-x pari run --yes --session s '{first}'")).just_runs();
        w.run_in_session("git tag second").refused();
        w.run_in_session("env").never_says("mine-x");
        let borrowed = w.run_in_session("sh borrow").says("cannot start");
        if w.has_landlock() {
            borrowed.never_says("mine-x");
        }
        w.sh("git tag").prints("");

        w.write("go", "");
        eventually("the first call's approval still serves its own line", || {
            w.sh("git tag").stdout == "borrowed\n"
        });
    });
}

#[test]
fn a_wider_call_neither_widens_nor_disturbs_a_busy_session() {
    let w = World::new(User::Ordinary);
    let (fetch, server) = (serve(&w), Server::start());
    w.write("get", &format!("curl -sf {}", server.url));
    w.pari(&["run", "--session", "s", "--profile", "workspace", "sh get"])
        .prints("served")
        .says("a sandbox of its own");
    w.run_in_session("sh get").fails();
    w.run_in_session(&fetch).just_runs();
}

#[test]
fn many_calls_can_start_one_session_at_once() {
    as_each_user(|w| {
        w.sh("for n in {1..32}; do pari run --session s \"echo $n; readlink /proc/self/ns/mnt\" > out$n & done; wait").ok();
        w.sh("for n in {1..32}; do [ $(head -1 out$n) = $n ]; done; tail -qn1 out* | sort -u | wc -l").prints("1");
    });
}

#[test]
fn a_dead_session_or_another_versions_is_replaced_unnoticed() {
    as_each_user(|w| {
        // An idle session would also be replaced for a socket that another test has made.
        let line = "ls /dev/shm; touch /dev/shm/mark; sleep 600 >/dev/null 2>&1 &";
        let mark = || w.run_in_session(line).just_runs().stdout;
        assert_eq!((mark(), mark()), (String::new(), "mark\n".into()));

        w.sh(&format!("kill -KILL {}", w.session_init())).ok();
        eventually("the session dies", || w.processes().is_empty());
        assert_eq!(mark(), "");

        w.sh("cp ../bin/pari ../bin/newer; mv -f ../bin/newer ../bin/pari").ok();
        assert_eq!((mark(), mark()), (String::new(), "mark\n".into()));
    });
}

#[test]
fn changed_rules_and_new_credentials_count_from_the_next_command() {
    as_each_user(|w| {
        w.write("probe", "cat ~/.netrc ~/.pgpass ~/.kube/config .env data");
        let fetch = serve(w);
        w.sh(&format!(
            "mkdir ~/.kube; echo {SECRET} | tee ~/.netrc ~/.kube/config > ~/new; mv ~/new ~/.pgpass"
        ))
        .ok();
        w.run_in_session("sh probe").keeps_the_secret();
        w.rule("deny bash ls");
        w.run_in_session("ls").refused();
        w.run_in_session(&fetch).just_runs();

        w.write(".env", SECRET);
        w.run_in_session("sh probe").keeps_the_secret();
        w.write("data", SECRET);
        w.run_in_session("sh probe").says(SECRET);
        w.rule("deny read data");
        w.run_in_session("sh probe").keeps_the_secret();
        w.pari(&["rules", "remove", "deny read data"]).ok();
        w.run_in_session("cat data").says(SECRET);
        w.run_in_session(&fetch).just_runs();
    });
}

#[test]
fn a_withdrawn_write_rule_and_a_replaced_git_folder_count_too() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir ~/out").ok();
    w.rule("allow write ~/out");
    w.run_in_session("touch ~/out/one").just_runs();
    w.pari(&["rules", "remove", "allow write ~/out"]).ok();
    w.write("script", "touch ~/out/two");
    w.run_in_session("sh script");
    assert!(w.exists("~/out/one") && !w.exists("~/out/two"));

    w.sh("rm -rf .git; git init -q").ok();
    w.write("plant", "touch .git/planted");
    w.run_in_session("sh plant").fails();
}

#[test]
fn killing_a_call_ends_its_line_and_leaves_the_session() {
    let w = World::new(User::Ordinary);
    let fetch = serve(&w);
    let mut pari = w.command(&["pari", "run", "--session", "s", "sleep 60; true"]).spawn().unwrap();
    let sleeps = || w.processes().iter().any(|words| words.starts_with("sleep"));
    eventually("the line starts", sleeps);
    pari.kill().unwrap();
    pari.wait().unwrap();
    eventually("the line ends", || !sleeps());
    w.run_in_session(&fetch).just_runs();
}

#[test]
fn what_the_host_adds_or_renames_in_the_home_counts_from_the_next_command() {
    as_each_user(|w| {
        w.write("~/harmless", SECRET);
        w.write("script", "cat ~/.netrc ~/new");
        w.rule("allow read ~");
        w.run_in_session("sleep 1000 >/dev/null 2>&1 & cat ~/harmless").says(SECRET);
        w.sh("mv ~/harmless ~/.netrc; echo added > ~/new").ok();
        w.run_in_session("bash script").keeps_the_secret().prints("added");
    });
}

#[test]
fn a_rule_file_that_is_written_beside_a_busy_session_is_protected_from_the_next_command() {
    as_each_user(|w| {
        w.write("erase", ": > .pari/permissions");
        let fetch = serve(w);
        w.write(".pari/permissions", "deny bash rm *\n");
        w.run_in_session("sh erase").fails();
        w.run_in_session(&fetch).ok();
        w.run_in_session("rm README").refused();
        w.sh("sh erase").ok();
        w.run_in_session("rm README").ok();
    });
}

#[test]
fn the_first_saved_rule_ends_no_server_and_is_not_lost() {
    as_each_user(|w| {
        let (fetch, rule) = (serve(w), "deny bash ls");
        w.pari(&["rules", "add", rule]).ok();
        for erase in ["git clean -fdx", "rm -r .pari", "mv .pari x", ": > .pari/p*"] {
            w.write("erase", erase);
            w.run_in_session("bash erase").fails().says("which holds settings");
            assert_eq!(w.read(".pari/permissions").trim(), rule);
        }
        w.write("erase.py", "import os; os.truncate('.pari/permissions', 0)");
        w.run_in_session("python3 erase.py").fails();
        w.run_in_session("ls").refused();
        w.run_in_session(&fetch).just_runs();
    });
}

#[test]
fn the_host_saves_a_hidden_file_and_the_servers_go_on_without_seeing_it() {
    as_each_user(|w| {
        w.write("app/.env", &format!("KEY={SECRET}"));
        let fetch = serve(w);
        let leak = fetch.replace("README", "app/.env");
        for save in [
            "sed -i '$a MORE=1' app/.env",
            "cp app/.env kept; rm app/.env; sleep 0.1; mv kept app/.env",
            "mv app/.env app/old; cp app/old app/.env; rm app/old",
        ] {
            // This line has begun before the host saves, so no new call puts the mask back for it.
            let wait = "touch up; until rm go 2>/dev/null; do sleep 0.01; done";
            let mut call =
                w.command(&["pari", "run", "--session", "s", &format!("{wait}; {leak}")]);
            let call = call.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            eventually("the line starts", || std::fs::remove_file(w.path("up")).is_ok());
            w.sh(save).ok();
            w.write("go", "");
            Outcome::new(save.into(), call.wait_with_output().unwrap()).ok().keeps_the_secret();
            w.run_in_session(&fetch).just_runs();
        }
        w.sh("cat app/.env").says(SECRET);
    });
}

#[test]
fn what_a_granted_part_leaves_running_lasts_as_long_as_the_session() {
    as_each_user(|w| {
        let port = free_port();
        w.write("start", &format!("python3 -m http.server -b 127.0.0.1 {port} >/dev/null 2>&1 &"));
        w.rule(&format!("allow bash sh start -> publish {port}"));
        let fetch = format!("curl -sf localhost:{port}/README");

        w.run(&format!("sh start; until {fetch}; do sleep 0.05; done"))
            .prints("hello")
            .says("`--session NAME` keeps");
        assert_eq!(w.processes(), [""; 0]);

        for stop in ["pari run --session s \"pkill -f 'sh star[t]'\"", "pari session stop s"] {
            w.run_in_session("sh start | cat").ok().says("`kill PID` would miss it");
            eventually("the host reaches it", || w.sh(&fetch).code == 0);
            w.run_in_session(&fetch).prints("hello");
            w.pari(&["session", "list"]).prints("s  busy");
            w.sh(stop).ok();
            eventually("the port closes", || w.sh(&fetch).code == 7);
        }
        eventually("every process ends", || w.processes().is_empty());
    });
}

#[test]
fn a_session_is_idle_again_when_what_a_granted_part_left_has_ended() {
    let w = World::new(User::Ordinary);
    w.write(
        "start",
        "(until [ -e go ]; do sleep 0.01; done; touch alive) >/dev/null 2>&1 & exit 3",
    );
    w.rule("allow bash sh start");
    w.run_in_session("sh start").exits(3);
    w.write("go", "");
    eventually("it is idle", || w.pari(&["session", "list"]).stdout == "s  idle\n");
    assert!(w.exists("alive"));
}

#[test]
fn what_a_git_write_leaves_running_is_ended_with_a_note_unless_it_is_a_helper() {
    as_each_user(|w| {
        w.rule("allow bash git commit");
        w.sh("cp $(command -v sleep) gpg-agent; cp gpg-agent watcher").ok();
        let commit = |program: &str| {
            let wait = format!("until [ $(cat /proc/$!/comm) = {program} ]; do :; done");
            w.write(
                ".git/hooks/post-commit",
                &format!("#!/bin/sh\n./{program} 600 >/dev/null 2>&1 &\n{wait}"),
            );
            w.sh("chmod +x .git/hooks/post-commit").ok();
            w.run_in_session("git commit -q --allow-empty -m x")
        };
        commit("watcher").ok().says("ended \"watcher\"");
        commit("gpg-agent").just_runs();
        assert!(!w.processes().concat().contains(" 600"));
    });
}

#[test]
fn a_session_whose_mounts_move_as_it_starts_is_started_again() {
    as_each_user(|w| {
        let real = w.sh("command -v bwrap").stdout;
        let swap = format!("cd {}; [ -e old ] || {{ mv .git old; cp -r old .git; }}", w.project);
        let shim = format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{swap}\nexec {} \"$@\"", real.trim());
        w.write("~/shim/bwrap", &shim);
        w.sh("chmod +x ~/shim/bwrap; PATH=~/shim:$PATH pari run --session s 'ls -d old'")
            .prints("old");
    });
}
