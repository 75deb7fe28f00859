//! A scratch project with a timeline, and an independent view of its tree.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use camino::Utf8PathBuf;
use pari_undo::{
    Action, Bounds, Line, LineId, Lines, Mode, Options, Report, Selection, Summary, Timeline,
};
use tempfile::TempDir;

/// Each path's whole mode, and its content or target.
pub type Snapshot = BTreeMap<PathBuf, (u32, Vec<u8>)>;

pub const FORCE: Mode = Mode { force: true, dry_run: false };

pub struct Scratch {
    pub root: Utf8PathBuf,
    pub options: Options,
    pub timeline: Timeline,
    _folder: TempDir,
}

impl Scratch {
    /// A project that the shell script `setup` has made.
    pub fn new(setup: &str) -> Self {
        Self::with(setup, |_| {})
    }

    pub fn with(setup: &str, adjust: impl FnOnce(&mut Options)) -> Self {
        let folder = TempDir::new().unwrap();
        let top = Utf8PathBuf::try_from(folder.path().canonicalize().unwrap()).unwrap();
        let root = top.join("project");
        fs::create_dir(&root).unwrap();
        sh(&root, setup);
        let mut options = Options {
            store: top.join("store").into(),
            project: root.clone(),
            excluded: Vec::new(),
            bounds: Some(Bounds::default()),
            git_converts: false,
            is_notable: Rc::new(|_, name| name == ".git" || name == ".env"),
            is_always_kept: |path| path.ends_with(".env"),
            max_watches: usize::MAX,
        };
        adjust(&mut options);
        Self { timeline: Timeline::open(options.clone()).unwrap(), root, options, _folder: folder }
    }

    /// Replaces the timeline without warning, as a kill would.
    pub fn reopen(&mut self) {
        self.timeline = Timeline::open(self.options.clone()).unwrap();
    }

    /// Runs a script as the user, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        sh(&self.root, script)
    }

    pub fn begin(&mut self, command: &str) -> LineId {
        let id = LineId::random();
        self.timeline.begin(Line::new(id, command, vec![self.root.clone()]), None);
        id
    }

    /// Runs a script as a line, with a git write if it starts with `git`.
    #[track_caller]
    pub fn line(&mut self, script: &str) -> (LineId, Summary) {
        let id = self.begin(script);
        if script.starts_with("git") {
            self.timeline.allow_git(id, false);
        }
        self.sh(script);
        (id, self.timeline.end(id, false))
    }

    pub fn undo_with(&mut self, lines: Lines, paths: &[&str], mode: Mode) -> (LineId, Report) {
        let paths = paths.iter().map(|path| self.root.join(path).into()).collect();
        let plan = self.timeline.plan(&Selection { lines, paths });
        let id = LineId::random();
        (id, self.timeline.undo(id, "undo", &plan, mode).unwrap())
    }

    /// Undoes, and returns what was not put back, as `path: Action`.
    pub fn undo(&mut self, lines: Lines) -> Vec<String> {
        let (_, report) = self.undo_with(lines, &[], Mode::default());
        let left = report
            .outcomes
            .iter()
            .filter(|it| !matches!(it.action, Action::Restored | Action::Removed));
        left.map(|it| format!("{}: {:?}", self.inner(&it.path), it.action)).collect()
    }

    #[track_caller]
    pub fn undo_latest(&mut self) {
        assert_eq!(self.undo(Lines::Latest), [""; 0]);
    }

    pub fn inner(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap().display().to_string()
    }

    /// The tree outside `.git`.
    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::new();
        let mut folders = vec![self.root.as_std_path().to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().unwrap().flatten().filter(|it| it.file_name() != ".git")
            {
                let path = entry.path();
                let status = path.symlink_metadata().unwrap();
                let bytes = if status.is_dir() {
                    folders.push(path.clone());
                    Vec::new()
                } else if status.is_symlink() {
                    path.read_link().unwrap().into_os_string().into_vec()
                } else {
                    fs::read(&path).unwrap()
                };
                let inner = path.strip_prefix(&self.root).unwrap().to_owned();
                snapshot.insert(inner, (status.permissions().mode(), bytes));
            }
        }
        snapshot
    }

    /// The space that the store takes once its housekeeping is done, less hard links.
    pub fn store_bytes(&mut self) -> u64 {
        while self.timeline.do_chores() {}
        let sizes = self.sh("find ../store -type f -links 1 -printf '%s\\n'");
        sizes.lines().map(|size| size.parse::<u64>().unwrap()).sum()
    }
}

#[track_caller]
fn sh(folder: &Utf8PathBuf, script: &str) -> String {
    let output = Command::new("bash")
        .args(["-ec", script])
        .current_dir(folder)
        .env_clear()
        .env("PATH", "/usr/local/bin:/usr/bin:/bin")
        .envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_NAME"), "Test")))
        .envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_EMAIL"), "test@example.com")))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
