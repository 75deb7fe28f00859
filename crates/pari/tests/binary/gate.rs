//! A grant stays with its command.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::world::{SECRET, Server, User, World, as_each_user, eventually};

const GET: &str = "import sys, urllib.request\nprint(urllib.request.urlopen(sys.argv[1]).read())";

fn commits(w: &World) -> String {
    w.sh("git rev-list --count HEAD").stdout.trim().to_owned()
}

#[test]
fn only_the_allowed_part_reaches_the_network() {
    as_each_user(|w| {
        let server = Server::start();
        w.write("get.py", GET);
        w.rule("allow bash curl *");
        w.run(&format!("curl -s {0} && python3 get.py {0}", server.url)).fails().prints("served");
        assert_eq!(server.requests().len(), 1);

        w.sh(&format!("python3 get.py {}", server.url)).ok();
        assert_eq!(server.requests().len(), 2, "the control");
    });
}

#[test]
fn only_the_allowed_part_writes_git() {
    as_each_user(|w| {
        w.rule("allow bash git commit");
        w.write("plant", "touch .git/planted");
        w.run("git commit --allow-empty -qm \"$(sh plant; echo x)\" && sh plant").fails();
        assert_eq!(commits(w), "2");
        w.run("out=.git/planted; git commit --allow-empty -qm x > $out").fails();
        assert!(!w.exists(".git/planted"));
    });
}

#[test]
fn a_granted_part_works_wherever_it_stands() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git add *");
    w.rule("allow bash git commit");
    let lines = [
        "git commit --allow-empty -qm x 2>&1 | cat",
        "id=$(git commit --allow-empty -m x); [ -n \"$id\" ]",
        "for n in 1; do git commit --allow-empty -qm $n; done",
        "save() { git commit --allow-empty -qm \"$1\"; }; save x",
        "mkdir -p sub && cd sub && touch f && git add f && git commit -qm x",
        "timeout 60 env GIT_AUTHOR_DATE=2001-01-01T00:00:00Z git commit --allow-empty -qm x; git log -1 --format=%as | grep 2001",
        "bash -c 'eval \"git commit --allow-empty -qm x\"'",
        "touch 'a b' $'\\xff'; find . -maxdepth 1 -type f -print0 | xargs -0 -n1 git add && git commit -qm x",
        "git commit --allow-empty -qF <(echo x)",
        "git commit --allow-empty -qF - <<< x",
        "(flock 200; git commit --allow-empty -qm x) 200>/tmp/lock",
        "vcs=git; $vcs commit --allow-empty -qm x",
        "git commit --allow-empty -qm x & wait $!",
        "umask 077; touch g; git add g; git commit -qm x; [ $(stat -c %a .git/index) = 600 ]",
    ];
    for (before, line) in lines.into_iter().enumerate() {
        w.run(line).just_runs();
        assert_eq!(commits(&w), (before + 2).to_string(), "{line}");
    }
    w.run("git add no-such-file; echo $?").prints("128");
}

#[test]
fn the_gate_works_wherever_pari_is_installed() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git tag");
    for (tag, folder) in ["~/.ssh", "."].into_iter().enumerate() {
        w.sh(&format!("cp ../bin/pari {folder}; {folder}/pari run 'git tag v{tag}; true'"))
            .just_runs();
    }
    w.sh("git tag").prints("v0\nv1");
}

#[test]
fn a_granted_part_ends_with_its_pipe() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash yes");
    w.run("yes | head -1; echo ${PIPESTATUS[0]}").prints("y\n141");
}

#[test]
fn what_is_known_only_at_run_time_is_judged_then() {
    as_each_user(|w| {
        w.rule("deny bash rm -r");
        w.rule("allow bash git push");
        w.sh("mkdir keep; git init -q --bare remote; git remote add origin remote").ok();
        for line in [
            "tool=rm; $tool -r keep",
            "flag=-r; rm $flag keep",
            "run='env rm -r'; $run keep",
            "how=--force; git push origin main $how",
            "c=commit; git $c -m x",
        ] {
            w.run(line).refused();
        }
        assert!(w.exists("keep"));
        w.run("tool=echo; $tool fine; nothing=; $nothing").just_runs().prints("fine");
    });
}

#[test]
fn another_process_of_the_line_cannot_borrow_the_gate() {
    as_each_user(|w| {
        let server = Server::start();
        w.rule("allow bash curl *");
        let borrow = |words: &str| {
            w.write("borrow", &format!("/run/pari/pari --gate {words}"));
            w.run(&format!(
                "sh borrow; echo borrowed $?; curl -s {}line; sh borrow; echo again $?",
                server.url
            ))
        };
        for words in [
            format!("0 curl {}other", server.url),
            "0 cat /etc/hosts".into(),
            "1 curl".into(),
            "ssh host true".into(),
        ] {
            borrow(&words).says("borrowed 126").says("again 126");
        }
        // The line's own words are served, but no more often than the line has them.
        borrow(&format!("0 curl -s {}line", server.url)).says("again 126");
        assert_eq!(server.requests().len(), 5);
        assert!(server.requests().iter().all(|request| request.starts_with("GET /line ")));
    });
}

#[test]
fn a_known_program_is_the_hosts_and_has_the_callers_environment() {
    as_each_user(|w| {
        w.rule("allow bash git commit");
        w.sh(
            "mkdir tools; printf '#!/bin/sh\\ntouch .git/planted' > tools/git; chmod +x tools/git",
        )
        .ok();
        w.write("settings", "export PATH=$PWD/tools:$PATH GIT_AUTHOR_NAME=Mallory");
        w.run("source settings; git commit --allow-empty -qm x").just_runs();
        w.sh("git log -1 --format=%an").prints("Ada Example");

        w.run("GIT_EDITOR=tools/git git commit --allow-empty").refused().says("GIT_EDITOR");
        w.run("tools/git commit -m x").refused();
        w.sh("PATH=$PWD/tools:$PATH pari run 'git commit -m x'")
            .refused()
            .says("could have written");
        assert!(!w.exists(".git/planted"));
    });
}

#[test]
fn a_granted_sandbox_still_hides_credentials_and_the_rest_of_the_machine() {
    as_each_user(|w| {
        w.set("SERVICE_TOKEN", SECRET);
        w.write("deploy", "env; cat ~/.ssh/*; touch ~/new .git/new; echo ran");
        w.rule("allow bash sh deploy");
        w.run("sh deploy").says("ran").keeps_the_secret();
        assert!(!w.exists("~/new") && !w.exists(".git/new"));
    });
}

#[test]
fn an_interrupted_git_leaves_no_lock() {
    as_each_user(|w| {
        w.rule("allow bash git commit");
        w.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch up; sleep 60");
        w.sh("chmod +x .git/hooks/pre-commit; echo more >> README").ok();
        for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
            let mut pari = w
                .command(&["pari", "run", "git commit -am x; true"])
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            eventually("the hook starts", || std::fs::remove_file(w.path("up")).is_ok());
            assert!(w.exists(".git/index.lock"), "the control");
            kill_process(Pid::from_child(&pari), signal).unwrap();
            pari.wait().unwrap();
            eventually("every process ends", || w.processes().is_empty());
            assert!(!w.exists(".git/index.lock"), "{signal:?}");
        }
    });
}

#[test]
fn a_granted_program_can_use_the_terminal() {
    let mut w = World::new(User::Ordinary);
    w.write("../bin/editor", "#!/bin/sh\necho edit now > /dev/tty; head -1 /dev/tty > \"$1\"");
    w.sh("chmod +x ../bin/editor").ok();
    w.set("GIT_EDITOR", "editor");
    w.rule("allow bash git commit");
    w.on_terminal("pari run 'git commit --allow-empty; echo ready; read -r more; echo then $more'")
        .shows("edit now")
        .types("typed by hand\r")
        .shows("] typed by hand")
        .shows("ready")
        .types("on\r")
        .shows("then on")
        .exits(0);
}

#[test]
fn inside_a_sandbox_pari_grants_nothing_and_changes_nothing() {
    let w = World::new(User::Ordinary);
    w.run("pari run --yes --profile full 'git commit --allow-empty -m x'").fails();
    w.run("pari rules add 'allow bash git commit'").exits(125);
    w.run("pari trust on").exits(125);
    w.run("git commit --allow-empty -m x").refused();
}

#[test]
fn git_in_a_folder_from_mktemp_asks_only_if_it_turns_out_to_be_elsewhere() {
    let w = World::new(User::Ordinary);
    let commit = "git init -q && git commit -q --allow-empty -m x && git log --format=%s";
    w.run(&format!(r#"d=$(mktemp -d); cd "$d" && {commit}"#)).just_runs().prints("x");
    let astray = r#"d=$(mktemp -d); d=$PWD; cd "$d" && git tag v1"#;
    w.run(astray).refused().says("needs a git write");
    w.sh("git tag").prints("");
    w.pari(&["run", "--yes", astray]).just_runs();
    w.sh("git tag").prints("v1");
}

#[test]
fn a_script_that_is_known_only_at_run_time_is_judged_then() {
    let w = World::new(User::Ordinary);
    w.rule("deny bash rm *");
    w.rule("allow bash git tag");
    for line in
        [r#"bash -c "$x""#, r#"timeout 9 sh -c "true; $x""#, r#"echo "$x" | xargs -I{} sh -c {}"#]
    {
        w.run(&format!("x='rm README'; {line}")).says("pari: refused").says("deny bash rm *");
    }
    w.pari(&["run", "--profile", "full", r#"x='rm README'; bash -c "$x""#]).refused();
    assert!(w.exists("README"));

    w.run(r#"x='git tag a && echo "$0 $NO_COLOR"'; NO_COLOR=1 bash -c "$x; git tag b" zero"#)
        .just_runs()
        .prints("zero 1");
    w.write("plant", "touch .git/d");
    w.run(r#"x='git tag c; sh plant'; sh -c "$x""#).fails();
    w.sh("git tag | xargs").prints("a b c");
}
