//! What the file tools do with a file that they may use.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::world::{Outcome, User, World, as_each_user};

fn parsed(outcome: Outcome) -> Value {
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn a_file_is_written_and_read_byte_for_byte() {
    as_each_user(|w| {
        w.sh(
            r"printf '\xef\xbb\xbfa\r\n\0\xff\tb' > ~/bytes; pari file write new/deep/f < ~/bytes",
        )
        .prints("wrote 10 bytes to new/deep/f");
        w.sh("cmp ~/bytes new/deep/f; cd new; pari file read new/deep/f | cmp - ~/bytes").ok();
        let read = parsed(w.pari(&["file", "read", "new/deep/f", "--json"]));
        assert_eq!(
            (&read["encoding"], &read["content"]),
            (&json!("base64"), &json!("77u/YQ0KAP8JYg=="))
        );
    });
}

#[test]
fn a_range_of_lines_can_be_read() {
    let w = World::new(User::Ordinary);
    w.write("f", "1\n2\r\n3\n4");
    let read = |range| w.pari(&["file", "read", "f", "--lines", range]);
    for (range, text) in
        [("2:3", "2\r\n3\n"), ("3:", "3\n4"), (":1", "1\n"), ("4", "4"), ("4:9", "4")]
    {
        assert_eq!(read(range).ok().stdout, text);
    }
    read("5").exits(125).says("it ends at line 4");
    read("0").exits(125).says("lines count from 1");
    read("3:2").exits(125).says("ends before it starts");
    assert_eq!(
        parsed(w.pari(&["file", "read", "f", "--lines", "2", "--json"])),
        json!({"path": "f", "first_line": 2, "lines": 1, "more": true, "encoding": "utf-8", "content": "2\r\n"})
    );
    w.sh("truncate -s 65M f; pari file read f").exits(125).says("limit of 64 MiB");
    read("1").prints("1");
}

#[test]
fn a_write_keeps_the_mode_and_a_link_to_the_file() {
    as_each_user(|w| {
        w.sh("echo old > f; chmod 4750 f; ln -s f link; echo new | pari file write link").ok();
        w.sh("stat -c %a f; readlink link; cat f").prints("750\nf\nnew");
        w.sh("umask 027; pari file write g >/dev/null; stat -c %a g").prints("640");
    });
    let w = World::new(User::Ordinary);
    w.sh("chmod a-w README; pari file write README").exits(125).says("Permission denied");
    assert_eq!(w.read("README"), "hello\n");
}

#[test]
fn a_write_that_is_killed_half_way_leaves_the_old_file_and_nothing_else() {
    as_each_user(|w| {
        for path in ["README", "new/file"] {
            let mut pari =
                w.command(&["pari", "file", "write", path]).stdin(Stdio::piped()).spawn().unwrap();
            // A pipe holds far less, so most of this has been taken when the call returns.
            pari.stdin.as_ref().unwrap().write_all(&vec![b'x'; 4 << 20]).unwrap();
            pari.kill().unwrap();
            pari.wait().unwrap();
            assert_eq!(w.read("README"), "hello\n");
            w.sh("ls -A").prints(".git\nREADME");
        }
    });
}

#[test]
fn an_edit_changes_one_place_or_nothing() {
    let w = World::new(User::Ordinary);
    let text = "\u{feff}one\r\ntwo\r\n-two";
    w.write("f", text);
    let edit = |old, new, more: &[&str]| {
        w.pari(&[&["file", "edit", "f", "--old", old, "--new", new], more].concat())
    };
    edit("three", "x", &[]).exits(125).says("was not found, so nothing was changed");
    edit("two", "x", &[]).exits(125).says("not unique (it is found 2 times)");
    assert_eq!(parsed(edit("", "x", &["--json"]).exits(125))["error"], "failed");
    assert_eq!(w.read("f"), text);

    edit("two\n-", "2\n--", &[]).prints("changed 1 place in f, from line 2");
    assert_eq!(w.read("f"), "\u{feff}one\r\n2\r\n--two");
    assert_eq!(
        parsed(edit("-", "", &["--all", "--json"])),
        json!({"path": "f", "replaced": 2, "line": 3})
    );
}

#[test]
fn edits_at_the_same_time_lose_nothing() {
    let w = World::new(User::Ordinary);
    w.sh("seq -f '<%g>' 12 > f; for n in $(seq 12); do pari file edit f --old \"<$n>\" --new $n & done; wait")
        .ok();
    w.sh("seq 12 | cmp - f").ok();
}

#[test]
fn no_tool_waits_on_a_pipe() {
    let w = World::new(User::Ordinary);
    w.sh("mkfifo pipe .ignore .env").ok();
    for tool in ["read pipe", "write pipe", "edit pipe --old a --new b", "search a pipe"] {
        w.sh(&format!("pari file {tool}")).exits(125).says("not a regular file");
    }
    w.pari(&["file", "read", ".env"]).refused();
    w.pari(&["file", "search", "hello"]).prints("README:1:hello");
    w.pari(&["file", "read", "."]).exits(125).says("it is a folder");
    w.pari(&["file", "read", "missing"]).exits(125).says("cannot read missing: No such file");
}

#[test]
fn a_listing_has_one_row_for_each_entry() {
    let w = World::new(User::Ordinary);
    w.sh(r"mkdir sub; ln -s /etc link; touch $'two\nrows'").ok();
    w.pari(&["file", "list"]).prints(".git/\nREADME\nlink@\nsub/\ntwo\\nrows");
    let listed = parsed(w.pari(&["file", "list", "--json"]));
    assert_eq!(listed["entries"][1], json!({"name": "README", "kind": "file", "bytes": 6}));
}

#[test]
fn a_search_keeps_to_what_git_and_ripgrep_would_show() {
    let w = World::new(User::Ordinary);
    for file in [
        "a.rs",
        ".ci/b",
        "sub/c.rs",
        "sub/keep.log",
        "sub/d.log",
        "out/e",
        "mine",
        "local",
        "sub/own",
    ] {
        w.write(file, "first\r\na Needle\r\n");
    }
    w.write(".gitignore", "\u{feff}*.log\r\n/out/\r\n");
    w.write("sub/.ignore", "own\n!keep.log");
    w.write("~/.config/git/ignore", "mine\n");
    w.sh(r"echo local >> .git/info/exclude; echo Needle > .git/x; printf '\0Needle' > binary").ok();
    let files = |more: &str| w.sh(&format!("pari file search {more} | cut -d: -f1 | xargs"));
    files("'Needle$'").prints(".ci/b a.rs sub/c.rs sub/keep.log");
    files("-i ^A.needle sub").prints("sub/c.rs sub/keep.log");
    files("Needle -g '*.rs' -g '!sub'").prints("a.rs");
    files("Needle out").prints("out/e");
    files("Needle sub/d.log").prints("sub/d.log");
    w.pari(&["file", "search", "needle"]).just_runs().prints("");
    w.pari(&["file", "search", "("]).exits(125).says("unclosed group");
    assert_eq!(
        parsed(w.pari(&["file", "search", ".", "a.rs", "--limit", "1", "--json"])),
        json!({"matches": [{"path": "a.rs", "line": 1, "text": "first"}], "truncated": true, "unreadable": 0})
    );
}

#[test]
fn a_change_to_git_or_to_settings_is_asked_about() {
    let w = World::new(User::Ordinary);
    w.sh("pari file write .git/description").refused().says("needs a git write");
    w.sh("pari file write .git/description --yes").ok();
    for path in
        [".git/hooks/pre-commit", ".git/config", ".pari/permissions", ".claude/settings.json"]
    {
        w.sh(&format!("pari file write {path} --yes")).refused().says("holds settings");
    }
    w.on_terminal("echo read-only | pari file write .pari/permissions").answer("o").exits(0);
    w.sh("pari file write README --profile full").refused().says("read-only");
    w.sh("pari file write /tmp/still").ok();
    w.sh("pari file read README --approval always").refused().says("nobody to ask");
    assert_eq!(w.read("README"), "hello\n");
}

#[test]
fn each_call_is_logged() {
    let w = World::new(User::Ordinary);
    w.pari(&["file", "read", "README"]).ok();
    assert_eq!(
        parsed(w.pari(&["file", "read", "/etc/passwd", "--json"]).refused())["error"],
        "refused"
    );
    let entry = |line| {
        let entry: Value = serde_json::from_str(line).unwrap();
        json!([entry["command"], entry["verdict"], entry["exit"]])
    };
    assert_eq!(
        w.read("~/.pari/sessions/log.jsonl").lines().map(entry).collect::<Vec<_>>(),
        [
            json!(["pari file read README", "allow", 0]),
            json!(["pari file read /etc/passwd", "deny", null])
        ]
    );
}

#[test]
fn a_path_that_ends_in_a_slash_is_no_file_to_write() {
    let w = World::new(User::Ordinary);
    for path in ["new/", "README/", "README/."] {
        w.sh(&format!("echo x | pari file write {path}")).exits(125).says("names a folder");
    }
    assert!(!w.exists("new") && w.read("README") == "hello\n");
}
