//! Each fixture is a script that makes a `home` and a `project`. Its snapshot has their regions,
//! the place of each path on a `#?` line, and what each grant or limit on a `#!` line changes.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use camino::Utf8PathBuf;
use pari_grant::{Grant, Grants, Limits, PathPattern};
use pari_paths::{Access, Opening, Paths, ProjectScan, Roots};

struct Scene {
    root: Utf8PathBuf,
    _folder: tempfile::TempDir,
}

impl Scene {
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let scene = Self {
            root: folder.path().canonicalize().unwrap().try_into().unwrap(),
            _folder: folder,
        };
        scene.sh(&format!("mkdir home project cache\n{script}"));
        scene
    }

    fn sh(&self, script: &str) {
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).current_dir(&self.root).env("HOME", self.root.join("home"));
        assert!(sh.status().unwrap().success());
    }

    fn paths(&self, grants: &Grants) -> Paths {
        let [home, project, state, tmp] =
            ["home", "project", "home/.pari", "private"].map(|name| self.root.join(name));
        let roots = Roots {
            git: vec![project.join(".git")],
            home,
            project,
            state: vec![state],
            tmp: Some(tmp),
        };
        Paths::new(roots, &Default::default(), grants)
    }

    /// Every entry outside `.git` folders stands in for the monitor's notable paths, less those
    /// below a match of a rule.
    fn scan(&self, limits: &Limits) -> ProjectScan {
        let mut find = Command::new("find");
        find.arg(self.root.join("project")).args(["-print0", "-name", ".git", "-prune"]);
        let listing = find.output().unwrap().stdout;
        let entries =
            listing.split(|&byte| byte == 0).map(|path| Path::new(OsStr::from_bytes(path)));
        let is_below_match = |path: &Path| {
            let folder = pari_paths::lossy(path.with_file_name("").components().collect());
            limits
                .unreadable
                .iter()
                .chain(&limits.unwritable)
                .any(|it| it.is_glob() && it.covers(&folder))
        };
        let notable_paths: Vec<_> = entries
            .filter(|path| !is_below_match(path))
            .map(|path| std::path::PathBuf::from(path).into())
            .collect();
        ProjectScan::new(&self.paths(&Grants::new()), notable_paths, &self.root.join("cache"))
    }

    fn regions(&self, words: &str) -> BTreeSet<String> {
        let path = |text: &str| {
            text.parse::<PathPattern>()
                .unwrap()
                .anchored(&self.root.join("home"), &self.root.join("project"))
        };
        let (mut grants, mut limits) = (Grants::new(), Limits::default());
        match words.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["git-write"] => grants.extend([Grant::GitWrite]),
            ["read", text] => grants.extend([Grant::Read(path(text))]),
            ["write", text] => grants.extend([Grant::Write(path(text))]),
            ["deny", "read", text] => limits.unreadable.push(path(text)),
            ["deny", "write", text] => limits.unwritable.push(path(text)),
            _ => panic!("no such opening: {words}"),
        }
        let opening =
            Opening { grants: &grants, limits: &limits, repositories: &[], is_for_git: false };
        let regions = self.paths(&grants).regions(&self.scan(&limits), opening).unwrap();
        let kind = |access: &Access| format!("{access:?}").split('(').next().unwrap().to_owned();
        let own = regions
            .at
            .iter()
            .filter_map(|(path, access)| Some((path.strip_prefix(&self.root).ok()?, kind(access))));
        // What is outside the project is read-only anyway.
        own.filter(|(path, kind)| (*path, &**kind) != (Path::new("home"), "Read"))
            .map(|(path, kind)| format!("{}: {kind}", path.display()))
            .collect()
    }

    fn hidden(&self) -> Vec<String> {
        let scan = self.scan(&Limits::default());
        scan.secret_files()
            .iter()
            .map(|file| file.path())
            .map(|path| path.strip_prefix(self.root.join("project")).unwrap().display().to_string())
            .collect()
    }
}

#[test]
fn a_layout_has_its_places_and_regions() {
    insta::glob!("../../../../fixtures/paths", "*.sh", |file| {
        let script = std::fs::read_to_string(file).unwrap();
        let scene = Scene::new(&script);
        let (paths, usual) = (scene.paths(&Grants::new()), scene.regions(""));
        let mut lines: Vec<_> = usual.iter().cloned().collect();
        for path in script
            .lines()
            .filter_map(|line| line.strip_prefix("#? "))
            .flat_map(str::split_whitespace)
        {
            let (real, place) = paths.locate(scene.root.join(path).as_ref());
            lines.push(format!("? {path} -> {} {place:?}", real.display()));
        }
        for opening in script.lines().filter_map(|line| line.strip_prefix("#! ")) {
            let regions = scene.regions(opening);
            lines.push(format!("! {opening}"));
            lines.extend(usual.difference(&regions).map(|region| format!("    - {region}")));
            lines.extend(regions.difference(&usual).map(|region| format!("    + {region}")));
        }
        let shown = lines.join("\n").replace(&format!("{}/", scene.root), "");
        insta::with_settings!({ snapshot_path => file.parent().unwrap(), snapshot_suffix => "", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(file.file_stem().unwrap().to_str(), shown);
        });
    });
}

#[test]
fn the_scan_follows_a_project_as_it_changes() {
    let scene = Scene::new("git init -q project; mkdir -p project/a/b");
    assert_eq!(scene.hidden(), [""; 0]);
    scene.sh("touch project/a/b/.env");
    assert_eq!(scene.hidden(), ["a/b/.env"]);
    scene.sh("mv project/a project/c; touch -d 2001-01-01 project");
    assert_eq!(scene.hidden(), ["c/b/.env"]);
    scene.sh("echo damaged | tee cache/secret-files");
    assert_eq!(scene.hidden(), ["c/b/.env"]);
    scene.sh("git -C project add c");
    assert_eq!(scene.hidden(), [""; 0]);
}

#[test]
fn a_file_that_a_command_made_is_in_sight_until_the_host_changes_it() {
    let scene = Scene::new("git init -q project; touch project/.env.local");
    let before = scene.scan(&Limits::default());
    scene.sh("touch project/.env");
    let written = [".env", ".env.local"].map(|name| scene.root.join("project").join(name));
    before.credit(written.iter().map(|path| path.as_std_path()), &scene.root.join("cache"));
    assert_eq!(scene.hidden(), [".env.local"]);
    scene.sh("sleep 0.02; echo KEY=1 >> project/.env");
    assert_eq!(scene.hidden(), [".env", ".env.local"]);
}
