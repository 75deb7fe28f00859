//! Random lines, mixed with the user's own edits. A plain walk of the tree is the oracle.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pari_undo::{LineId, Lines, Mode, Selection};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::scratch::{FORCE, Scratch, Snapshot};

const NAMES: [&[u8]; 6] = [b"a", b"b", b"a.b", b"-r f\n*", b"\xff\xfe", "é".as_bytes()];

const START: &str = "mkdir -p a/a b/b; for f in a/b a/a/a a/a/b b/a a.b; do echo $f > $f; done
                     git init -q; git add a; git commit -qm start; ln -s a/b é";

#[derive(Clone, Debug)]
enum Edit {
    Create(PathBuf, u8),
    Append(PathBuf, u8),
    Truncate(PathBuf),
    /// Over a file, or a whole folder to a new place.
    Rename(PathBuf, PathBuf),
    SwapForLink(PathBuf, PathBuf),
    SwapForFolder(PathBuf),
    Chmod(PathBuf, u32),
    Delete(PathBuf),
}

/// What may befall the timeline between two edits.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    Nothing,
    WorksAhead,
    Killed,
    Overflows,
}

fn path() -> impl Strategy<Value = PathBuf> {
    let name = prop_oneof![3 => 0..2_usize, 1 => 0..NAMES.len()];
    prop::collection::vec(name, 1..4)
        .prop_map(|names| names.iter().map(|&it| OsStr::from_bytes(NAMES[it])).collect())
}

fn edits() -> impl Strategy<Value = Vec<(Edit, Mishap)>> {
    let edit = prop_oneof![
        (path(), any::<u8>()).prop_map(|(path, seed)| Edit::Create(path, seed)),
        (path(), any::<u8>()).prop_map(|(path, seed)| Edit::Append(path, seed)),
        path().prop_map(Edit::Truncate),
        (path(), path()).prop_map(|(from, to)| Edit::Rename(from, to)),
        (path(), path()).prop_map(|(path, target)| Edit::SwapForLink(path, target)),
        path().prop_map(Edit::SwapForFolder),
        (path(), prop::sample::select(&[0o700, 0o755, 0o555, 0o1777][..]))
            .prop_map(|(path, mode)| Edit::Chmod(path, mode)),
        path().prop_map(Edit::Delete),
    ];
    let mishap = prop_oneof![
        60 => Just(Mishap::Nothing),
        30 => Just(Mishap::WorksAhead),
        8 => Just(Mishap::Killed),
        1 => Just(Mishap::Overflows),
    ];
    prop::collection::vec((edit, mishap), 1..6)
}

/// Enough watches, too few, and none.
fn watches() -> impl Strategy<Value = usize> {
    prop_oneof![3 => Just(usize::MAX), 1 => 0..12_usize]
}

/// Edits that make no sense in the tree as it is simply fail.
fn apply(scratch: &mut Scratch, edits: &[(Edit, Mishap)]) {
    let root = scratch.root.as_std_path().to_owned();
    let clear = |path: &Path| pari_os::remove_tree(root.join(path));
    let make_parent = |path: &Path| fs::create_dir_all(root.join(path).parent().unwrap());
    // One in eight is too large for the store's file of small contents.
    let bytes = |seed: u8| vec![seed; if seed < 32 { 70_000 } else { usize::from(seed % 4) }];
    for (edit, mishap) in edits {
        match mishap {
            Mishap::Nothing => {}
            Mishap::WorksAhead => scratch.timeline.work_ahead(),
            Mishap::Killed => scratch.reopen(),
            Mishap::Overflows => overflow(&root),
        }
        let _ = match edit {
            Edit::Create(path, seed) => {
                make_parent(path).and_then(|()| fs::write(root.join(path), bytes(*seed)))
            }
            Edit::Append(path, seed) => (File::options().append(true).open(root.join(path)))
                .and_then(|mut file| file.write_all(&bytes(*seed))),
            Edit::Truncate(path) => File::create(root.join(path)).map(drop),
            Edit::Rename(from, to) => fs::rename(root.join(from), root.join(to)),
            Edit::SwapForLink(path, target) => {
                clear(path).and_then(|()| symlink(root.join(target), root.join(path)))
            }
            Edit::SwapForFolder(path) => {
                clear(path).and_then(|()| fs::create_dir_all(root.join(path)))
            }
            Edit::Chmod(path, mode) => {
                fs::set_permissions(root.join(path), Permissions::from_mode(*mode))
            }
            Edit::Delete(path) => clear(path),
        };
    }
}

/// Fills the kernel's queue, so that the next events are dropped.
fn overflow(root: &Path) {
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let paths = ["one", "two"].map(|name| root.join(name));
    let mut files = paths.each_ref().map(|path| File::create(path).unwrap());
    for turn in 0..=limit.trim().parse::<usize>().unwrap() {
        files[turn % 2].write_all(b".").unwrap();
    }
    paths.iter().for_each(|path| fs::remove_file(path).unwrap());
}

fn differences(one: &Snapshot, other: &Snapshot) -> BTreeSet<PathBuf> {
    one.keys()
        .chain(other.keys())
        .filter(|path| one.get(*path) != other.get(*path))
        .cloned()
        .collect()
}

fn has_more(scratch: &mut Scratch) -> bool {
    !scratch.timeline.plan(&Selection { lines: Lines::Latest, paths: Vec::new() }).lines.is_empty()
}

fn config() -> Config {
    let cases = if std::env::var_os("PARI_TEST_STRESS").is_some() { 2000 } else { 64 };
    Config { cases, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn each_undo_gives_the_exact_earlier_tree_and_can_be_undone(
        lines in prop::collection::vec(edits(), 1..5),
        watches in watches(),
    ) {
        let mut scratch = Scratch::with(START, |options| options.max_watches = watches);
        let mut earlier = Vec::new();
        for edits in &lines {
            let before = scratch.snapshot();
            let id = scratch.begin("line");
            apply(&mut scratch, edits);
            scratch.timeline.end(id, false);
            if scratch.snapshot() != before {
                earlier.push(before);
            }
        }
        let last = scratch.snapshot();
        let mut undos: Vec<LineId> = Vec::new();
        for before in earlier.iter().rev() {
            let (id, report) = scratch.undo_with(Lines::Latest, &[], Mode::default());
            prop_assert!(report.is_complete(), "{report:?}");
            prop_assert_eq!(differences(&scratch.snapshot(), before), BTreeSet::new());
            undos.push(id);
        }
        prop_assert!(!has_more(&mut scratch));
        for id in undos.into_iter().rev() {
            prop_assert_eq!(scratch.undo(Lines::Only(id)), [""; 0]);
        }
        prop_assert_eq!(differences(&scratch.snapshot(), &last), BTreeSet::new());
    }

    #[test]
    fn the_users_edits_are_kept_and_all_else_comes_back(
        turns in prop::collection::vec((edits(), edits()), 1..4),
        watches in watches(),
    ) {
        let mut scratch = Scratch::with(START, |options| options.max_watches = watches);
        let start = scratch.snapshot();
        let mut users = BTreeSet::new();
        // What the user left at each path that they changed last.
        let mut users_work = Snapshot::new();
        for (by_line, by_user) in &turns {
            let id = scratch.begin("line");
            apply(&mut scratch, by_line);
            scratch.timeline.end(id, false);
            let before = scratch.snapshot();
            apply(&mut scratch, by_user);
            let after = scratch.snapshot();
            for path in differences(&before, &after) {
                users_work.remove(&path);
                users_work.extend(after.get(&path).map(|it| (path.clone(), it.clone())));
                users.insert(path);
            }
        }
        let last = scratch.snapshot();
        let all = Lines::Since(SystemTime::UNIX_EPOCH);
        let (id, report) = scratch.undo_with(all, &[], Mode::default());
        let now = scratch.snapshot();

        for (path, work) in users_work.iter().filter(|(path, work)| last.get(*path) == Some(work)) {
            let is_folder = work.0 & 0o40000 != 0;
            let was_remade_by_a_line = now.get(path) != Some(work) && is_folder;
            prop_assert!(now.get(path) == Some(work) || was_remade_by_a_line, "{path:?} {report:?}");
        }
        let is_near_users = |path: &Path| users.iter().any(|it| it.starts_with(path) || path.starts_with(it));
        for path in differences(&now, &start) {
            prop_assert!(is_near_users(&path), "{path:?} {report:?}");
        }
        scratch.undo_with(Lines::Only(id), &[], FORCE);
        prop_assert_eq!(differences(&scratch.snapshot(), &last), BTreeSet::new());
    }

    #[test]
    fn lines_that_overlap_are_undone_exactly(
        turns in prop::collection::vec((any::<prop::sample::Index>(), any::<bool>(), edits()), 2..7),
        watches in watches(),
        at_once in any::<bool>(),
    ) {
        let mut scratch = Scratch::with(START, |options| options.max_watches = watches);
        let start = scratch.snapshot();
        let mut open = vec![scratch.begin("first")];
        for (which, begins, edits) in &turns {
            if *begins || open.len() == 1 {
                open.push(scratch.begin("another"));
            } else {
                scratch.timeline.end(open.remove(which.index(open.len())), false);
            }
            apply(&mut scratch, edits);
        }
        for id in open {
            scratch.timeline.end(id, false);
        }
        if at_once {
            prop_assert_eq!(scratch.undo(Lines::Since(SystemTime::UNIX_EPOCH)), [""; 0]);
        }
        while has_more(&mut scratch) {
            prop_assert_eq!(scratch.undo(Lines::Latest), [""; 0]);
        }
        prop_assert_eq!(differences(&scratch.snapshot(), &start), BTreeSet::new());
    }
}
