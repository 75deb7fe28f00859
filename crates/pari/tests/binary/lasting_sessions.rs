//! A session's servers outlast ordinary work, can be found and stopped, and end well.

use crate::world::{Outcome, SECRET, User, World, as_each_user, eventually, free_port, is_root};

/// A server that writes `stopped` when it gets `SIGTERM`, after a moment of cleaning up.
const TIDY_SERVER: &str = "import http.server, pathlib, signal, sys, time
def stop(*_: object) -> None:
    time.sleep(0.3); pathlib.Path('stopped').touch(); sys.exit()
signal.signal(signal.SIGTERM, stop)
http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), http.server.SimpleHTTPRequestHandler).serve_forever()";

/// Starts that server with `line`, in which `PORT` is its port, and returns the port.
fn serve_tidily(w: &World, line: &str) -> u16 {
    let port = free_port();
    w.write("server.py", TIDY_SERVER);
    w.run_in_session(&line.replace("PORT", &port.to_string())).ok();
    eventually("the server answers", || answers(w, port));
    port
}

/// Leaves a server in the session, and returns the line that fetches from it.
fn serve(w: &World) -> String {
    let port = serve_tidily(w, "python3 server.py PORT >/dev/null 2>&1 &");
    format!("curl -sf localhost:{port}/README")
}

fn answers(w: &World, port: u16) -> bool {
    w.run_in_session(&format!("curl -sf localhost:{port}/README")).stdout == "hello\n"
}

#[test]
fn new_work_trees_and_repositories_are_protected_and_end_no_server() {
    as_each_user(|w| {
        let fetch = serve(w);
        w.write("plant", "touch \"$1\"");
        w.write("init", "git init -q deep/inner");
        w.rule("allow bash git worktree add");
        w.run_in_session("git worktree add -q .worktrees/x").ok();
        w.run_in_session("sh init").ok();
        for path in [".worktrees/x/.git", "deep/inner/.git/hooks/pre-commit"] {
            w.run_in_session(&format!("sh plant {path}")).fails().never_says("restarted");
            w.sh(&format!("sh plant {path}")).ok();
        }
        w.run_in_session("mv deep other").fails();
        w.run_in_session("touch deep/inner/a .worktrees/x/a").just_runs();

        // The folders on the way can be moved again once there is nothing to protect in them.
        w.sh("rm -rf deep/inner/.git").ok();
        w.run_in_session("mv deep other").just_runs();
        w.run_in_session(&fetch).just_runs();
    });
}

#[test]
fn a_commit_in_progress_outlasts_a_new_work_tree_a_new_repository_and_a_saved_env() {
    as_each_user(|w| {
        w.write(".env", &format!("KEY={SECRET}"));
        w.write(".git/hooks/pre-commit", "touch up; until test -e go; do sleep 0.01; done");
        w.write("init", "git init -q inner");
        w.sh("chmod +x .git/hooks/pre-commit; echo more >> README").ok();
        w.rule("allow bash git commit");
        w.rule("allow bash git worktree add");
        let line = ["pari", "run", "--session", "s", "git commit -qam more"];
        let mut commit = w.command(&line).spawn().unwrap();
        eventually("the hook runs", || w.exists("up"));
        w.run_in_session("git worktree add -q .worktrees/x").ok().never_says("restarted");
        w.run_in_session("sh init").ok();
        w.sh("sed -i '$a MORE=1' .env").ok();
        w.run_in_session("cat .env").just_runs().says("MORE").keeps_the_secret();
        // This is the lock that a killed commit would leave.
        assert!(w.exists(".git/index.lock"));
        w.write("go", "");
        assert!(commit.wait().unwrap().success() && !w.exists(".git/index.lock"));
        w.sh("git log -1 --format=%s").prints("more");
    });
}

#[test]
fn a_new_mask_also_holds_for_a_server_that_works_in_its_folder() {
    as_each_user(|w| {
        let port = free_port();
        let serve = format!("cd app; python3 -m http.server -b 127.0.0.1 {port} >/dev/null 2>&1 &");
        w.write("app/data", SECRET);
        w.run_in_session(&serve).just_runs();
        let fetch = format!("curl -s localhost:{port}/data");
        eventually("the server shows the file", || w.run_in_session(&fetch).stdout == SECRET);
        w.rule("deny read app/data");
        w.run_in_session(&fetch).just_runs().keeps_the_secret();
        w.pari(&["rules", "remove", "deny read app/data"]).ok();
        w.run_in_session("cat app/data").prints(SECRET);
    });
}

#[test]
fn a_read_only_rule_and_a_further_folder_come_and_go_beside_a_server() {
    as_each_user(|w| {
        let fetch = serve(w);
        w.write("put", "echo x > \"$1\"");
        w.write(".env", &format!("KEY={SECRET}"));
        w.sh("mkdir ~/out").ok();
        for (rule, path, is_allowed) in
            [("read-only", "a", false), ("allow write ~/out", "~/out/a", true)]
        {
            let is_written = || {
                w.run_in_session(&format!("sh put {path}")).never_says("restarted");
                std::fs::remove_file(w.path(path)).is_ok()
            };
            w.rule(rule);
            assert_eq!(is_written(), is_allowed, "{rule}");
            w.pari(&["rules", "remove", rule]).ok();
            assert_eq!(is_written(), !is_allowed, "without {rule}");
        }
        w.run_in_session("sh put .git/planted").fails();
        w.run_in_session(&fetch).just_runs();
    });
}

#[test]
fn a_withdrawn_folder_keeps_its_masks_for_a_server_that_works_in_it() {
    as_each_user(|w| {
        let port = free_port();
        w.write("server.py", TIDY_SERVER);
        w.write("~/sdk/README", "hello\n");
        w.write("~/sdk/.env", &format!("KEY={SECRET}"));
        w.write("probe", "cat ~/sdk/README");
        w.rule("allow write ~/sdk");
        w.run_in_session(&format!(
            "cd ~/sdk; python3 {}/server.py {port} >/dev/null 2>&1 &",
            w.project
        ));
        eventually("the server answers", || answers(w, port));
        w.pari(&["rules", "remove", "allow write ~/sdk"]).ok();
        // Each of these changes the mounts again.
        for name in ["a", "b"] {
            w.write(&format!("{name}/.env"), &format!("KEY={SECRET}"));
            w.run_in_session("sh probe").fails().never_says("restarted");
            w.run_in_session(&format!("curl -sS localhost:{port}/.env")).ok().keeps_the_secret();
        }
    });
}

#[test]
fn one_calls_further_folder_is_not_mounted_under_anothers_server() {
    let w = World::new(User::Ordinary);
    w.write("~/sdk/data", SECRET);
    w.sh("ln -s ~/sdk sdk").ok();
    let fetch = serve(&w);
    w.sh("pari run --session s --add-dir ~/sdk 'cat ~/sdk/data; sleep 600 >/dev/null 2>&1 &'")
        .prints(SECRET)
        .says("a sandbox of its own");
    w.run_in_session(&fetch.replace("README", "sdk/data")).fails().keeps_the_secret();
    w.run_in_session(&fetch).just_runs();
}

#[test]
fn lsof_and_fuser_find_a_server_that_an_earlier_command_started() {
    as_each_user(|w| {
        for stop in ["kill $(lsof -ti :PORT)", "fuser -k -TERM PORT/tcp"] {
            let port = serve_tidily(w, "PRIVATE=mine-x python3 server.py PORT >/dev/null 2>&1 &");
            w.run_in_session("ss -ltnp").says("python3");
            if w.has_landlock() {
                w.write(
                    "peek",
                    "for it in /proc/[0-9]*; do ss -F $it/environ; cat $it/environ; done",
                );
                w.run_in_session("sh peek").never_says("mine-x");
            }
            w.run_in_session(&stop.replace("PORT", &port.to_string())).ok();
            eventually("it stops", || std::fs::remove_file(w.path("stopped")).is_ok());
        }
    });
}

#[test]
fn a_granted_parts_server_is_reached_found_and_stopped_like_any_other() {
    as_each_user(|w| {
        w.write(".env", "A=1");
        w.write("start", "python3 server.py $1 >/dev/null 2>&1 &");
        w.rule("allow bash python3 server.py * -> read .env");
        // Without a list of grants it has the host's network.
        w.rule("allow bash python3 -u server.py *");
        w.rule("allow bash sh start * -> read .env");
        for line in [
            "python3 server.py PORT >/dev/null 2>&1 &",
            "python3 -u server.py PORT >/dev/null 2>&1 &",
            "sh start PORT",
        ] {
            let port = serve_tidily(w, line);
            w.run(&format!("curl -sf localhost:{port}/README")).fails();
            w.run_in_session(&format!("kill $(lsof -ti :{port})")).just_runs();
            eventually("it stops", || std::fs::remove_file(w.path("stopped")).is_ok());
            eventually("the port is free", || !answers(w, port));
        }
    });
}

#[test]
fn stopping_a_session_lets_its_servers_clean_up() {
    as_each_user(|w| {
        w.rule("allow bash python3 -u server.py * -> net a.test");
        for python in ["python3", "python3 -u"] {
            serve_tidily(w, &format!("setsid {python} server.py PORT >/dev/null 2>&1 &"));
            w.pari(&["session", "stop", "s"]).ok();
            std::fs::remove_file(w.path("stopped")).unwrap();
        }
    });
}

#[test]
fn a_process_that_ignores_sigterm_does_not_keep_a_session_up() {
    let w = World::new(User::Ordinary);
    w.run_in_session("trap '' TERM; sleep 601 >/dev/null 2>&1 &").just_runs();
    w.pari(&["session", "stop", "s"]).ok();
    assert!(!w.processes().concat().contains("sleep 601"));
}

#[test]
fn a_session_whose_pid_1_is_stopped_is_listed_stopped_and_replaced() {
    as_each_user(|w| {
        let freeze = || {
            w.run_in_session("sleep 600 >/dev/null 2>&1 &").ok();
            // The newest is the session's: an earlier plain run's sandbox may still be up.
            let bubblewrap = w.sh(&format!("pgrep -nf '^[^ ]*bwrap .*{}'", w.root)).stdout;
            w.sh(&format!("kill -STOP $(pgrep -P {})", bubblewrap.trim())).ok();
            w.pari(&["session", "list"]).prints("s  busy");
        };
        freeze();
        w.run("cat README").just_runs();
        w.run_in_session("cat README").prints("hello").says("stopped answering");
        freeze();
        w.pari(&["session", "stop", "s"]).ok().says("was stopped");
        assert!(!w.processes().concat().contains("sleep 600"));
    });
}

#[test]
fn a_sandbox_has_a_ceiling_on_processes_that_counts_only_its_own() {
    let w = World::new(User::Ordinary);
    let ceiling: u64 = w.run("ulimit -Hu").stdout.trim().parse().unwrap();
    assert!(ceiling >= 4096);
    w.run(&format!("ulimit -u {}", ceiling + 1)).fails();

    // Under a low limit, forty processes in a session leave another sandbox all of its own.
    w.run_in_session("for _ in {1..40}; do sleep 600 >/dev/null 2>&1 & done").just_runs();
    w.write(
        "count.py",
        "import threading, time\ntry:\n    while threading.active_count() < 100:\n        \
         threading.Thread(target=time.sleep, args=[9], daemon=True).start()\n\
         except RuntimeError:\n    pass\nprint(threading.active_count())",
    );
    let started: u32 = w.run("ulimit -u 30; python3 count.py").stdout.trim().parse().unwrap();
    assert!((20..30).contains(&started), "{started}");
}

/// The kernel exempts the host's root from `RLIMIT_NPROC`.
#[test]
fn root_has_the_ceiling_too_where_a_pid_namespace_has_its_own_pid_max() {
    let w = World::new(User::Root);
    let read = "cat /proc/sys/kernel/pid_max";
    let hosts = w.sh(read).stdout;
    let ceiling: u32 = w.run("ulimit -Hu").stdout.trim().parse().unwrap();
    w.write(
        "count.py",
        "import sys, threading\nthreading.stack_size(1 << 17); done = threading.Event()\ntry:\n    \
         while threading.active_count() <= int(sys.argv[1]): threading.Thread(target=done.wait).start()\n\
         except RuntimeError:\n    pass\nprint(threading.active_count()); done.set()",
    );
    let count = format!("python3 count.py {ceiling}");
    let started = |outcome: Outcome| outcome.ok().stdout.trim().parse::<u32>().unwrap();
    assert!(started(w.sh(&count)) > ceiling);
    let is_linux_6_14 = w.sh("(echo 6.14; uname -r) | sort -CV").code == 0;
    w.run("test -w /proc/sys/kernel/pid_max").fails();
    let inside = started(w.run(&count));
    assert_eq!(
        (ceiling - 400..=ceiling).contains(&inside),
        is_linux_6_14 || !is_root(),
        "{inside}"
    );
    assert_eq!(w.sh(read).stdout, hosts);
}

#[test]
fn a_project_with_1500_hidden_files_and_300_work_trees_starts() {
    let w = World::new(User::Ordinary);
    w.sh(&format!(
        "mkdir p{{1..1500}}; for it in p*; do echo KEY={SECRET} > $it/.env; done
         git worktree add -q --detach .worktrees/0
         for it in {{1..299}}; do
             cp -r .git/worktrees/0 .git/worktrees/$it; mkdir .worktrees/$it
             echo gitdir: $PWD/.git/worktrees/$it > .worktrees/$it/.git
             echo $PWD/.worktrees/$it/.git > .git/worktrees/$it/gitdir
         done"
    ))
    .ok();
    w.write("probe", "cat p*/.env; echo x >> .worktrees/299/.git || echo protected");
    for outcome in [w.run("sh probe"), w.run_in_session("sh probe"), w.run_in_session("sh probe")] {
        outcome.ok().says("protected").keeps_the_secret();
    }
    w.sh("cat p1500/.env").says(SECRET);
}

/// About an hour of an agent's commands, while the user edits, saves secrets, commits and switches.
#[test]
#[ignore = "slow"]
fn a_dev_server_and_postgres_outlast_hundreds_of_commands_and_the_users_work() {
    let mut w = World::new(User::Ordinary);
    w.add_postgres();
    w.write(".gitignore", "pgdata\n.env\n.worktrees\n.pari\nlog\n");
    w.write(".env", &format!("KEY={SECRET}"));
    w.write(".mcp.json", "{}");
    w.write("sql", "psql -h /tmp -At postgres -c \"$1\"");
    w.sh("git add .; git commit -qm setup; git branch other").ok();
    for rule in ["allow bash git commit", "allow bash git add", "allow bash git worktree add"] {
        w.rule(rule);
    }
    let fetch = serve(&w);
    w.run_in_session("initdb -N pgdata >/dev/null && pg_ctl -D pgdata -l log -o '-k /tmp' start")
        .ok();
    w.run_in_session("sh sql 'create table t (n int)'").ok();
    let started = w.run_in_session("sh sql 'select pg_postmaster_start_time()'").ok().stdout;

    for n in 0..60 {
        w.sh(&match n % 5 {
            0 => format!("sed -i '$a N{n}=1' .env"),
            1 => format!("mkdir app{n}; echo KEY={SECRET} > app{n}/.env"),
            2 => format!("sed -i 's/{{/{{ /' .mcp.json; git commit -qam user{n}"),
            3 => "git switch -q other; git switch -q main".to_owned(),
            _ => format!("git worktree add -q --detach .worktrees/user{n}"),
        })
        .ok();
        for line in [
            format!("echo {n} > file{n}; git add file{n} && git commit -qm agent{n}"),
            format!("sh sql 'insert into t values ({n})'"),
            format!("git worktree add -q --detach .worktrees/agent{n}"),
            "find . -name .env -exec cat {} +; git status --short".to_owned(),
            fetch.clone(),
        ] {
            w.run_in_session(&line).ok().never_says("restarted").keeps_the_secret();
        }
    }
    w.run_in_session("sh sql 'select count(*) from t'").prints("60");
    w.run_in_session("sh sql 'select pg_postmaster_start_time()'").prints(started.trim());
    w.pari(&["session", "stop", "s"]).ok();
    w.sh("pg_controldata pgdata | grep 'cluster state'").says("shut down");
}
