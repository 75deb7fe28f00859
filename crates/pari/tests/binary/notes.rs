//! The closing note says what was blocked and what would allow it, and is silent otherwise.

use crate::world::{Server, User, World, as_each_user};

/// Runs a script that ends well whatever happens in it, and returns what pari had to add.
fn note(w: &World, script: &str) -> String {
    w.write("script", script);
    let stderr = w.run("bash script; true").ok().stderr;
    stderr.find("pari: ").map_or(String::new(), |start| stderr[start..].to_owned())
}

/// Takes the note's advice to the letter.
fn follow(w: &World, note: &str) {
    w.sh(note.split_once("the user can run: ").unwrap().1.lines().next().unwrap()).ok();
}

#[test]
fn a_write_outside_names_the_rule_that_allows_it() {
    as_each_user(|w| {
        w.sh("mkdir ~/'my data'").ok();
        let script = "echo x > ~/'my data'/out";
        let said = note(w, script);
        assert!(
            said.starts_with("pari: blocked a write in ~/my data, outside the project"),
            "{said}"
        );
        follow(w, &said);
        assert_eq!(note(w, script), "");
        assert_eq!(w.read("~/my data/out"), "x\n");
    });
}

#[test]
fn each_kind_of_block_has_its_own_advice() {
    let w = World::new(User::Ordinary);
    w.write(".env", "A=1");
    w.write("app/.env", "A=1");
    w.write("docs/page", "");
    w.write("~/.config/other", "");
    w.rule("deny write docs");
    let scripts = [
        "git add script",
        "git config core.hooksPath .husky",
        "echo x >> .pari/permissions",
        "cat .env",
        "mv app web",
        "rm docs/page",
        "mkdir -p /opt/pari-test-tool/deep",
        "cat ~/.config/other",
        "python3 -c 'import socket; socket.gethostbyname(\"a.test\")'",
    ];
    let notes = scripts.map(|script| format!("$ {script}\n{}", note(&w, script)));
    insta::assert_snapshot!(notes.concat());
}

#[test]
fn a_note_names_a_few_things_and_keeps_their_names_harmless() {
    let w = World::new(User::Ordinary);
    let said = note(&w, "for it in 1 2 3 4 5 6; do echo > /var/$'\\e]0;title\\a'$it; done");
    assert_eq!(said.lines().count(), 5, "{said}");
    assert!(said.ends_with("blocked 2 more\n") && !said.contains('\x1b'), "{said}");
}

#[test]
fn a_server_of_the_lines_own_on_a_port_of_the_hosts_earns_no_note() {
    let (w, port) = (World::new(User::Ordinary), Server::start().port);
    let serve = format!("python3 -m http.server {port} &");
    let script =
        format!("{serve} until curl -s localhost:{port}; do sleep 0.05; done; kill $!; wait");
    assert_eq!(note(&w, &script), "");
}

#[test]
fn ordinary_failures_and_passing_attempts_earn_no_note() {
    as_each_user(|w| {
        w.write("~/lib/module.py", "");
        w.write(".env", "A=1");
        for script in [
            "false; cat missing; rm -f ~/missing; mkdir -p ~ /usr/lib; ls -a",
            "curl localhost:1",
            "PYTHONPATH=~/lib python3 -c 'import module'",
            "touch README; git status; git diff; git describe --always --dirty",
            "echo > /dev/null; echo > /dev/stderr; mktemp; echo > /dev/shm/x",
            "echo 1 | python3 -i; echo 1 | node -i",
            "touch /usr/passing 2>/dev/null",
            "echo 'README: Read-only file system' >&2; echo 'Network is unreachable' >&2",
            "exec 3<>/dev/udp/127.0.0.1/9",
            "pip list; npm ls; npm config get cache",
        ] {
            assert_eq!(note(w, script), "", "{script}");
        }
    });
}

#[test]
fn a_script_that_wants_a_key_earns_a_note_and_no_advice_to_open_it() {
    as_each_user(|w| {
        let script = "cat ~/.aws/credentials";
        let said = note(w, script);
        assert!(
            said.starts_with("pari: a program tried to read ~/.aws, which is hidden"),
            "{said}"
        );
        assert!(!said.contains("allow read") && !said.contains("pari need"), "{said}");
        assert_eq!(note(w, "ls -lR ~; cat ~/.ssh/other"), "");
        w.write("script", script);
        w.run_in_session("bash script").fails().says("tried to read ~/.aws").keeps_the_secret();
        w.run_in_session("true").just_runs();
        w.rule("allow read ~/.aws");
        w.run("bash script").just_runs().prints(crate::world::SECRET);
    });
}

#[test]
fn a_hidden_file_that_cannot_be_renamed_earns_a_note() {
    let w = World::new(User::Ordinary);
    w.write(".env", "A=1");
    w.write("move", "mv .env .env.old");
    w.run("sh move").fails().says("blocked a change to .env");
}

#[test]
fn removing_a_package_tries_no_connection() {
    let w = World::new(User::Ordinary);
    w.write(".npmrc", "registry=http://registry.test");
    w.write("package.json", r#"{"dependencies": {"kept": "1", "gone": "1"}}"#);
    for name in ["kept", "gone"] {
        let manifest = format!(r#"{{"name": "{name}", "version": "1.0.0"}}"#);
        w.write(&format!("node_modules/{name}/package.json"), &manifest);
    }
    w.run("npm uninstall gone").ok().never_says("blocked");
    assert!(!w.exists("node_modules/gone"));
    w.run("npm_config_audit=true npm uninstall gone").says("blocked a connection to registry.test");
}
