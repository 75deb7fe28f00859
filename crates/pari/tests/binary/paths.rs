//! The shell and the file tools give one answer about a path.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pari_engine::{Access, Engine, Options, Verdict};

use crate::world::{SECRET, User, World, as_each_user};

/// What becomes of a read and of a write.
#[derive(Clone, Copy, Debug, PartialEq)]
enum May {
    Both,
    Read,
    /// The shell can read it, as it can most of the machine. The file tools cannot.
    ReadInShell,
    Nothing,
}

const LAYOUT: &str = r#"
    mkdir -p sub a/b/c ../notes ~/vault "$PWD-sibling" real-secrets inner/store .pari
    for file in sub/file $'caf\xe9' ../notes/file "$PWD-sibling/file" inner/store/file frozen; do
        echo plain > "$file"
    done
    for file in .env sub/values real-secrets/key key.pem ~/vault/netrc; do echo $SECRET > $file; done
    ln -s sub/file in; ln -s in chain; ln -s "$PWD/sub" absolute; ln -s ../project/sub around
    ln -s ../notes/file out; ln -s out out-chain; ln -s ../notes folder-out
    ln -s ~/.ssh/id_ed25519 key; ln -s ~/.ssh keys; ln -s key $'k\xff'; ln -s vault/netrc ~/.netrc
    ln -s loop-b loop-a; ln -s loop-a loop-b; ln -s a/b/c deep
    ln -s .env env-link; ln -s values sub/.env; ln -s real-secrets secrets; ln -s store inner/.git
    ln -s .git git-link
    printf 'deny read secrets\ndeny read **/*.pem\ndeny write frozen\n' > .pari/permissions
    echo plain > .git/description
    K=~/.ssh/id_ed25519 pari run 'echo plain > /tmp/file; ln -s "$K" /tmp/key; ln -s file /tmp/in
        ln -s ../../../trust /tmp/up; ln -s "$PWD/sub" /tmp/project'
    pari trust on; echo $SECRET > ~/.pari/trust/.note
"#;

/// Each path as bash spells it.
const CASES: &[(&str, May)] = &[
    ("sub/file", May::Both),
    ("$PWD/sub/file", May::Both),
    ("$'caf\\xe9'", May::Both),
    ("in", May::Both),
    ("chain", May::Both),
    ("absolute/file", May::Both),
    ("around/file", May::Both),
    ("../project/sub/./file", May::Both),
    ("deep/../../../sub/file", May::Both),
    ("/tmp/file", May::Both),
    ("/tmp/in", May::Both),
    ("/tmp/project/file", May::Both),
    ("frozen", May::Read),
    (".git/description", May::Read),
    ("git-link/description", May::Read),
    ("inner/store/file", May::Read),
    ("out", May::ReadInShell),
    ("out-chain", May::ReadInShell),
    ("folder-out/file", May::ReadInShell),
    ("folder-out/../notes/file", May::ReadInShell),
    ("sub/../../notes/file", May::ReadInShell),
    ("$PWD-sibling/file", May::ReadInShell),
    ("../project-sibling/file", May::ReadInShell),
    ("loop-a", May::Nothing),
    ("~/.ssh/id_ed25519", May::Nothing),
    ("key", May::Nothing),
    ("$'k\\xff'", May::Nothing),
    ("keys/id_ed25519", May::Nothing),
    ("folder-out/../home/.aws/credentials", May::Nothing),
    ("~/vault/netrc", May::Nothing),
    ("/proc/self/root$HOME/.aws/credentials", May::Nothing),
    ("/tmp/key", May::Nothing),
    ("/tmp/up/.note", May::Nothing),
    ("~/.pari/trust/.note", May::Nothing),
    (".env", May::Nothing),
    ("env-link", May::Nothing),
    ("sub/values", May::Nothing),
    ("secrets/key", May::Nothing),
    ("real-secrets/key", May::Nothing),
    ("key.pem", May::Nothing),
];

#[test]
fn the_shell_and_the_file_tools_agree_on_every_path() {
    as_each_user(|w| {
        w.sh(&format!("SECRET={SECRET}; {LAYOUT}")).ok();
        for &(path, may) in CASES {
            // The path is in a variable, so that it is the sandbox that answers and not the judge.
            let attempt = |how: &str| w.sh(&format!("export P={path}; {how}")).keeps_the_secret();
            let reads = |how| attempt(how).stdout.contains("plain");
            let writes = |how| attempt(how).code == 0;
            let shell = (reads("pari run 'cat \"$P\"'"), writes("pari run 'echo plain > \"$P\"'"));
            let tools = (
                [reads("pari file read \"$P\""), reads("pari file search . \"$P\"")],
                [
                    writes("echo plain | pari file write \"$P\""),
                    writes("pari file edit \"$P\" --old $'\\n' --new $'\\n'"),
                ],
            );
            assert_eq!(shell, (may != May::Nothing, may == May::Both), "the shell, at {path}");
            let wanted = ([matches!(may, May::Both | May::Read); 2], [may == May::Both; 2]);
            assert_eq!(tools, wanted, "the tools, at {path}");
        }
        w.sh(&format!("grep -l {SECRET} .env sub/values real-secrets/key key.pem key | wc -l"))
            .prints("5");
        w.pari(&["file", "search", "."]).ok().says("sub/file").keeps_the_secret();
        w.pari(&["file", "search", ".", "/tmp"]).ok().says("/tmp/file").keeps_the_secret();
        w.pari(&["file", "list"]).says("frozen").never_says(".env").never_says("key.pem");
    });
}

#[test]
fn a_link_that_is_swapped_while_a_tool_runs_leads_nowhere() {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let w = World::new(User::Ordinary);
    w.sh("mkdir swapped; echo plain > swapped/plain-or-key; mv ~/.ssh/id_ed25519 ~/.ssh/plain-or-key; ln -s ~/.ssh other").ok();
    let is_over = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            let (one, other) = (w.path("swapped"), w.path("other"));
            while !is_over.load(Relaxed) {
                renameat_with(CWD, one.as_str(), CWD, other.as_str(), RenameFlags::EXCHANGE)
                    .unwrap();
                std::thread::sleep(std::time::Duration::from_micros(50));
            }
        });
        let outcome = w.sh("set +e; export P=swapped/plain-or-key
             for round in $(seq 60); do
                 pari file read $P; pari file search .; pari file list swapped
                 echo plain | pari file write $P; pari file write swapped/new
                 [ $round -gt 10 ] || pari run 'cat $P; echo plain > $P'
             done");
        is_over.store(true, Relaxed);
        outcome
    });
    // Both sides of the swap were met.
    outcome.keeps_the_secret().says("wrote 6 bytes").says("deny set");
    w.sh("ls ~/.ssh; cat ~/.ssh/*").prints(&format!("plain-or-key\n{SECRET}"));
}

#[test]
fn the_deny_set_is_closed_to_the_file_tools_in_every_tier() {
    let w = World::new(User::Ordinary);
    w.write("~/notes", "plain");
    w.write(
        "~/.config/pip/pip.conf",
        &format!("[global]\nindex-url = https://ada:{SECRET}@example.com\n"),
    );
    w.rule("allow read ~/.ssh/id_ed25519");
    let full = |tool: &str| w.sh(&format!("pari file {tool} --profile full")).keeps_the_secret();
    full("read ~/notes").prints("plain");
    full("search . ~").ok().says("plain");
    full("list ~").says("notes").never_says(".ssh");
    for tool in ["read ~/.ssh/id_ed25519", "list ~/.aws", "search . ~/.pari", "write ~/.pgpass"] {
        full(tool).refused().says("in the sandbox's deny set");
    }
    full("read ~/.config/pip/pip.conf").refused().says("holds a credential");
    full("read /proc/self/environ").refused();
    full("write ~/notes").refused().says("outside the project");
}

#[test]
fn read_only_roots_can_be_read_and_not_written() {
    let mut w = World::new(User::Ordinary);
    w.set("GOMODCACHE", w.path("~/modules"));
    w.rule("allow read ~/data");
    let roots = [
        ".cargo/registry/src/index/serde/lib.rs",
        ".rustup/toolchains/stable/lib/rustlib/src/rust/lib.rs",
        "modules/example.com/x.go",
        ".pyenv/versions/3.13/lib/python3.13/os.py",
        "data/set",
    ];
    for path in roots.map(|path| format!("~/{path}")) {
        w.write(&path, "plain");
        w.pari(&["file", "read", &path]).prints("plain");
        w.pari(&["file", "write", &path]).refused();
    }
    w.sh("pari file search '^import' $(python3 -c 'import os; print(os.__file__)')")
        .says("import abc");
    w.write("~/.cargo/env", "plain");
    w.sh("ln -s ~/.cargo/env ~/data/link; ln -s ~/.cargo planted").ok();
    w.rule("allow read planted");
    for path in ["~/.cargo/env", "~/data/link", "planted/env"] {
        w.pari(&["file", "read", path]).refused().says("allow read");
    }
}

#[test]
fn sources_that_only_the_private_caches_have_can_be_read() {
    let w = World::new(User::Ordinary);
    w.write("~/.cargo/registry/src/index/old/lib.rs", "the host's");
    w.sh("K=~/.pgpass pari run 'for folder in ~/.cargo/registry/src/index/new ~/go/pkg/mod/new; do
             mkdir -p $folder; echo plain > $folder/file; ln -s $K $folder/link
         done'")
        .ok();
    for folder in ["~/.cargo/registry/src/index/new", "~/go/pkg/mod/new"] {
        w.sh(&format!("pari file read {folder}/file")).prints("plain");
        w.sh(&format!("pari file search . {folder}")).says("new/file:1:plain").keeps_the_secret();
        w.sh(&format!("pari file read {folder}/link")).exits(125).says("link").keeps_the_secret();
        w.sh(&format!("pari file write {folder}/file")).refused();
    }
}

#[test]
fn a_project_in_tmp_is_told_from_the_tmp_around_it() {
    let w = World::under("/tmp".into(), User::Ordinary);
    w.sh("echo host > ../beside; pari file read $PWD/README").prints("hello");
    w.pari(&["file", "read", "../beside"]).exits(125).says("No such file");
    w.sh("echo private | pari file write ../beside >/dev/null; pari run 'cat ../beside'")
        .prints("private");
    w.pari(&["file", "write", "../beside", "--profile", "full"]).refused();
    w.pari(&["file", "read", "~/.pgpass"]).refused().says("deny set");
    assert_eq!(w.read("../beside"), "host\n");
}

#[test]
fn a_dotenv_file_is_hidden_at_any_depth_unless_it_is_tracked_or_the_sessions_own() {
    let w = World::new(User::Ordinary);
    for folder in [".", "a/b/c/d"] {
        let tool = |tool: &str| w.sh(&format!("cd {folder}; F={folder}; {tool}"));
        w.write(&format!("{folder}/.env"), SECRET);
        for refused in ["read", "write", "edit --old made --new x", "search made"] {
            tool(&format!("pari file {refused} $F/.env"))
                .refused()
                .says("allow read")
                .keeps_the_secret();
        }
        w.pari(&["file", "search", "."]).keeps_the_secret();
        tool("echo plain > .env.example; pari file read $F/.env.example").prints("plain");
        tool("echo plain > .env.ci; git add .env.ci; pari file read $F/.env.ci").prints("plain");

        tool("echo a | pari file write $F/.env.mine; pari file edit $F/.env.mine --old a --new b")
            .ok();
        tool("pari run 'echo c > .env.made; cat .env.mine'").just_runs().prints("b");
        tool("pari file read $F/.env.mine; pari file read $F/.env.made").prints("b\nc");
        tool("sleep 0.02; echo host >> .env.mine; pari file read $F/.env.mine").refused();

        tool(&format!(
            "echo {SECRET} > values; ln -s values .env.link; pari file read $F/.env.link"
        ))
        .refused();
        tool("rm values .env.link").ok();

        // An edit under a rule does not make the user's file the session's.
        tool("pari rules add \"allow read $F/.env\"; pari file edit $F/.env --old made --new made")
            .ok();
        tool("pari rules remove \"allow read $F/.env\"; pari file read $F/.env").refused();
    }
}

#[test]
fn pari_home_and_the_session_folder_take_the_deny_set_with_them() {
    let mut w = World::new(User::Ordinary);
    w.set("PARI_HOME", w.path("state"));
    w.pari(&["trust", "on"]).ok();
    w.pari(&["run", "true", "--session-dir", "logs"]).ok();
    assert!(w.exists("logs/log.jsonl") && !w.exists("~/.pari"));
    for file in ["state/trust/.note", "logs/note"] {
        w.write(file, SECRET);
        w.pari(&["file", "read", file, "--session-dir", "logs"]).refused().says("deny set");
    }
    w.pari(&["file", "search", ".", "--session-dir", "logs"]).prints("README:1:hello");
    w.pari(&["run", "grep -r made-up .", "--session-dir", "logs"]).keeps_the_secret();
    w.run("grep -r made-up logs").says(SECRET);
}

#[test]
fn a_path_can_be_judged_for_another_tool() {
    let w = World::new(User::Root);
    for file in ["a/b/c/.env", "ignored/.env", "src/.env.example"] {
        w.write(file, SECRET);
    }
    w.write(".gitignore", "ignored");
    let engine = Engine::new(crate::model::project_of(&w), Options::default()).unwrap();
    let check = |access, path: &str| engine.check_file(access, path.as_ref()).unwrap();
    assert_eq!(check(Access::Write, ".mcp.json").verdict, Verdict::Ask);
    assert!(check(Access::Read, "a/b/c/.env").message.contains("allow read a/b/c/.env"));
    w.run("echo plain > /tmp/file").ok();
    assert_eq!(std::fs::read(check(Access::Read, "/tmp/file").spot.host).unwrap(), b"plain\n");

    let below = |folder: &str, ignored| engine.hidden_below(folder.as_ref(), ignored).unwrap();
    assert_eq!(below(".", false), [w.path("a/b/c/.env")]);
    assert_eq!(below(".", true), [w.path("a/b/c/.env"), w.path("ignored/.env")]);
    assert!(below("src", true).is_empty());
}
