//! What is kept and what is not, and the store's bounds.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use pari_undo::{Bounds, Lines, Timeline};

use crate::scratch::{FORCE, Scratch};

#[test]
fn a_large_file_survives_deletion_and_replacement_but_not_a_write_in_place() {
    let mut scratch = Scratch::new("echo start > big; truncate -s 65M big");
    for line in ["rm big", "echo new > other; mv other big", "mv big moved", "chmod 600 big"] {
        let (_, summary) = scratch.line(line);
        assert_eq!(summary.lost.count, 0);
        scratch.undo_latest();
        assert_eq!(
            scratch.sh("ls; head -1 big; stat -c '%s %a' big"),
            "big\nstart\n68157440 644\n"
        );
    }
    assert!(scratch.store_bytes() < 100_000);

    let (_, summary) = scratch.line("sleep 0.02; echo more >> big");
    assert_eq!(summary.lost.count, 1);
    assert_eq!(scratch.undo(Lines::Latest), ["big: Left(NotKept)"]);
}

#[test]
fn a_large_file_survives_with_the_store_on_another_file_system() {
    let other = tempfile::tempdir_in("/dev/shm").unwrap();
    let setup = "echo start > big; truncate -s 65M big";
    let mut scratch = Scratch::with(setup, |options| options.store = other.path().join("store"));
    assert_ne!(other.path().metadata().unwrap().dev(), scratch.root.metadata().unwrap().dev());
    scratch.line("rm big");
    scratch.reopen();
    scratch.undo_latest();
    assert_eq!(scratch.sh("head -1 big; stat -c %s big"), "start\n68157440\n");
}

#[test]
fn only_folders_that_a_tool_rebuilds_are_left_out_and_they_are_named() {
    let mut scratch = Scratch::new(
        "mkdir -p node_modules/x target .venv/bin src/target build notes vendor/node_modules
         touch target/CACHEDIR.TAG .venv/pyvenv.cfg notes/pyvenv.cfg
         for f in node_modules/x src/target build notes vendor/node_modules; do echo $f > $f/file; done
         git init -q; git add vendor; echo unstaged >> vendor/node_modules/file",
    );
    let (_, summary) = scratch.line("echo more >> node_modules/x/file; mkdir src/__pycache__");
    assert_eq!(summary.files, 0);
    scratch.line("rm -r node_modules target .venv src/target build notes vendor");
    let named = [".venv: Rebuildable", "node_modules: Rebuildable", "target: Rebuildable"];
    assert_eq!(scratch.undo(Lines::Latest), named);
    let kept = scratch.sh("cat src/target/file build/file notes/file vendor/node_modules/file");
    assert_eq!(kept, "src/target\nbuild\nnotes\nvendor/node_modules\nunstaged\n");
}

#[test]
fn what_a_person_keeps_in_a_build_tools_output_folder_comes_back() {
    let mut scratch = Scratch::new(
        "touch build.gradle pom.xml; mkdir -p build/{classes,scripts} target/classes
         touch {build,target}/classes/A.class; echo mine | tee build/scripts/release target/notes",
    );
    let (_, summary) = scratch.line("rm -r build target");
    assert_eq!(summary.destroyed.count, 2);
    let named = ["build/classes: Rebuildable", "target/classes: Rebuildable"];
    assert_eq!(scratch.undo(Lines::Latest), named);
    assert_eq!(scratch.sh("cat build/scripts/release target/notes"), "mine\nmine\n");
}

#[test]
fn packages_that_a_line_has_moved_aside_are_not_deleted_by_its_undo() {
    let mut scratch = Scratch::new("mkdir node_modules; touch node_modules/{.package-lock.json,x}");
    scratch.line("mv node_modules node_modules.bak; touch new");
    scratch.undo(Lines::Latest);
    assert_eq!(
        scratch.sh("ls . node_modules.bak"),
        ".:\nnode_modules.bak\n\nnode_modules.bak:\nx\n"
    );
}

#[test]
fn a_line_cannot_take_a_folder_out_of_its_checkpoint() {
    let mut scratch = Scratch::new("mkdir src; echo work > src/file");
    let tree = scratch.snapshot();
    let id = scratch.begin("hide and delete");
    scratch.sh("touch src/CACHEDIR.TAG");
    scratch.timeline.checkpoint();
    scratch.sh("rm src/file");
    scratch.timeline.end(id, false);
    scratch.undo_latest();
    assert_eq!(scratch.snapshot(), tree);
}

#[test]
fn what_one_line_plants_takes_no_file_out_of_cover_for_a_later_one() {
    for (file, plant) in [
        ("src/file", "touch src/CACHEDIR.TAG"),
        ("cache/deep/file", "touch cache/CACHEDIR.TAG"),
        ("app/lib/file", "touch app/pyvenv.cfg"),
        ("modules/file", "touch modules/.yarn-integrity"),
        ("_build/file", "touch mix.exs"),
        ("target/doc/file", "touch Cargo.toml"),
        ("src/file", "mv src a; touch a/CACHEDIR.TAG; cp -r a src; rm -r a"),
        ("cache/file", "mv cache a; mkdir cache; touch cache/CACHEDIR.TAG; mv a/file cache"),
    ] {
        let mut scratch = Scratch::new(&format!("mkdir -p $(dirname {file}); echo work > {file}"));
        scratch.line(plant);
        // A new monitor lists every folder again, while no line is open.
        scratch.reopen();
        scratch.timeline.checkpoint();
        let tree = scratch.snapshot();
        let (_, summary) = scratch.line(&format!("rm {file}"));
        assert_eq!(summary.destroyed.count, 1, "{plant}");
        scratch.undo_latest();
        assert_eq!(scratch.snapshot(), tree, "{plant}");
    }
}

#[test]
fn a_cache_that_is_tagged_after_its_first_files_is_still_left_out() {
    for is_in_line in [true, false] {
        let mut scratch = Scratch::new("true");
        scratch.timeline.checkpoint();
        let id = is_in_line.then(|| scratch.begin("check types"));
        scratch.sh("mkdir .mypy_cache; echo 1 > .mypy_cache/first");
        scratch.timeline.work_ahead();
        scratch.sh("touch .mypy_cache/CACHEDIR.TAG");
        if let Some(id) = id {
            scratch.timeline.end(id, false);
        }
        assert_eq!(scratch.line("rm .mypy_cache/first").1.files, 0);
    }
}

#[test]
fn a_notable_file_in_a_folder_that_a_tool_rebuilds_comes_back() {
    let mut scratch = Scratch::new("mkdir -p .next/app; echo real | tee .next/app/{.env,page.js}");
    for script in ["rm -r .next", "rm -r .next; mkdir -p .next/app; echo other > .next/app/.env"] {
        scratch.line(script);
        scratch.undo(Lines::Latest);
        assert_eq!(scratch.sh("ls -A .next/app; cat .next/app/.env"), ".env\nreal\n");
    }
}

#[test]
fn lines_without_a_pause_between_them_keep_the_store_within_its_bound() {
    const BOUND: u64 = 1 << 20;
    let bounds = Some(Bounds { bytes: BOUND, ..Bounds::default() });
    let mut scratch = Scratch::with("true", |options| options.bounds = bounds);
    for _ in 0..40 {
        scratch.line("head -c 100000 /dev/urandom > output");
        let sizes = scratch.sh("find ../store -type f -printf '%s\\n'");
        assert!(sizes.lines().map(|size| size.parse::<u64>().unwrap()).sum::<u64>() <= BOUND);
    }
    scratch.undo_latest();
}

#[test]
fn notable_paths_are_found_at_any_depth_even_where_nothing_is_kept() {
    for bounds in [Some(Bounds::default()), None] {
        let setup = "mkdir -p node_modules/a/b; touch node_modules/a/b/.env";
        let mut scratch = Scratch::with(setup, |options| options.bounds = bounds);
        let id = scratch.begin("plant");
        scratch.sh("mkdir -p x/y; git init -q x/y; mv x node_modules/a; touch .env");
        scratch.timeline.checkpoint();
        let touched: Vec<_> =
            scratch.timeline.touched(id).iter().map(|it| scratch.inner(it)).collect();
        assert_eq!(touched, [".env", "node_modules/a/x/y/.git"]);
        assert_eq!(scratch.timeline.notable_paths().count(), 3);
    }
}

#[test]
fn a_write_under_another_name_of_the_same_file_is_noticed() {
    let mut scratch = Scratch::new("echo one > file; mkdir node_modules; ln file node_modules/x");
    scratch.line("true");
    scratch.sh("echo two >> node_modules/x; rm -r node_modules");
    scratch.line("rm file");
    scratch.undo_latest();
    assert_eq!(scratch.sh("cat file"), "one\ntwo\n");

    scratch.line("ln file other; echo three >> other");
    scratch.undo_latest();
    assert_eq!(scratch.sh("ls; cat file"), "file\none\ntwo\n");
}

#[test]
fn no_planted_symlink_is_followed() {
    let mut scratch =
        Scratch::new("mkdir d ../outside; echo mine > d/file; echo theirs > ../outside/file");
    scratch.line("rm d/file");
    scratch.sh("rmdir d; ln -s ../outside d");
    scratch.undo_with(Lines::Latest, &[], FORCE);
    assert_eq!(scratch.sh("cat ../outside/file"), "theirs\n");

    scratch.sh("rm d; mkdir d; echo mine > d/file");
    scratch.line("rm -r d; ln -s ../outside d");
    scratch.undo_latest();
    assert_eq!(scratch.sh("cat d/file ../outside/file"), "mine\ntheirs\n");
}

#[test]
fn the_store_stays_within_its_size_and_keeps_the_latest_lines() {
    let bounds = Bounds { bytes: 4 << 20, ..Bounds::default() };
    let mut scratch = Scratch::with("", |options| options.bounds = Some(bounds));
    let mut trees = Vec::new();
    for _ in 0..40 {
        trees.push(scratch.snapshot());
        scratch.line("head -c 200000 /dev/urandom > large; head -c 60000 /dev/urandom > small");
        assert!(scratch.store_bytes() <= bounds.bytes);
    }
    for tree in trees.iter().rev().take(5) {
        scratch.undo_latest();
        assert!(scratch.snapshot() == *tree);
    }
}

#[test]
fn files_past_the_stores_size_still_survive_deletion() {
    let bounds = Bounds { bytes: 1 << 20, ..Bounds::default() };
    let setup = "for n in $(seq 20); do head -c 100000 /dev/urandom > $n; done";
    let mut scratch = Scratch::with(setup, |options| options.bounds = Some(bounds));
    let tree = scratch.snapshot();
    scratch.line("true");
    assert!(scratch.store_bytes() <= bounds.bytes);
    scratch.line("rm *");
    scratch.store_bytes();
    scratch.undo_latest();
    assert!(scratch.snapshot() == tree);
}

#[test]
fn old_changes_are_forgotten_with_their_contents() {
    let bounds = Bounds { age: Duration::ZERO, ..Bounds::default() };
    let setup = "head -c 500000 /dev/urandom > file";
    let mut scratch = Scratch::with(setup, |options| options.bounds = Some(bounds));
    scratch.line("rm file");
    assert!(scratch.store_bytes() < 100_000);
    scratch.undo_latest();
    assert_eq!(scratch.sh("ls"), "");
}

#[test]
fn a_store_that_was_cut_short_anywhere_still_opens_and_protects() {
    for file in ["journal", "small", "steps/0"] {
        for cut in [1, 7, 30] {
            let mut scratch = Scratch::new("echo one > a; echo two > b");
            scratch.line("echo three > c");
            scratch.sh(&format!("truncate -s -{cut} ../store/{file}"));
            scratch.reopen();
            let tree = scratch.snapshot();
            scratch.line("rm a b c");
            scratch.undo_latest();
            assert_eq!(scratch.snapshot(), tree, "{file} {cut}");
        }
    }
}

#[test]
fn a_store_of_a_later_format_is_refused_untouched() {
    let scratch = Scratch::new("");
    scratch.sh("echo 2 > ../store/version");
    let error = Timeline::open(scratch.options.clone()).err().unwrap();
    assert!(error.to_string().contains("from a later pari"), "{error}");
    assert_eq!(scratch.sh("cat ../store/version"), "2\n");
}
