//! Which changes an undo takes back, and how they are shown.

use std::time::SystemTime;

use pari_undo::{FilePatch, Line, LineId, LineKind, Lines, Mode, Selection};

use crate::scratch::{FORCE, Scratch};

fn selection(lines: Lines) -> Selection {
    Selection { lines, paths: Vec::new() }
}

#[test]
fn a_file_that_has_changed_since_is_left_until_the_undo_is_forced() {
    let mut scratch = Scratch::new("echo 0 | tee a b c");
    scratch.line("echo 1 > c");
    scratch.line("echo 2 | tee a b");
    scratch.sh("echo user > a");
    assert_eq!(scratch.undo(Lines::Latest), ["a: Left(ChangedSince)"]);
    assert_eq!(scratch.sh("cat a b c"), "user\n0\n1\n");

    let (forced, _) = scratch.undo_with(Lines::LatestOrLeft, &[], FORCE);
    assert_eq!(scratch.sh("cat a b c"), "0\n0\n1\n");
    scratch.undo(Lines::Only(forced));
    assert_eq!(scratch.undo(Lines::Latest), ["a: Left(ChangedSince)"]);
    // A repeated undo goes past what it has left.
    scratch.undo_latest();
    assert_eq!(scratch.sh("cat a b c"), "user\n0\n0\n");
}

#[test]
fn a_line_that_could_not_be_undone_out_of_turn_is_undone_in_its_turn() {
    let mut scratch = Scratch::new("echo 0 > a");
    let (first, _) = scratch.line("echo 1 >> a");
    scratch.line("echo 2 >> a");
    assert_eq!(scratch.undo(Lines::Only(first)), ["a: Left(ChangedSince)"]);
    scratch.undo_latest();
    scratch.undo_latest();
    assert_eq!(scratch.sh("cat a"), "0\n");
}

#[test]
fn an_edit_between_two_lines_is_not_taken_back() {
    let mut scratch = Scratch::new("echo 0 > a");
    scratch.line("echo 1 >> a");
    scratch.sh("echo user >> a");
    scratch.line("echo 2 >> a");
    assert_eq!(scratch.undo(Lines::Since(SystemTime::UNIX_EPOCH)), ["a: Left(ChangedBetween)"]);
    assert_eq!(scratch.sh("cat a"), "0\n1\nuser\n");
}

#[test]
fn paths_and_a_dry_run_limit_what_is_touched() {
    let mut scratch = Scratch::new("mkdir d; echo 0 | tee d/a d/b c");
    scratch.line("echo 1 > d/a");
    scratch.line("rm -r d c");
    let (_, report) = scratch.undo_with(Lines::Latest, &[], Mode { dry_run: true, force: false });
    assert_eq!((report.outcomes.len(), scratch.sh("ls")), (4, String::new()));
    for wanted in ["d/a:1\n", "d/a:0\n"] {
        scratch.undo_with(Lines::Latest, &["d/a"], Mode::default());
        assert_eq!(scratch.sh("grep -r ."), wanted);
    }
    scratch.undo_latest();
    assert_eq!(scratch.sh("cat d/a d/b c"), "0\n0\n0\n");
}

#[test]
fn a_redone_line_is_the_next_to_be_undone() {
    let mut scratch = Scratch::new("");
    scratch.line("touch a");
    scratch.line("touch b");
    let (undo, _) = scratch.undo_with(Lines::Latest, &[], Mode::default());
    scratch.undo(Lines::Only(undo));
    scratch.undo_latest();
    assert_eq!(scratch.sh("ls"), "a\n");
}

#[test]
fn an_announced_write_takes_only_its_own_file_and_only_once() {
    let mut scratch = Scratch::new("");
    let kind = LineKind::Announced(scratch.root.join("new/file").into());
    let line = Line::new(LineId::random(), "Write", vec![scratch.root.clone()]);
    scratch.timeline.begin(Line { kind, ..line }, None);
    scratch.sh("touch users; mkdir new; echo tool > new/file");
    scratch.timeline.work_ahead();
    assert!(scratch.timeline.has_announced_write());
    scratch.timeline.checkpoint();
    assert_eq!(scratch.timeline.open_lines().count(), 0);
    scratch.undo_latest();
    assert_eq!(scratch.sh("ls"), "users\n");
}

#[test]
fn what_changes_beside_a_background_process_is_undone_only_by_its_id() {
    let mut scratch = Scratch::new("echo work > file");
    let id = scratch.begin("server &");
    scratch.timeline.end(id, true);
    scratch.sh("rm file");
    let plan = scratch.timeline.plan(&selection(Lines::Since(SystemTime::UNIX_EPOCH)));
    assert!(plan.lines.is_empty());
    scratch.undo(Lines::Only(plan.others[0].id));
    assert_eq!(scratch.sh("cat file"), "work\n");
}

#[test]
fn git_applies_the_patch_in_reverse() {
    let mut scratch =
        Scratch::new("seq 30 > long; printf 'a\\r\\nb\\rc' > odd; echo x > gone; ln -s a link");
    let tree = scratch.snapshot();
    scratch.line("sed -i '3d; s/^25/x/' long; chmod +x long; printf d >> odd; rm gone; echo y > new; ln -sfn b link");
    let plan = scratch.timeline.plan(&selection(Lines::Latest));
    let mut text = String::new();
    for change in &plan.changes {
        let patch =
            FilePatch::new(&scratch.inner(&change.path), change, |it| scratch.timeline.read(it));
        text.extend(patch.lines.iter().map(|line| format!("{line}\n")));
    }
    std::fs::write(scratch.root.join("../patch"), text).unwrap();
    scratch.sh("git apply -R ../patch");
    assert_eq!(scratch.snapshot(), tree);
}
