//! Undoing git writes, with real git as the judge.

use pari_undo::Lines;

use crate::scratch::{FORCE, Scratch};

/// Two branches, two stashes, and staged, unstaged, untracked and ignored work.
const WORK: &str = "
    seq 1000 > long; echo one > a; echo ignored > .gitignore; git add .; git commit -qm one
    git checkout -qb side; echo side > a; seq 1001 > long; git commit -qam side
    git config branch.side.description 'a setting'
    git checkout -q main; echo two > a; seq 2 1000 > long; git commit -qam two
    for n in 1 2; do echo stash$n > a; git stash -q; done";
const UNCOMMITTED: &str = "
    echo staged > a; git add a; echo unstaged >> a; mkdir new; echo x > new/file; echo y > ignored
    sleep 0.03";

const STATE: &str =
    "git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git ls-files -s
                     git stash list; git status; git config --list --local; git reflog";

const LAYOUTS: [(&str, &str); 4] = [
    ("", ""),
    ("", "git gc -q; git update-index --index-version 4"),
    ("--object-format=sha256", ""),
    ("--ref-format=reftable", ""),
];

fn repository(options: &str, more: &str) -> Scratch {
    Scratch::new(&format!("git init -qb main {options}; {WORK}\n{more}\n{UNCOMMITTED}"))
}

#[test]
fn each_destructive_git_write_is_undone_whole() {
    let lines = [
        "git reset -q --hard",
        "git reset -q --hard HEAD~",
        "git checkout -q .",
        "git clean -qfdx",
        "git stash drop -q",
        "git stash clear",
        "git branch -qD side",
        "git commit -qam more; git tag v1; git checkout -qb other",
        "git stash -q; git rebase -q -X theirs side",
        "git stash -q; ! git rebase -q side",
        "git reset -q --hard HEAD~; git branch -qD side; git stash clear
         git reflog expire --expire=now --all; git gc -q --prune=now",
        "git status; rm -rf .git a long",
    ];
    let has_reftable = Scratch::new("").sh("git init -h || true").contains("ref-format");
    for (options, more) in
        LAYOUTS.into_iter().filter(|it| has_reftable || !it.0.contains("reftable"))
    {
        let mut scratch = repository(options, more);
        let state = scratch.sh(STATE);
        let tree = scratch.snapshot();
        for line in lines {
            println!("{options} {more}: {line}");
            scratch.line(line);
            // An editor's `git status` rewrites the index.
            scratch.sh("git status || true");
            scratch.undo_latest();
            assert_eq!(scratch.snapshot(), tree);
            assert_eq!(scratch.sh(STATE), state);
            assert_eq!(scratch.sh("git fsck --strict --no-dangling 2>&1"), "");
        }
    }
}

#[test]
fn a_repository_that_the_user_has_worked_in_since_is_left_whole() {
    let mut scratch = repository("", "");
    scratch.line("git commit -qam more; git branch -qD side");
    scratch.sh("git commit -q --allow-empty -m users");
    let state = scratch.sh(STATE);
    assert_eq!(scratch.undo(Lines::Latest), [".git: Left(ChangedSince)"]);
    assert_eq!(scratch.sh(STATE), state);

    let (forced, _) = scratch.undo_with(Lines::LatestOrLeft, &[], FORCE);
    assert_eq!(
        scratch.sh("git log -1 --format=%s main; git log -1 --format=%s side"),
        "two\nside\n"
    );
    assert_eq!(scratch.undo(Lines::Only(forced)), [""; 0]);
    assert_eq!(scratch.sh(STATE), state);
}

#[test]
fn no_ref_is_restored_to_a_commit_that_git_has_pruned() {
    let mut scratch = repository("", "");
    scratch.sh("git branch loose $(git commit-tree -m loose HEAD^{tree}); rm -r .git/logs");
    scratch.line("git branch -qD loose");
    scratch.sh("git prune --expire=now");
    assert_eq!(scratch.undo(Lines::Latest), [".git: Left(GitHasPruned)"]);
    scratch.sh("git fsck");
}

#[test]
fn a_repository_in_use_is_not_touched() {
    let mut scratch = repository("", "");
    let (id, _) = scratch.line("git commit -qam more");
    scratch.sh("touch .git/index.lock");
    assert_eq!(scratch.undo(Lines::Latest), [".git: Left(GitIsBusy)"]);
    scratch.sh("rm .git/index.lock");
    assert_eq!(scratch.undo(Lines::Only(id)), [""; 0]);
}

#[test]
fn the_users_commit_during_a_line_without_a_git_write_is_not_the_lines() {
    let mut scratch = repository("", "");
    let (_, summary) = scratch.line("touch made; git commit -qm users");
    assert_eq!((summary.files, summary.git), (1, false));
    scratch.undo_latest();
    assert_eq!(scratch.sh("git log -1 --format=%s"), "users\n");
}

#[test]
fn what_is_known_of_a_remote_stays() {
    let mut scratch =
        repository("", "git init -q --bare ../remote; git remote add origin ../remote");
    scratch.line("git commit -qam pushed; git push -q origin main");
    scratch.undo_latest();
    assert_eq!(
        scratch.sh("git log -1 --format=%s; git log -1 --format=%s origin/main"),
        "two\npushed\n"
    );
}

#[test]
fn a_repository_that_a_line_made_or_moved_goes_or_returns_whole() {
    let mut scratch = repository("", "git clone -q --no-local . nested");
    let tree = scratch.snapshot();
    scratch.line("mv nested moved; git clone -q --no-local . clone");
    scratch.undo_latest();
    assert_eq!(scratch.snapshot(), tree);
    scratch.sh("git -C nested fsck; git -C nested diff --quiet HEAD");

    scratch.line("mkdir own; cd own; git init -q; git commit -q --allow-empty -m line");
    scratch.sh("git -C own branch users");
    assert_eq!(scratch.undo(Lines::Latest), ["own/.git: Left(NotEmpty)"]);
    scratch.sh("git -C own fsck; git -C own log users");
}

#[test]
fn a_linked_work_trees_head_and_index_come_back() {
    let setup = format!(
        "mkdir ../main; cd ../main; git init -qb main; {WORK}; git worktree add -q ../project side"
    );
    let mut scratch = Scratch::new(&setup);
    let state = scratch.sh(STATE);
    scratch.line("git reset -q --hard HEAD~; git checkout -qb other");
    scratch.undo_latest();
    assert_eq!(scratch.sh(STATE), state);
}

#[test]
fn clean_tracked_files_need_no_copy_until_git_lets_go_of_them() {
    let setup = "git init -q; for n in 1 2 3; do seq $n 200000 > f$n; done; sleep 0.03
                 git add .; git commit -qm big; git gc -q";
    let mut scratch = Scratch::new(setup);
    let tree = scratch.snapshot();
    scratch.line("true");
    assert!(scratch.store_bytes() < 100_000);
    scratch.line("rm f1 f3");
    scratch.undo_latest();
    assert_eq!(scratch.snapshot(), tree);

    scratch.sh("rm -rf .git");
    scratch.line("rm f2");
    scratch.undo_latest();
    assert_eq!(scratch.snapshot(), tree);
}

#[test]
fn a_file_that_git_converts_comes_back_as_it_was_on_disk() {
    for conversion in [
        "git config core.autocrlf true",
        "echo '* text eol=crlf' > sub/.gitattributes",
        "echo 'file filter=upper' > .git/info/attributes
         git config filter.upper.smudge 'tr a-z A-Z'; git config filter.upper.clean 'tr A-Z a-z'",
    ] {
        let mut scratch = Scratch::new(&format!(
            "git init -q; mkdir sub; echo text > sub/file; {conversion}; git add . 2>&1; git commit -qm one
             rm sub/file; git checkout -q .; sleep 0.03; echo > other; git add other 2>&1"
        ));
        let tree = scratch.snapshot();
        assert_ne!(scratch.sh("cat sub/file"), scratch.sh("git show HEAD:sub/file"));
        scratch.line("rm sub/file");
        scratch.undo_latest();
        assert_eq!(scratch.snapshot(), tree, "{conversion}");
    }
}

#[test]
fn only_content_that_git_does_not_hold_counts_as_destroyed() {
    let mut scratch = repository("", "");
    for (line, wanted) in [
        ("rm -r long new ignored", "ignored new/file"),
        ("git checkout -q .", "a"),
        ("git reset -q --hard", "a"),
        (": > a", "a"),
        ("git stash -qu", ""),
        ("mv new old", ""),
        ("sed -i s/staged/edited/ a", ""),
        ("git status; echo more >> a; git commit -qam more", ""),
    ] {
        let (_, summary) = scratch.line(line);
        let destroyed: Vec<_> =
            summary.destroyed.first.iter().map(|it| scratch.inner(it)).collect();
        assert_eq!(destroyed.join(" "), wanted, "{line}");
        scratch.undo_latest();
    }
}
