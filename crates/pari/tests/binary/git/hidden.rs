//! git neither misses nor deletes a tracked file that a sandbox hides.

use crate::world::{SECRET, User, World, as_each_user};

/// A tracked folder and a tracked file under `deny read`, and an untracked secret in that folder.
fn hide_tracked_files(w: &World) {
    w.sh("mkdir -p secrets/sub; echo old | tee secrets/sub/prod.yaml conf.yml
          echo .pari > .gitignore; git add . && git commit -qm more")
        .ok();
    w.write("secrets/key", SECRET);
    w.rule("deny read secrets/**");
    w.rule("deny read conf.yml");
}

#[test]
fn a_commit_keeps_tracked_files_that_a_rule_hides() {
    as_each_user(|w| {
        hide_tracked_files(w);
        for commit in ["git commit -qam x", "git add -A && git commit -qm x", "git commit -qm x ."]
        {
            w.approved(&format!("echo more >> README && {commit}")).just_runs();
            w.sh("git show --name-status --format=").prints("M\tREADME");
        }
        w.approved("echo more >> README && git stash -qu && git stash pop -q").just_runs();
        w.run("git status -s; git diff --name-only").just_runs().prints("M README\nREADME");
        w.run_in_session("git diff --name-only").just_runs().prints("README");
        w.run("cat secr?ts/sub/* con?.yml || git grep old").fails();
        assert_eq!(w.read("secrets/key"), SECRET);
    });
}

#[test]
fn a_checkout_updates_them_and_its_hook_reads_nothing_that_git_lacks() {
    let w = World::new(User::Ordinary);
    hide_tracked_files(&w);
    w.sh("git switch -qc next; echo new > secrets/sub/prod.yaml; git commit -qam new
          git switch -qc last; echo new > conf.yml; git commit -qam new; git switch -q main
          printf '#!/bin/sh\ncat secrets/key > seen; echo ran >> seen' > .git/hooks/post-checkout
          chmod +x .git/hooks/post-checkout")
        .ok();
    w.approved("git switch -q next").ok();
    assert_eq!([w.read("secrets/sub/prod.yaml"), w.read("seen")], ["new\n", "ran\n"]);
    w.approved("git switch -q last").says("git checkout -- conf.yml");
    w.sh("git checkout conf.yml").ok();
    w.sh("git switch -q main; cat seen").prints(&format!("{SECRET}ran"));
}

#[test]
fn a_change_that_is_not_staged_stays_hidden_and_stops_git_with_a_note() {
    let w = World::new(User::Ordinary);
    hide_tracked_files(&w);
    w.write("secrets/sub/prod.yaml", SECRET);
    w.run("git diff").keeps_the_secret();
    w.approved("echo more >> README && git commit -qam x")
        .fails()
        .says("git update-index --skip-worktree secrets/sub/prod.yaml");
    w.sh("git update-index --skip-worktree secrets/sub/prod.yaml").ok();
    w.approved("git commit -qam x").just_runs();
    w.sh("git show --name-status --format=").prints("M\tREADME");
}

#[test]
fn a_tracked_credential_is_neither_shown_nor_deleted() {
    as_each_user(|w| {
        w.sh("mv ~/.ssh ssh && ln -s $PWD/ssh ~/.ssh; git add . && git commit -qm ssh").ok();
        for commit in ["git commit -qam x", "git add -A && git commit -qm x", "git commit -qm x ."]
        {
            w.approved(commit).fails().says("git tracks ssh/id_ed25519 but cannot read it");
        }
        w.run("git diff").keeps_the_secret();
        w.approved("echo more >> README && git commit -qm x README").ok();
        w.sh("git ls-tree -r --name-only HEAD").prints("README\nssh/id_ed25519");
    });
}

#[test]
fn a_dotenv_that_commands_could_read_stays_in_sight_wherever_it_goes() {
    let w = World::new(User::Ordinary);
    w.sh("mkdir api; echo A=1 > api/.env.test; git add . && git commit -qm api").ok();
    w.run("mv api server").just_runs();
    w.approved("git add -A && git commit -qm move && git rm -rq --cached .").just_runs();
    w.approved("git add . && git ls-files").prints("README\nserver/.env.test");

    w.run("echo B=2 > .env; mkdir draft; echo C=3 > draft/.env; mv draft web").just_runs();
    w.run("chmod 600 .env").just_runs();
    w.run("cat .env web/.env").just_runs().prints("B=2\nC=3");
    w.write(".env", SECRET);
    w.run("cat .en?").keeps_the_secret();
}

#[test]
fn a_hidden_dotenv_is_ignored_in_its_own_repository_and_no_other() {
    let w = World::new(User::Ordinary);
    w.sh("git worktree add -q trees/x; git init -q inner; touch trees/x/a inner/a").ok();
    [".env", "trees/x/.env", "inner/.env"].iter().for_each(|file| w.write(file, SECRET));
    for folder in ["trees/x", "inner"] {
        w.approved(&format!("cd {folder} && git add -A && git diff --cached --name-only"))
            .just_runs()
            .prints("a");
    }
    w.write("release.sh", "cd inner; git rm -q --cached a; git add -A; git ls-files");
    w.approved("pari need git-write -- sh release.sh").prints("a");
    w.run("git status -s; git -C inner status -s").never_says(".env");
    w.run("cd $(mktemp -d) && git init -q && echo x > .env && git add .env").just_runs();
}

#[test]
fn a_checkout_stops_at_a_hidden_dotenv_and_a_commit_never_takes_the_text_in_its_place() {
    let w = World::new(User::Ordinary);
    w.sh(
        "git switch -qc other; echo A=1 > .env; git add .env; git commit -qm env; git switch -q -",
    )
    .ok();
    w.write(".env", SECRET);
    for command in ["switch", "merge", "rebase"] {
        w.approved(&format!("git {command} other")).fails().says("would be overwritten");
    }
    w.run("git log --format=%s").prints("start");
    for way in ["git add -N .env", "git update-index --split-index"] {
        w.sh(way).ok();
        w.approved("git commit -qam work").fails().says("git tracks .env but cannot read it");
    }
    assert_eq!(w.read(".env"), SECRET);
}

#[test]
fn a_file_that_a_checkout_cannot_put_in_a_hidden_folder_is_not_taken_for_deleted() {
    let w = World::new(User::Ordinary);
    w.sh("git switch -qc other; mkdir secrets; touch secrets/a; git add .; git commit -qm a
          git switch -q -")
        .ok();
    w.write("secrets/key", SECRET);
    w.rule("deny read secrets");
    w.approved("git switch -q other").says("git checkout -- secrets/a");
    w.approved("echo more >> README; git commit -qam x").fails().says("git tracks secrets/a");
    w.sh("git checkout -- secrets/a; git update-index --split-index").ok();
    w.approved("git commit -qam x").just_runs();
    w.sh("git show --name-status --format=").prints("M\tREADME");
}

#[test]
fn a_copy_of_what_a_rule_hides_is_hidden_too() {
    let w = World::new(User::Ordinary);
    w.sh("echo A=1 > .env.production; git add .; git commit -qm env").ok();
    w.write(".env.production", SECRET);
    w.rule("deny read .env.production");
    w.run("true").just_runs();
    w.sh("cp .env.production .env; cat .env").says(SECRET);
    w.run("cat .en?").says("is hidden").keeps_the_secret();
}

#[test]
fn what_a_checkout_starts_can_load_a_hidden_dotenv() {
    let w = World::new(User::Ordinary);
    w.script(".git/hooks/post-checkout", "set -e; . ./.env");
    w.write(".env", SECRET);
    w.approved("git switch -qc other").ok().says(".env is hidden");
}

#[test]
fn a_forced_add_of_a_redacted_file_gets_a_note_that_mends_it() {
    let w = World::new(User::Ordinary);
    w.write("sub/.env", &format!("API_TOKEN={SECRET}\n"));
    w.write("sub/a", "");
    for line in ["git add -f sub/.env", "cd sub && git add -f .", "git stash --all"] {
        w.approved(line).fails().says("git cannot store sub/.env").says("with ':!sub/.env'");
    }
    w.approved("git add -f . ':!sub/.env' && git ls-files sub").just_runs().prints("sub/a");
    w.sh("git add -f sub/.env; git show :sub/.env").says(SECRET);
}
