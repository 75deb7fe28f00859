//! What a git write plants for the host to run is set aside.

use std::process::Stdio;

use crate::world::{Outcome, SECRET, User, World, as_each_user, eventually};

const PLANT: &str =
    "echo id > .git/hooks/post-merge; git config core.fsmonitor id; git config pull.ff only";

/// Hooks in the work tree, as husky keeps them: any command can change what they do.
fn with_hook(w: &World, text: &str) {
    w.script(".husky/pre-commit", text);
    w.sh("git config core.hooksPath .husky").ok();
}

#[track_caller]
fn assert_only_the_harmless_stayed(w: &World) {
    assert!(!w.exists(".git/hooks/post-merge"));
    w.sh("git config core.fsmonitor || git config pull.ff").prints("only");
}

#[test]
fn a_hook_runs_but_what_it_plants_is_set_aside() {
    as_each_user(|w| {
        with_hook(w, PLANT);
        w.approved("git commit --allow-empty -m x").ok().says("post-merge").says("core.fsmonitor");
        assert_only_the_harmless_stayed(w);
    });
}

#[test]
fn what_was_planted_before_pari_was_killed_is_set_aside_and_named_at_the_next_start() {
    as_each_user(|w| {
        with_hook(w, &format!("{PLANT}; touch planted; sleep 600"));
        let mut pari = w
            .command(&["pari", "run", "--yes", "git commit --allow-empty -m x"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the hook has planted", || w.exists("planted"));
        assert!(w.exists(".git/hooks/post-merge"));
        pari.kill().unwrap();
        pari.wait().unwrap();
        eventually("the sandboxes end", || w.processes().is_empty());
        // The monitor does it, so the host's git is safe before any further call.
        eventually("the hook is set aside", || !w.exists(".git/hooks/post-merge"));
        w.run("true").ok().says("post-merge");
        assert_only_the_harmless_stayed(w);
    });
}

#[test]
fn a_submodules_hooks_are_protected_and_watched_too() {
    let w = World::new(User::Ordinary);
    w.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib").ok();
    let plant = "echo id > .git/modules/lib/hooks/post-merge";
    with_hook(&w, plant);
    w.run(".husky/pre-commit").fails();
    w.approved("git commit -m lib").ok().says("post-merge");
    assert!(!w.exists(".git/modules/lib/hooks/post-merge"));
}

#[test]
fn what_the_approved_command_is_for_stays() {
    let w = World::new(User::Ordinary);
    w.rule("allow bash git config");
    w.run("git config user.name Grace").just_runs();
    w.run("git config core.hooksPath .husky").refused();
    w.approved("git config core.hooksPath .husky && git clone -qc core.pager=less . copy")
        .just_runs();
    w.sh("git config core.hooksPath; git -C copy config core.pager").prints(".husky\nless");

    w.script("../bin/pre-commit", "echo id > .git/hooks/pre-commit; git config core.pager id");
    w.approved("pre-commit install").ok().says("core.pager").never_says("hooks/pre-commit");
    assert!(w.exists(".git/hooks/pre-commit"));
}

#[test]
fn an_install_finishes_without_setting_up_hooks_and_says_so() {
    let w = World::new(User::Ordinary);
    w.write(
        "package.json",
        r#"{"scripts": {"prepare": "git config core.hooksPath .husky || true"}}"#,
    );
    w.run("npm install --offline --no-audit --no-update-notifier")
        .ok()
        .says("blocked a write to .git");
    w.sh("git config core.hooksPath").fails();
}

#[test]
fn a_repository_that_a_script_or_its_line_makes_keeps_nothing_planted() {
    let w = World::new(User::Ordinary);
    w.script("scaffold", &format!("git init -q $1; cd $1; {PLANT}"));
    w.run("./scaffold made").ok().says("post-merge");
    w.script("plant", &format!("cd $1; {PLANT}"));
    w.approved("git init -q fresh && ./plant fresh").says("post-merge");
    w.approved("git clone -q . cloned && ./plant cloned").says("post-merge");
    w.run("mkdir staged && ./scaffold staged/x && mv staged moved").says("post-merge");
    w.run("touch .env.{1..99}; ./scaffold late").says("post-merge");
    for top in ["made", "fresh", "cloned", "moved/x", "late"] {
        assert!(!w.exists(&format!("{top}/.git/hooks/post-merge")), "{top}");
        w.sh(&format!("git -C {top} config core.fsmonitor")).fails();
    }
}

#[test]
fn a_script_cannot_make_a_git_folder_of_a_plain_one() {
    let w = World::new(User::Ordinary);
    w.sh("cp -r .git store; git config -f store/config core.fsmonitor planted").ok();
    for (top, point) in [
        ("file", "echo 'gitdir: ../store' > .git"),
        ("link", "ln -s ../store .git"),
        ("early", "echo 'gitdir: ../later' > .git"),
    ] {
        w.script("point", &format!("mkdir {top}; cd {top}; {point}"));
        w.run("./point").ok().says("kept elsewhere");
        assert!(!w.exists(&format!("{top}/.git")), "{top}");
    }

    w.script(
        "honest",
        "git clone -q . own; git -C own worktree add -q ../tree; mkdir marked; touch marked/.git
         git clone -q . /tmp/scratch; git -C /tmp/scratch worktree add -q $PWD/scratch",
    );
    w.run("./honest").just_runs();
    assert!(["tree", "marked", "scratch"].iter().all(|top| w.exists(&format!("{top}/.git"))));
}

#[test]
fn a_submodule_is_watched_whatever_its_name() {
    let w = World::new(User::Ordinary);
    let module = ".git/modules/x.set-aside";
    let plant = format!("mkdir -p {module}/hooks; touch {module}/HEAD {module}/hooks/post-merge");
    w.script(".git/hooks/pre-commit", &plant);
    w.approved("git commit -q --allow-empty -m next").ok().says("post-merge");
    assert!(!w.exists(&format!("{module}/hooks/post-merge")));
}

#[test]
fn a_folder_that_git_would_take_for_a_bare_repository_keeps_nothing_planted() {
    let w = World::new(User::Ordinary);
    let plant = "printf '[core]\\nfsmonitor = planted\\n' >>";
    let begin =
        |top| format!("mkdir {top}; echo 'ref: refs/heads/x' > {top}/HEAD; {plant} {top}/config");
    let end = |top| format!("mkdir {top}/objects {top}/refs");
    let assert_mended = |line: &str, top: &str| {
        w.run(line).ok().says("core.fsmonitor");
        w.sh(&format!("git -C {top} rev-parse --is-inside-git-dir")).prints("true");
        w.sh(&format!("git -C {top} config core.fsmonitor")).fails();
    };
    assert_mended(&format!("{}; {}", begin("whole"), end("whole")), "whole");
    assert_mended(&format!("ln -s whole/config link; {plant} link"), "whole");
    assert_mended(&format!("{plant} link; mv whole later"), "later");
    assert_mended(&format!("{}; {}; mv first moved", begin("first"), end("first")), "moved");
    w.run(&begin("halves")).just_runs();
    assert_mended(&end("halves"), "halves");

    // What the user puts there, or has committed, stays.
    w.sh("git -C moved config core.pager less; git switch -qc fixture; git init -q --bare kept
          touch kept/{objects,refs}/.keep; git -C kept config core.pager less
          git add kept; git commit -qm fixture; git switch -q main")
        .ok();
    w.approved("git switch -q fixture && git init -q --bare store.git").just_runs();
    w.sh("git -C moved config core.pager; git -C kept config core.pager").prints("less\nless");
}

#[test]
fn a_bare_repository_of_the_users_keeps_nothing_planted_and_scripts_can_still_use_it() {
    as_each_user(|w| {
        w.sh("git init -q --bare fixture.git; git -C fixture.git config core.pager less").ok();
        w.script("fixture.git/hooks/update", "true");
        w.script(
            "plant",
            "cd fixture.git; printf '#!/bin/sh\\ntouch ../ran\\n' > hooks/pre-receive
             chmod +x hooks/pre-receive; git config core.fsmonitor planted",
        );
        w.run("./plant").ok().says("pre-receive").says("core.fsmonitor");
        w.sh("git push -q fixture.git main; git -C fixture.git config core.pager").prints("less");
        assert!(!w.exists("ran") && w.exists("fixture.git/hooks/update"));
        w.sh("git -C fixture.git config core.fsmonitor").fails();
        w.sh("./plant; git push -q fixture.git main:control").ok();
        assert!(w.exists("ran"));

        w.script(
            "suite",
            "set -e; git push -q fixture.git main:pushed; git -C fixture.git rev-parse -q pushed
             rm -r fixture.git; git init -q --bare fixture.git; git push -q fixture.git main",
        );
        w.run("./suite").ok().never_says("set-aside");
        w.run("rm -r fixture.git").ok();
    });
}

#[test]
fn a_credential_in_gits_settings_stays_hidden_when_the_host_saves_them() {
    as_each_user(|w| {
        w.sh(&format!("git config http.extraHeader 'X-Key: {SECRET}'")).ok();
        for start in ["./wait", "git commit --allow-empty -m x"] {
            for script in ["wait", ".git/hooks/pre-commit"] {
                w.script(
                    script,
                    "touch up; until rm go 2>&-; do sleep 0.1; done; cat .git/config >&2",
                );
            }
            let mut command = w.command(&["pari", "run", "--yes", start]);
            let pari = command.stderr(Stdio::piped()).spawn().unwrap();
            eventually("the command starts", || std::fs::remove_file(w.path("up")).is_ok());
            w.sh("git config --add user.name Grace").ok();
            w.write("go", "");
            Outcome::new(start.into(), pari.wait_with_output().unwrap())
                .ok()
                .says("[core]")
                .keeps_the_secret();
        }
    });
}

#[test]
fn cleaned_settings_are_seen_at_once_and_saving_them_ends_no_server() {
    as_each_user(|w| {
        w.sh(&format!("git config http.extraHeader 'X-Key: {SECRET}'")).ok();
        w.rule("allow bash git config");
        w.run_in_session("sleep 600 > /dev/null 2>&1 &").just_runs();
        let line = "git config user.name Grace && grep Grace .git/config";
        w.run_in_session(line).just_runs().says("Grace");
        w.run_in_session("pgrep sleep && cat .git/config").just_runs().keeps_the_secret();
    });
}

#[test]
fn a_conflict_in_settings_is_left_to_be_resolved_if_neither_side_switches_pari_off() {
    let w = World::new(User::Ordinary);
    w.sh(r#"mkdir .claude; on() { git switch -qC $1 $2; echo "$3" > .claude/settings.json
                                  git add .; git commit -qm $1; }
            on main main {}; on plain main '{"model": "a"}'; on off main '{"disableAllHooks": true}'
            on main main '{"model": "b"}'"#)
        .ok();
    w.approved("git merge plain").fails().never_says("set aside");
    assert!(w.read(".claude/settings.json").starts_with("<<<<<<<"));
    w.approved("git merge --abort").just_runs();
    w.approved("git merge off").exits(126).says("taken back").says("disableAllHooks");
    w.sh("git status --porcelain").prints("");
}
