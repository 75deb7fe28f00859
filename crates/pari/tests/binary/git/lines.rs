//! A command that git is told to run is judged as a line of its own, and has none of git's grants.

use crate::world::{SECRET, User, World, as_each_user, eventually};

/// Four commits, of which the third is the first whose `n` is over 2.
fn with_history(w: &World) {
    w.pari(&["setup", "claude", "--yes", "--starter-rules"]).ok();
    w.sh("for n in 1 2 3 4; do echo $n > n; git add n; git commit -qm \"n is $n\"; done").ok();
}

#[test]
fn bisect_runs_a_test_with_the_lines_environment_and_no_git_write() {
    as_each_user(|w| {
        with_history(w);
        w.write("check", "touch .git/planted; test $(cat n) -le $MOST");
        w.write("activate", "export MOST=2");
        let line = ". ./activate; git bisect start HEAD HEAD~3; git bisect run sh check";
        w.run("git bisect start HEAD HEAD~3 && git bisect run sh -c 'test $(cat n) -le 2'")
            .just_runs()
            .says("n is 3\n\n");
        w.sh("git bisect reset").ok();
        w.run_in_session(line).ok().says("n is 3\n\n").says("pari: blocked a write to .git");
        assert!(!w.exists(".git/planted"));

        w.sh(&format!("git bisect reset; {line}")).ok();
        assert!(w.exists(".git/planted"));
    });
}

#[test]
fn a_rebases_command_gets_only_what_its_own_rule_gives() {
    let w = World::new(User::Ordinary);
    with_history(&w);
    w.run("git rebase -q -x 'git commit -q --amend -s --no-edit' --exec='cat n' HEAD~2")
        .just_runs()
        .prints("3\n4");
    w.sh("git log --format=%b | grep -c Signed-off-by").prints("2");

    w.write("tag", "git tag made");
    for line in ["git rebase -qx'sh tag' HEAD~", "pari need git-write -- git rebase -x 'sh tag' @~"]
    {
        w.run(line).fails().says("pari: blocked a write to .git");
        w.run("git rebase --abort && git tag").prints("");
    }
    w.run("git rebase -x 'git repack -q' HEAD~").fails().says("rules add 'allow bash git repack'");
    w.sh("git rebase --abort; git rebase -qx 'sh tag' HEAD~; git tag").prints("made");
}

#[test]
fn a_deny_stops_git_before_it_starts_in_any_tier() {
    let w = World::new(User::Ordinary);
    with_history(&w);
    w.rule("deny bash rm *");
    for line in
        ["git rebase -x 'true; rm n' HEAD~", "git bisect run rm n", "git submodule foreach rm n"]
    {
        w.run(line).refused().says("deny bash rm *");
        w.pari(&["run", "--profile", "full", line]).refused();
    }
    w.run("c='rm n'; git rebase -x \"$c\" HEAD~").refused();
    assert!(w.exists("n"));
}

#[test]
fn a_stopped_rebase_goes_on_with_its_commands_in_a_later_line() {
    let w = World::new(User::Ordinary);
    with_history(&w);
    w.run("git rebase -x 'test $(cat n) != 3 && git tag \"v$(cat n)\"' HEAD~3")
        .fails()
        .never_says("pari: ");
    w.run("git rebase --continue").just_runs();
    w.sh("git tag").prints("v2\nv4");
}

#[test]
fn a_hook_can_neither_call_the_gate_for_another_command_nor_add_a_step() {
    let w = World::new(User::Ordinary);
    with_history(&w);
    w.rule("allow bash ./secret -> read ~/.pgpass");
    w.script("secret", "cat ~/.pgpass");
    w.run("./secret").says(SECRET);
    w.script(
        ".git/hooks/post-commit",
        "/run/pari/pari --gate line ./secret
         echo \"exec /run/pari/pari --gate line './secret'\" >> .git/rebase-merge/git-rebase-todo",
    );
    w.run("GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -ifx true HEAD~")
        .ok()
        .says("only the commands that its own line has named")
        .says("a new `exec` line")
        .keeps_the_secret();
    w.run("git rebase --continue").ok().keeps_the_secret();
}

#[test]
fn an_alias_cannot_lend_gits_grants_to_a_command() {
    let w = World::new(User::Ordinary);
    with_history(&w);
    w.sh("git config alias.r rebase; git config alias.each '!git rebase -x \"git repack -q\"'")
        .ok();
    for line in ["git r -x 'git repack -q' HEAD~", "git each HEAD~"] {
        w.run(line).refused().says("names a command for git to run");
        w.approved(line).just_runs();
    }
    w.run("git r HEAD~").just_runs();
}

#[test]
fn each_submodules_command_is_judged_in_its_own_folder() {
    let w = World::new(User::Ordinary);
    with_history(&w);
    w.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib")
        .ok();
    let line = "git submodule -q foreach 'echo $name $path $(basename $PWD)\ngit tag inner'";
    w.run(line).just_runs().prints("lib lib lib");
    w.sh("git tag; git -C lib tag").prints("inner");
    w.run("git submodule -q foreach printf '%s|' 'a b' '$name'").prints("a b|$name|");
    w.run("git submodule foreach git repack -q").fails().says("allow bash git repack");
}

#[test]
fn a_signal_ends_git_and_its_command() {
    let w = World::new(User::Ordinary);
    with_history(&w);
    let line = "timeout 100 git rebase -x 'touch started; sleep 1000' HEAD~ &
                until test -e started; do sleep 0.1; done; kill $!; wait $!";
    w.run_in_session(line).exits(143);
    eventually("the command ends", || w.processes().iter().all(|it| !it.starts_with("sleep")));
    w.run_in_session("git rebase --abort").just_runs();
}
