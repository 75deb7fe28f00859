//! What "this repo" saves is the user's own: git neither commits it nor takes it away.

use crate::world::{User, World};

const TAG: &str = "git tag --force v1";

/// Answers "this repo" to a line.
fn answer(w: &World, line: &str) {
    w.on_terminal(&format!("pari run '{line}'")).shows("> no").types("r").exits(0);
}

#[test]
fn an_answer_is_not_swept_into_a_commit_and_holds_on_every_branch() {
    let w = World::new(User::Ordinary);
    w.sh("git switch -qc work; echo more >> README").ok();
    answer(&w, "git add -A && git commit -qm more");
    w.sh("git ls-files; git status --short").prints("README");
    w.sh("git switch -q main; echo other >> README").ok();
    w.run("git add -A && git commit -qm other").just_runs();

    // A team can still commit the file.
    w.sh(
        "git add --force .pari/permissions; git commit -qm rules; git show HEAD:.pari/permissions",
    )
    .prints("allow bash git add\nallow bash git commit");
}

#[test]
fn an_added_rule_is_not_swept_into_a_commit_either() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "deny bash nc\n");
    w.sh("git add -An").prints("add '.pari/permissions'");
    w.rule("allow bash git add");
    w.rule("allow bash git commit");
    w.run("git add -A && git ls-files").prints("README");
    w.sh("grep -c '^[*].*permissions' .git/info/exclude").prints("1");
}

#[test]
fn an_answer_leaves_a_teams_committed_file_alone() {
    let w = World::new(User::Ordinary);
    w.sh("git switch -qc team; pari rules add 'deny bash nc'; git add -f .pari; git commit -qm rules")
        .ok();
    answer(&w, TAG);
    w.sh("git status --short").prints("");
    w.sh("git switch -q main; git worktree add -q ../other").ok();
    w.run(TAG).ok();
    w.sh(&format!("cd ../other; pari check '{TAG}'")).ok();
    w.pari(&["--no-trust", "run", TAG]).refused();

    let listed = w.pari(&["rules", "list"]).says("allow bash git tag").stdout;
    let rule = listed.lines().find(|it| it.starts_with("allow")).unwrap().split("  #").next();
    w.pari(&["rules", "remove", rule.unwrap()]).ok();
    w.run(TAG).refused();
    answer(&w, TAG);
    w.sh("git switch -qf team; pari rules list; pari trust off").ok();
    w.run(TAG).refused();
}

#[test]
fn an_answer_survives_a_branch_whose_committed_file_replaces_the_users() {
    let w = World::new(User::Ordinary);
    w.write(".pari/permissions", "deny bash nc\n");
    w.sh("git switch -qc team; git add -A; git commit -qm rules; git switch -q main").ok();
    answer(&w, TAG);
    w.sh("git switch -q team; cat .pari/permissions").prints("deny bash nc");
    w.run(TAG).ok();
    w.sh("git switch -q main").ok();
    w.run(TAG).ok();
}

#[test]
fn an_answer_that_the_user_deletes_is_gone_for_good() {
    let w = World::new(User::Ordinary);
    answer(&w, TAG);
    w.write(".pari/permissions", "deny bash nc\n");
    w.run(TAG).refused();
    w.sh("git add --force .pari/permissions").ok();
    w.run(TAG).refused();
}
