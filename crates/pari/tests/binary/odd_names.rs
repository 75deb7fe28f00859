//! A project's path may hold anything that a file's name can.

use crate::world::{SECRET, User, World};

/// Each would split a word, end a quote, or run `touch` if it were ever read as shell text.
const NAMES: [&str; 2] = ["my 'app' \"v2\" $(touch run) `touch run`; é*[a]", "-two\nlines\t\\%s#"];

fn in_each_project(test: impl Fn(&World)) {
    for name in NAMES {
        println!("in {name:?}");
        let mut w = World::new(User::Ordinary);
        let project = w.root.join(name);
        std::fs::rename(&w.project, &project).unwrap();
        w.project = project;
        test(&w);
        w.sh("find .. -name run").prints("");
    }
}

#[test]
fn lines_run_alone_and_in_a_session_with_their_protections() {
    in_each_project(|w| {
        w.write(".env", SECRET);
        w.write("secrets/key", SECRET);
        w.write("peek", "cat .env secrets/key; touch .git/planted");
        w.rule("deny read secrets/**");
        for run in [World::run, World::run_in_session] {
            run(w, "echo a > a; cat \"$PWD/a\"").just_runs().prints("a");
            run(w, "sh peek").fails().keeps_the_secret();
        }
        w.pari(&["session", "list"]).says("s  idle");
        w.pari(&["trust", "status"]).ok();
        w.pari(&["log"]).ok().says("sh peek");
    });
}

#[test]
fn git_writes_are_granted_and_guarded() {
    in_each_project(|w| {
        w.write(".env", SECRET);
        w.script(".git/hooks/pre-commit", "echo id > .git/hooks/post-merge");
        w.rule("allow bash git add");
        w.rule("allow bash git commit");
        w.run("mkdir sub; cd sub; touch a; git add -A && git commit -qm a").ok().says("post-merge");
        w.sh("git ls-files :^.pari").prints("README\nsub/a");
        assert!(!w.exists(".git/hooks/post-merge"));
        w.sh("rm .git/hooks/pre-commit").ok();
        w.approved("git worktree add -q tree && git -C tree commit -q --allow-empty -m b")
            .just_runs();
    });
}

#[test]
fn the_file_tools_work() {
    in_each_project(|w| {
        let file = w.path("sub/a b");
        w.write(".env", SECRET);
        w.sh("echo old | pari file write \"$PWD/sub/a b\"").ok();
        w.pari(&["file", "edit", file.as_str(), "--old", "old", "--new", "new"]).ok();
        w.pari(&["file", "read", "sub/a b"]).ok().says("new");
        w.pari(&["file", "list", w.project.as_str()]).ok().says("README");
        w.pari(&["file", "search", "new|secret"]).ok().says("sub/a b").keeps_the_secret();
        w.pari(&["file", "read", w.path(".env").as_str()]).exits(126);
    });
}

#[test]
fn a_hook_wraps_a_line_that_runs_there() {
    in_each_project(|w| {
        let input = serde_json::json!({"command": "echo a > a; cat a; git log --format=%s"});
        let event = serde_json::json!({
            "session_id": "s", "cwd": w.project, "tool_name": "Bash", "tool_input": input,
        });
        w.write("../bin/event", &event.to_string());
        let reply = w.sh("pari hook claude < ../bin/event").ok().stdout;
        let reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
        let wrapped = reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap();
        w.sh(wrapped).just_runs().prints("a\nstart");
    });
}
