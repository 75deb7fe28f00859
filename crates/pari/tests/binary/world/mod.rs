//! A scratch home and repository, and a user to be in them.

mod island;
mod older;
mod outcome;
mod screen;
mod server;
mod stress;
mod tools;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub use island::Island;
pub use outcome::Outcome;
pub use screen::Screen;
pub use server::{Server, free_port};
pub use stress::{Dice, Size};

/// What every made-up credential holds.
pub const SECRET: &str = "made-up-secret-7f3a";

/// How long anything may take before its test fails. It only has to catch a hang.
const PATIENCE: Duration = Duration::from_secs(120);

const NOBODY: &str = "65534";

/// How a monitor's command line starts.
const MONITOR: &str = "pari --monitor ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum User {
    Root,
    Ordinary,
}

/// Runs a test as root and as an ordinary user, each in a new world.
pub fn as_each_user(test: impl Fn(&mut World)) {
    for user in [User::Root, User::Ordinary] {
        println!("as {user:?}");
        test(&mut World::new(user));
    }
}

/// A home with credentials and a git identity, and beside it a project with one commit.
pub struct World {
    pub user: User,
    pub root: Utf8PathBuf,
    pub home: Utf8PathBuf,
    pub project: Utf8PathBuf,
    /// The whole environment of what it starts.
    pub variables: BTreeMap<String, String>,
    /// Words in front of all that it starts, which take the place of those that choose the user.
    pub way_in: Option<Vec<String>>,
    _folder: TempDir,
}

impl World {
    /// Not in `/tmp`, which sandboxes replace.
    pub fn new(user: User) -> Self {
        Self::under("/var/tmp".into(), user)
    }

    pub fn under(parent: &Utf8Path, user: User) -> Self {
        let folder = tempfile::Builder::new().prefix("pari-test-").tempdir_in(parent).unwrap();
        std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o755)).unwrap();
        let root = Utf8PathBuf::try_from(folder.path().canonicalize().unwrap()).unwrap();
        let (home, project) = (root.join("home"), root.join("project"));
        // The build folder may be closed to the ordinary user.
        let owner = if is_root() && user == User::Ordinary { NOBODY } else { "" };
        let script = r#"mkdir home project bin && chown "$1${1:+:$1}" . * && { ln "$0" bin || cp "$0" bin; }"#;
        Command::new("sh").args(["-c", script, &binary(), owner]).current_dir(&root).outcome().ok();

        let path = format!("{root}/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
        let variables =
            [("HOME", home.as_str()), ("PATH", &path), ("LANG", "C.UTF-8"), ("TERM", "xterm")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let mut world =
            Self { user, root, home, project, variables, way_in: None, _folder: folder };
        world.age_as_asked();
        world
            .sh(&format!(
                "mkdir -m 700 ~/.ssh ~/.aws
             echo {SECRET} | tee ~/.ssh/id_ed25519 ~/.aws/credentials ~/.pgpass >/dev/null
             printf '[user]\nname = Ada Example\nemail = ada@example.com\n' > ~/.gitconfig
             git init -qb main && echo hello > README && git add . && git commit -qm start"
            ))
            .ok();
        world
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    /// A program to start as this world's user, in its project, with no controlling terminal. Each
    /// helper in front of it replaces itself, so the process is the program's own.
    pub fn command(&self, words: &[&str]) -> Command {
        let become_user: &[&str] = match (self.user, is_root()) {
            (User::Ordinary, true) => {
                &["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]
            }
            (User::Root, false) => &["unshare", "--map-root-user"],
            _ => &[],
        };
        let mut command = Command::new("setsid");
        // A shell's background job ignores Ctrl-C, and so would all that the tests start.
        command.args(["env", "--default-signal"]);
        match &self.way_in {
            Some(way_in) => command.args(way_in),
            None => command.args(become_user),
        };
        command.args(words).current_dir(&self.project);
        command.env_clear().envs(&self.variables).stdin(Stdio::null());
        command
    }

    /// Runs a script outside any sandbox: for set-up, for controls, and to call pari in any way.
    pub fn sh(&self, script: &str) -> Outcome {
        self.finish(&["bash", "--norc", "-ec", script])
    }

    /// `pari WORDS`, with nobody to ask.
    pub fn pari(&self, words: &[&str]) -> Outcome {
        self.finish(&[&["pari"], words].concat())
    }

    /// `pari run LINE`, with nobody to ask.
    pub fn run(&self, line: &str) -> Outcome {
        self.pari(&["run", line])
    }

    /// `pari run LINE` in the session `s`.
    pub fn run_in_session(&self, line: &str) -> Outcome {
        self.pari(&["run", "--session", "s", line])
    }

    /// Saves a rule for the project.
    #[track_caller]
    pub fn rule(&self, rule: &str) {
        self.pari(&["rules", "add", rule]).ok();
    }

    /// Writes a file as this world's user. The path is relative to the project, or starts with `~/`.
    #[track_caller]
    pub fn write(&self, path: &str, content: &str) {
        let script = r#"mkdir -p "$(dirname "$0")" && printf %s "$1" > "$0""#;
        self.finish(&["sh", "-c", script, self.path(path).as_str(), content]).ok();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn path(&self, path: &str) -> Utf8PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.project.join(path), |rest| self.home.join(rest))
    }

    /// Runs a script on a terminal of its own.
    pub fn on_terminal(&self, script: &str) -> Screen {
        Screen::start(self, script)
    }

    /// The command lines of this world's live processes, in sandboxes or not, less its monitors
    /// and the empty sandboxes that those hold.
    pub fn processes(&self) -> Vec<String> {
        let mut all = self.all_processes();
        let spares = self.spares();
        all.retain(|(id, words)| {
            let is_spare = spares.iter().any(|spare| id == spare || parent_of(*id) == Some(*spare));
            !words.starts_with(MONITOR) && !is_spare
        });
        all.into_iter().map(|(_, words)| words).collect()
    }

    /// The ids of the Bubblewrap processes that this world's monitors hold as spares. A monitor has
    /// two pidfds of such a process, and only one of a process that a run is using.
    pub fn spares(&self) -> Vec<Pid> {
        let mut spares = Vec::new();
        for monitor in self.monitors() {
            let folder = std::fs::read_dir(format!("/proc/{}/fdinfo", monitor.as_raw_pid()));
            let held = folder.into_iter().flatten().flatten();
            spares.extend(held.filter_map(|it| id_in(it.path(), "Pid:")));
        }
        let name = |id: &Pid| std::fs::read(format!("/proc/{}/comm", id.as_raw_pid()));
        spares.retain(|id| name(id).is_ok_and(|it| it.ends_with(b"bwrap\n")));
        spares.sort_by_key(|id| id.as_raw_pid());
        spares.chunk_by(PartialEq::eq).filter(|same| same.len() > 1).map(|same| same[0]).collect()
    }

    /// The ids of the monitors that this world's calls have started.
    pub fn monitors(&self) -> Vec<Pid> {
        let all = self.all_processes().into_iter();
        all.filter(|(_, words)| words.starts_with(MONITOR)).map(|(id, _)| id).collect()
    }

    /// The id of the PID 1 of this world's one session.
    #[track_caller]
    pub fn session_init(&self) -> Pid {
        let spares = self.spares();
        let mut all = self.all_processes();
        all.retain(|(id, words)| words.contains("bwrap --") && !spares.contains(id));
        let [(bubblewrap, _)] = all[..] else { panic!("not one sandbox: {all:?}") };
        let child = self.sh(&format!("pgrep -P {bubblewrap}")).ok().stdout;
        Pid::from_raw(child.trim().parse().unwrap()).unwrap()
    }

    fn all_processes(&self) -> Vec<(Pid, String)> {
        let read = |process: &std::path::Path, file| {
            std::fs::read(process.join(file))
                .ok()
                .map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', " "))
        };
        let own = |entry: std::fs::DirEntry| {
            let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let words = read(&entry.path(), "cmdline").filter(|words| !words.is_empty())?;
            let traces =
                ["cmdline", "environ"].map(|file| read(&entry.path(), file).unwrap_or_default());
            traces.iter().any(|trace| trace.contains(self.root.as_str())).then_some((id, words))
        };
        std::fs::read_dir("/proc").unwrap().flatten().filter_map(own).collect()
    }

    pub fn stop_sessions(&self) {
        let stop = "pari session list | while read -r name _; do pari session stop $name; done";
        let _ = self.command(&["sh", "-c", stop]).output();
    }

    fn finish(&self, words: &[&str]) -> Outcome {
        let seconds = PATIENCE.as_secs().to_string();
        self.command(&[&["timeout", "--kill-after", "5", &seconds], words].concat()).outcome()
    }
}

/// Ends the world's sessions, and unlocks what its commands have locked.
impl Drop for World {
    fn drop(&mut self) {
        self.stop_sessions();
        // A monitor would end by itself, but could write into its store while that is being removed.
        for monitor in self.monitors() {
            let _ = kill_process(monitor, Signal::KILL);
        }
        let _ = Command::new("chmod").args(["-R", "u+rwX", self.root.as_str()]).output();
    }
}

/// The program under test. `cargo xtask kernels` names an optimised one, as emulation is slow.
fn binary() -> String {
    std::env::var("PARI_TEST_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_pari").into())
}

fn parent_of(process: Pid) -> Option<Pid> {
    id_in(format!("/proc/{}/status", process.as_raw_pid()), "PPid:")
}

/// The process id after `field` in a file of `/proc`.
fn id_in(file: impl AsRef<std::path::Path>, field: &str) -> Option<Pid> {
    let text = std::fs::read_to_string(file).ok()?;
    let id: u32 = text.lines().find_map(|line| line.strip_prefix(field))?.trim().parse().ok()?;
    Pid::from_raw(id as i32)
}

/// Waits until something holds.
#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(comes_to_hold(holds), "never happened: {what}");
}

fn comes_to_hold(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > PATIENCE / 4 {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Running a command to its end.
pub trait Finish {
    fn outcome(&mut self) -> Outcome;
}

impl Finish for Command {
    fn outcome(&mut self) -> Outcome {
        Outcome::new(
            format!("{:?}", self.get_args().last().unwrap_or_default()),
            self.output().unwrap(),
        )
    }
}
