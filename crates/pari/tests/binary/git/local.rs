//! Everyday git writes work as they do outside.

use crate::world::{SECRET, User, World, as_each_user};

#[test]
fn a_commit_has_the_hosts_author_for_this_repository_and_the_users_ignores() {
    as_each_user(|w| {
        w.write("~/.ssh/work.inc", "[user]\nemail = \"$(touch run)@example.com\"\n");
        w.write("~/.config/git/ignore", "*.log\n");
        w.sh("git config --global includeIf.gitdir:$PWD/.path '~/.ssh/work.inc'; touch a a.log")
            .ok();
        w.run("git add -A").refused();
        w.approved("git add -A && git commit -qm a").just_runs();
        w.run("git show --name-only --format='%an %ae'")
            .prints("Ada Example $(touch run)@example.com\n\na");
        assert!(!w.exists("run"));
    });
}

#[test]
fn aliases_stash_and_rebase_work_from_any_folder() {
    let w = World::new(User::Ordinary);
    w.sh("git config --global alias.ci 'commit -q'; mkdir sub").ok();
    w.rule("allow bash git commit");
    w.approved("git switch -qc topic && cd sub && echo a > a && git add a").just_runs();
    w.run("cd sub && git ci -m a").just_runs();
    w.approved("echo b >> README && git stash -q && git switch -q main && git stash pop -q")
        .just_runs();
    w.run("git -C sub ci -am b || git ci -am b").ok();
    w.approved("git rebase -q main topic && GIT_SEQUENCE_EDITOR=true git rebase -qi HEAD~2")
        .just_runs();
    w.run("git log --format=%s").prints("a\nb\nstart");
}

#[test]
fn a_work_tree_outside_the_project_is_asked_for_used_and_removed() {
    as_each_user(|w| {
        w.rule("allow bash git worktree add");
        w.run("git worktree add ../trees/x").refused().says("trees/x");
        w.approved("git worktree add ../trees/x no-such-branch").fails();
        assert!(!w.exists("../trees"));
        w.approved("git worktree add -q ../trees/x").just_runs();
        w.sh("cd ../trees/x; touch a; pari run --yes 'git add a && git commit -qm a'").just_runs();
        w.approved("touch b && git -C ../trees/x commit -q --allow-empty -m b").just_runs();
        w.sh("git log -1 --format=%s x; touch ../trees/x/unsaved").prints("b");
        w.approved("git worktree remove ../trees/x").fails();
        w.approved("git worktree remove --force ../trees/x").ok();
        assert!(!w.exists("../trees/x") && !w.exists(".git/worktrees/x"));
    });
}

#[test]
fn a_work_tree_in_the_project_or_in_tmp_comes_and_goes() {
    let w = World::new(User::Ordinary);
    w.approved(
        "git worktree add -q trees/x && cd trees/x && touch a && git add a && git commit -qm a",
    )
    .just_runs();
    w.approved("git worktree move trees/x trees/y").just_runs();
    w.approved("git worktree remove trees/y").just_runs();
    w.sh("git log -1 --format=%s x; ls trees").prints("a");
    w.approved("git worktree add -q /tmp/y && cd /tmp/y && git commit -q --allow-empty -m b")
        .just_runs();
    w.approved("git worktree remove /tmp/y").just_runs();
    w.sh("git log -1 --format=%s y").prints("b");
}

#[test]
fn a_push_to_a_local_folder_asks_naming_it() {
    let w = World::new(User::Ordinary);
    w.approved("git init -q --bare ../store.git && git remote add origin ../store.git").just_runs();
    w.rule("allow bash git push");
    w.run("git push origin main").refused().says("store.git");
    w.approved("git push -qu origin main").refused();
    w.approved_by_a_person("git push -qu origin main").exits(0);
    w.sh("git -C ../store.git log --format=%s main; git config branch.main.remote")
        .prints("start\norigin");
}

#[test]
fn a_new_repository_is_used_on_the_line_that_makes_it() {
    as_each_user(|w| {
        w.sh("rm -rf .git").ok();
        w.approved("git init -q && git add -A && git commit -qm first && git log --format=%s")
            .just_runs()
            .prints("first");
        w.approved("git clone -q . copy && cd copy && git commit -q --allow-empty -m second")
            .just_runs();
        w.run("git clone -q . /tmp/x && cd /tmp/x && git commit -q --allow-empty -m third")
            .just_runs();
    });
}

#[test]
fn a_change_to_the_users_settings_is_asked_for_and_saved() {
    let w = World::new(User::Ordinary);
    w.sh("mv ~/.gitconfig ~/kept; ln -s kept ~/.gitconfig").ok();
    w.rule("allow bash git config");
    w.run("git config --global user.name Grace").refused();
    w.approved("git config --global user.name Grace").refused();
    w.approved_by_a_person("git config --global user.name Grace").exits(0);
    w.run("git config user.name").just_runs().prints("Grace");
    assert!(w.read("~/kept").contains("Grace") && w.read("~/kept").contains("ada@"));
    w.approved_by_a_person("git config --global core.pager id").shows("run a program").exits(126);
    w.sh("rm ~/.gitconfig").ok();
    w.approved("git config --global user.name Joan").just_runs();
    w.run("git config user.name").prints("Joan");
}

#[test]
fn a_stash_leaves_untracked_rules_and_settings_in_force() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "deny bash make *\n");
    w.write(".claude/settings.local.json", "{}");
    w.approved("touch a && git stash -qu").just_runs();
    w.run("make").refused();
    assert!(!w.exists("a") && w.exists(".claude/settings.local.json"));
    w.approved("git stash pop >/dev/null && git add .pari && git ls-files")
        .just_runs()
        .prints(".pari/permissions\nREADME");
}

#[test]
fn a_new_work_tree_can_be_read_on_the_line_that_makes_it() {
    let mut w = World::new(User::Ordinary);
    w.sh("mkdir ~/code; cp -a . ~/code/app; echo A=1 > ~/code/app/.env").ok();
    w.project = w.path("~/code/app");
    w.approved("git worktree add -q ../x && cat ../x/README").just_runs().prints("hello");
}

#[test]
fn a_hidden_env_file_is_neither_committed_stashed_nor_cleaned() {
    as_each_user(|w| {
        w.write(".env", SECRET);
        w.approved("touch a && git add -A && git commit -qm a && git ls-files")
            .just_runs()
            .prints("README\na");
        w.approved("touch b && git stash -qu && git clean -qfd").just_runs();
        w.run("git clean -qfdx").refused().says("the removal of");
        w.approved(
            "git stash -qa; git stash pop -q; git add -f .env; git update-index --add .env; git commit -qm env",
        );
        assert_eq!(w.read(".env"), SECRET);
        w.sh("git ls-files; git ls-tree --name-only HEAD").never_says(".env");
    });
}

#[test]
fn a_checkout_updates_tracked_settings() {
    let w = World::new(User::Ordinary);
    for (branch, text) in [("one", "deny bash rm *\n"), ("two", "deny bash mv *\n")] {
        w.write(".pari/permissions", text);
        w.write(".claude/settings.json", &format!(r#"{{"model": "{branch}"}}"#));
        w.sh(&format!("git switch -qc {branch}; git add -A; git commit -qm {branch}")).ok();
    }
    for branch in ["one", "main", "two"] {
        w.approved(&format!("git switch -q {branch} && git status -s")).just_runs().prints("");
        w.sh("git status -s").prints("");
    }
}

#[test]
fn housekeeping_that_a_commit_starts_is_finished_before_the_sandbox_ends() {
    let w = World::new(User::Ordinary);
    w.sh("for n in 1 2; do git commit -q --allow-empty -m $n; git repack -q; done; git config gc.autoPackLimit 1").ok();
    w.approved("git commit -q --allow-empty -m 3").just_runs();
    w.sh("find .git -name '*.lock' -o -name gc.pid; ls .git/objects/pack/*.pack | wc -l")
        .prints("1");
}

#[test]
fn submodules_and_work_trees_are_managed_from_a_subfolder() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir sub; git clone -q . ../lib; git config --global protocol.file.allow always").ok();
    w.sh("cd sub; pari run --yes 'git submodule add -q $HOME/../lib lib && git commit -qm lib'")
        .just_runs();
    w.sh("cd sub; pari run --yes 'git submodule -q deinit lib && git submodule -q update --init'")
        .just_runs();
    w.sh("cd sub; pari run --yes 'git worktree add -q ../../x'").just_runs();
    assert!(w.exists("sub/lib/README") && w.exists("../x/README"));
    w.sh("git status -s").prints("");
}

#[test]
fn a_commit_opens_the_users_editor_on_the_terminal() {
    let mut w = World::new(User::Ordinary);
    w.script("../bin/edit", r#"echo message?; read -r text; echo "$text" > "$1""#);
    w.set("EDITOR", "edit");
    w.on_terminal("pari run --yes 'git commit --allow-empty'")
        .shows("message?")
        .types("typed\r")
        .exits(0);
    w.sh("git log -1 --format=%s").prints("typed");
}

#[test]
fn a_hook_that_makes_a_repository_of_its_own_leaves_the_projects_alone() {
    let w = World::new(User::Ordinary);
    let hook = "#!/bin/sh\ncd $(mktemp -d); git init -q; git commit -q --allow-empty -m fixture\n";
    w.write(".git/hooks/pre-push", hook);
    w.sh("chmod +x .git/hooks/pre-push; mkdir sub; git init -q --bare ../far.git").ok();
    w.approved_by_a_person("cd sub && git push -q ../far main").exits(0);
    w.sh("git log --format=%s; git -C ../far.git log --format=%s main").prints("start\nstart");

    w.sh("echo a | tee sub/README sub/message >> README; git add sub").ok();
    w.approved("cd sub && git commit -qm one README && git commit -qF message").just_runs();
    w.sh("git log -2 --format=%s --name-only | xargs").prints("a sub/message one sub/README");
}

#[test]
fn removing_a_nested_repository_earns_a_note_that_works() {
    let w = World::new(User::Ordinary);
    w.sh("git clone -q . dep").ok();
    w.run("rm -rf dep").fails().says("pari need git-write");
    w.approved("pari need git-write -- rm -rf dep").ok();
    assert!(!w.exists("dep"));
}

#[test]
fn git_from_a_subfolder_works_where_the_line_says() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir sub out; cp README sub; git add .; git commit -qm sub
          echo 'export GIT_WORK_TREE=$PWD/out' > place.sh; echo work | tee README sub/README")
        .ok();
    w.approved("cd sub && GIT_WORK_TREE=$PWD/../out git checkout -qf main").ok();
    w.approved(". ./place.sh; git checkout -qf main").refused().says("GIT_WORK_TREE");
    w.approved("cd sub && echo README | git checkout -q --pathspec-from-file=-").ok();
    let files = ["README", "sub/README", "out/README"].map(|file| w.read(file));
    assert_eq!(files, ["work\n", "hello\n", "hello\n"]);
}

#[test]
fn updating_submodules_asks_only_where_there_are_some() {
    let w = World::new(User::Ordinary);
    let update = "git submodule sync && git submodule update --init --recursive";
    w.run(update).just_runs();
    w.run(&format!("touch .gitmodules; {update}")).refused().says("a git write");
    w.run(update).refused().says("allow bash git submodule update");
}
