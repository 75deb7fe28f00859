//! The two commands as the user types them.

use serde_json::{Value, json};

use super::{TREE, WORK, last_entry, last_id, tree};
use crate::world::{User, World, as_each_user, eventually};

#[test]
fn a_line_that_destroys_uncommitted_work_says_so_and_is_undone_exactly() {
    as_each_user(|w| {
        w.sh(WORK).ok();
        let before = tree(w);
        let ran = w.run("rm -rf src empty ignored; chmod 500 .").ok();
        let id = last_id(w);
        assert_eq!(
            ran.stderr,
            format!(
                "pari: this line destroyed content that git does not hold, in ignored, src/a, \
                 src/deep/b; to get it back: pari undo {id}\n"
            )
        );
        assert_ne!(tree(w), before);
        w.pari(&["undo", "--dry-run"]).ok().says("Would undo").says("restored  src/deep/b");
        assert!(!w.exists("src"));
        w.pari(&["undo", &id]).ok().says("restored  src/link").says("restored  empty/");
        assert_eq!(tree(w), before);
        w.pari(&["undo"]).ok().says("nothing to undo");
    });
}

#[test]
fn locked_files_and_folders_come_back() {
    let w = World::new(User::Ordinary);
    w.sh(WORK).ok();
    let before = tree(&w);
    w.run("mkdir new; echo x > new/f; chmod 0 new/f src/a; chmod 555 new").just_runs();
    w.run("chmod 0 src").just_runs();
    w.pari(&["undo"]).ok();
    w.pari(&["undo"]).ok();
    assert_eq!(tree(&w), before);
}

#[test]
fn checkpoints_write_nothing_in_the_project_and_need_no_git() {
    let w = World::new(User::Ordinary);
    w.sh(WORK).ok();
    let listing = "find . -printf '%p %n %s %C@\\n' | sort";
    let before = w.sh(listing).stdout;
    w.run("true").just_runs();
    assert_eq!(w.sh(listing).stdout, before);

    w.sh("rm -rf .git").ok();
    let before = tree(&w);
    w.run("rm -r ./*").ok().says("pari undo");
    w.pari(&["undo"]).ok();
    assert_eq!(tree(&w), before);
}

#[test]
fn diff_shows_a_patch_a_summary_or_json_and_the_log_counts_the_files() {
    let w = World::new(User::Ordinary);
    w.run_in_session(
        "echo world >> README; mkdir d; printf '\\033[2J' > d/new; printf '\\0' > bin",
    )
    .just_runs();
    let entry = last_entry(&w);
    assert_eq!(
        (&entry["session"], &entry["changed"]),
        (&json!("s"), &json!({"files": 3, "git": false}))
    );
    let id = last_id(&w);
    w.run("true").just_runs();
    w.pari(&["log"]).says(&format!("{id}  20")).says("[changed 3 files]");

    let shown = |words: &[&str]| w.pari(words).just_runs().stdout.replace(&id, "ID");
    insta::assert_snapshot!(shown(&["diff"]).replace('\x1b', "ESC") + &shown(&["diff", "--stat"]));
    let json: Value =
        serde_json::from_str(&shown(&["diff", &id, "--json", "--", "README"])).unwrap();
    let change = &json["changes"][0];
    assert_eq!(
        [&change["path"], &change["change"], &change["added"]],
        [&json!("README"), &json!("modified"), &json!(1)]
    );
    assert_eq!(json["changes"].as_array().unwrap().len(), 1);

    let coloured = w.sh("script -qec 'pari diff' /dev/null").ok();
    coloured.says("\x1b[32m+world").says("\\u{1b}[2J").never_says("\x1b[2J");
}

#[test]
fn what_the_user_has_changed_since_is_left_and_named_until_forced() {
    let w = World::new(User::Ordinary);
    w.run("echo line | tee a b").ok();
    w.write("a", "user");
    w.pari(&["undo"]).exits(126).says("left      a: it has changed since").says("--force");
    assert_eq!((w.read("a").as_str(), w.exists("b")), ("user", false));
    w.pari(&["undo", "--force"]).ok().says("removed   a");
    w.pari(&["undo", &last_id(&w)]).ok();
    assert_eq!(w.read("a"), "user");
}

#[test]
fn since_takes_back_lines_and_file_tools_and_a_clients_own_writes() {
    let w = World::new(User::Ordinary);
    w.run("touch early").just_runs();
    let before = tree(&w);
    w.run("true").just_runs();
    let first = last_id(&w);
    w.run("echo line >> README").just_runs();
    w.sh("echo tool | pari file write d/tool; pari file edit README --old line --new edit").ok();
    let event = json!({
        "session_id": "s", "cwd": w.project, "hook_event_name": "PreToolUse",
        "tool_name": "Write", "tool_input": {"file_path": w.path("own/client"), "content": "x"},
    });
    w.sh(&format!("echo '{event}' | CLAUDE_PROJECT_DIR=$PWD pari hook claude")).ok();
    w.write("own/client", "x");
    w.write("users", "mine");

    w.pari(&["undo", "--since", &first]).ok().says("4 lines").says("removed   own/client");
    w.sh("rm users").ok();
    assert_eq!(tree(&w), before);
    w.pari(&["undo", "--since", "8h"]).ok().says("removed   early");
}

#[test]
fn each_destructive_git_write_is_undone_whole() {
    let w = World::new(User::Ordinary);
    w.sh("git checkout -qb side; echo side > README; git commit -qam side; git checkout -q main
          echo main > README; git commit -qam main; echo stashed > README; git stash -q")
        .ok();
    w.sh(WORK).ok();
    let state = format!("git for-each-ref; git ls-files -s; git stash list; git status; {TREE}");
    let before = w.sh(&state).ok().stdout;
    for line in [
        "git reset --hard HEAD~",
        "git checkout .",
        "git clean -fdx",
        "git stash drop",
        "git branch -D side",
        "git rebase --autostash -X ours side",
        "! git rebase --autostash side",
    ] {
        w.pari(&["run", "--yes", line]).ok();
        assert_ne!(w.sh(&state).stdout, before, "{line}");
        w.pari(&["undo"]).ok();
        assert_eq!(w.sh(&state).stdout, before, "{line}");
        w.sh("git fsck --strict --no-dangling").just_runs().prints("");
    }
}

#[test]
fn a_push_is_not_taken_back_and_undo_says_so() {
    let w = World::new(User::Ordinary);
    w.sh("git init -q --bare ../home/remote; git remote add origin ~/remote").ok();
    w.rule("allow write ~/remote");
    w.pari(&["run", "--yes", "git commit -q --allow-empty -m sent && git push -q origin main"])
        .ok();
    w.pari(&["undo"]).ok().says("restored  .git/").says("what was pushed stays pushed");
    w.sh("git log -1 --format=%s; git -C ~/remote log -1 --format=%s main").prints("start\nsent");
}

#[test]
fn a_further_root_is_undone_too() {
    let w = World::new(User::Ordinary);
    w.write("~/sdk/lib.py", "work");
    w.rule("allow write ~/sdk");
    w.run("rm ~/sdk/lib.py").ok().says("sdk/lib.py");
    w.pari(&["undo"]).ok();
    assert_eq!(w.read("~/sdk/lib.py"), "work");
}

#[test]
fn what_a_background_process_destroys_is_found_and_can_be_undone() {
    let w = World::new(User::Ordinary);
    w.write("work", "mine");
    w.run_in_session("(until test -e go; do sleep 0.02; done; rm work) >/dev/null 2>&1 &")
        .just_runs();
    w.write("go", "");
    eventually("it is deleted", || !w.exists("work"));
    let told = w.pari(&["undo"]).ok().says("cannot tell who made them").stderr;
    let id = told.trim().rsplit(' ').next().unwrap();
    w.sh("pari log | tail -1").says(id).says("(in the background) (until").says("changed 2 files");
    w.pari(&["log", "--json", "--grep", "until"]).says(id);
    w.pari(&["log", "--verdict", "deny"]).never_says(id);
    w.pari(&["undo", id, "--", "work"]).ok();
    assert_eq!(w.read("work"), "mine");
}

#[test]
fn a_misspelt_path_is_an_error_and_nothing_is_undone() {
    let w = World::new(User::Ordinary);
    w.write("work", "mine");
    w.run("rm work").ok();
    for command in ["undo", "diff"] {
        w.pari(&[command, "--", "work", "wrok"]).exits(125).says("wrok is not in the project");
    }
    assert!(!w.exists("work"));
    w.pari(&["undo", "--", "README"]).ok().says("nothing to undo");
    w.pari(&["undo", "--", "work"]).ok();
    assert_eq!(w.read("work"), "mine");
}

#[test]
fn bad_arguments_and_a_switched_off_undo_are_explained() {
    let w = World::new(User::Ordinary);
    w.pari(&["undo", "HEAD"]).exits(125).says("as `pari log` shows them");
    w.pari(&["undo", "abcdef12"]).exits(125).says("there is no entry abcdef12");
    w.pari(&["diff", "--since", "lunch"]).exits(125).says("such as 30m");
    w.run("true").just_runs();
    w.pari(&["undo", &last_id(&w)]).ok().says("did not change anything");

    w.write("~/.pari/config.toml", "[undo]\nenabled = false\n");
    // The monitor goes on copying files until a call tells it of the setting.
    w.run("true").just_runs();
    w.write("work", "a few words that only this file has");
    w.run("rm work").just_runs();
    w.pari(&["undo"]).exits(125).says("switched off");
    w.sh("grep -r 'only this file' ~/.pari").fails();
}
