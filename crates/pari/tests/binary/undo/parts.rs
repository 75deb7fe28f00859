//! The two commands as parts of a line, and the store as commands see it.

use crate::world::{SECRET, User, World, as_each_user};

#[test]
fn diff_just_runs_and_undo_asks() {
    let w = World::new(User::Ordinary);
    w.run("echo world >> README").just_runs();
    w.run("pari diff | grep '^+w'").just_runs().prints("+world");
    w.run("pari undo").refused();
    assert_eq!(w.read("README"), "hello\nworld\n");
    w.pari(&["run", "--yes", "pari undo && cat README"]).just_runs().says("restored  README");
    assert_eq!(w.read("README"), "hello\n");
    w.run("pari diff --project /").exits(125).says("unexpected argument");
}

#[test]
fn a_part_neither_shows_nor_restores_what_its_line_could_not() {
    as_each_user(|w| {
        for file in ["app/.env", "private/notes"] {
            w.write(file, &format!("API_KEY={SECRET}\n"));
        }
        w.write("locked", "old");
        w.write(".claude/settings.json", "{}");
        let line = "rm -r app private locked .claude README; git commit -qam gone";
        w.pari(&["run", "--profile", "full", "--yes", line]).ok();
        w.pari(&["rules", "add", "--user", "deny read private"]).ok();
        w.pari(&["rules", "add", "--user", "deny write locked"]).ok();
        w.pari(&["diff"]).says(SECRET);

        w.run("pari diff; pari diff --json")
            .ok()
            .says("-hello")
            .says("not shown")
            .keeps_the_secret();
        let undone = w.pari(&["run", "--yes", "pari undo --force; grep -r API_KEY ."]);
        undone.says("left      .git/: this line may not change it").keeps_the_secret();
        let files = ["README", "app/.env", "private/notes", "locked", ".claude/settings.json"];
        assert_eq!(files.map(|file| w.exists(file)), [true, false, false, false, false]);
        w.sh("git log -1 --format=%s").prints("gone");
    });
}

#[test]
fn no_command_reaches_the_store_or_the_monitor() {
    as_each_user(|w| {
        w.write("work", SECRET);
        w.run("rm work").ok();
        let look = format!(
            "grep -rl {SECRET} ~/.pari/projects/*/undo && test -S ~/.pari/projects/*/monitor.socket"
        );
        w.sh(&look).ok();
        w.write(
            "look",
            &format!(
                "{}; rm -rf ~/.pari/projects/*/undo; pgrep -f 'pari --[m]onitor'",
                look.replace("&&", ";")
            ),
        );
        w.run("sh look").fails().prints("");
        w.pari(&["undo", "--since", "1h"]).ok();
        assert_eq!(w.read("work"), SECRET);
    });
}
