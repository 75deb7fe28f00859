//! Each fixture lists regions, as `ACCESS PATH [SOURCE]`. Its snapshot is the plan for them.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use pari_paths::{Access, Regions};
use pari_sandbox::MountPlan;

fn plan(fixture: &str) -> MountPlan {
    let mut regions = Regions::default();
    for line in fixture.lines() {
        let words: Vec<_> = line.split(' ').collect();
        let source = PathBuf::from(words[words.len() - 1]);
        let access = match words[0] {
            "read" => Access::Read(source),
            "write" => Access::Write(source),
            "hidden-folder" => Access::HiddenFolder,
            "hidden-file" => Access::HiddenFile,
            "stand-in" => Access::StandIn(Vec::new()),
            "empty" => Access::Empty,
            "hint" => Access::Hint(Vec::new()),
            other => panic!("no such access: {other}"),
        };
        regions.at.insert(words[1].into(), access);
    }
    MountPlan::new(regions, "/run/user/1000".as_ref(), false)
}

fn options(plan: &MountPlan, as_root: bool, has_landlock: bool) -> Vec<String> {
    let line = |words: Vec<OsString>| words.join(OsStr::new(" ")).into_string().unwrap();
    plan.options("/opt/bin/pari".as_ref(), as_root, has_landlock).into_iter().map(line).collect()
}

#[test]
fn regions_become_mounts() {
    insta::glob!("../../../../fixtures/sandbox", "*.regions", |file| {
        let plan = plan(&std::fs::read_to_string(file).unwrap());
        let writable = plan.bounds().writable.join(OsStr::new(" "));
        let shown = format!(
            "{}\n\nwritable: {}",
            options(&plan, false, true).join("\n"),
            writable.display()
        );
        insta::with_settings!({ snapshot_path => file.parent().unwrap(), snapshot_suffix => "", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(file.file_stem().unwrap().to_str(), shown);
        });
    });
}

#[test]
fn root_and_a_kernel_without_landlock_each_get_one_more_read_only_mount() {
    let plan = plan("");
    let usual = options(&plan, false, true);
    let added = |options: Vec<String>| {
        options.into_iter().filter(|it| !usual.contains(it)).collect::<Vec<_>>()
    };
    assert_eq!(added(options(&plan, true, true)), ["--remount-ro /proc"]);
    assert_eq!(added(options(&plan, false, false)), ["--remount-ro /run"]);
}
