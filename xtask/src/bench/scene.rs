//! The scratch home and projects that the benchmark runs in.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process::succeed;

const CREDENTIALS: [&str; 6] = [
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".netrc",
    ".npmrc",
    ".git-credentials",
    ".docker/config.json",
];

#[derive(Clone, Copy)]
pub enum Project {
    /// One file, and a rule that allows commits.
    Small,
    /// 100,000 files in 5,520 folders, all committed.
    Large,
    /// 10,000 rules.
    Ruled,
    /// A copy of this workspace.
    Cargo,
    /// A rule that allows the server with the large file.
    Served,
    /// One file, to which a case adds 300 work trees.
    WorkTrees,
    /// One file, to which a case adds 1,500 `.env` files.
    EnvFiles,
    /// One file, and no state of pari's.
    Fresh,
}

impl Project {
    fn folder(self) -> &'static str {
        ["small", "large", "ruled", "cargo", "served", "work-trees", "env-files", "fresh"]
            [self as usize]
    }

    /// Makes the project, unless an earlier case has.
    pub fn preparation(self) -> fn(&Scene) -> Result<()> {
        match self {
            Self::Small => |_| Ok(()),
            Self::Large => |scene| scene.make(Self::Large, many_files),
            Self::Ruled => |scene| scene.make(Self::Ruled, many_rules),
            Self::Cargo => |scene| scene.make(Self::Cargo, this_workspace),
            Self::Served => Scene::allow_server,
            Self::WorkTrees => |scene| scene.make(Self::WorkTrees, one_file),
            Self::EnvFiles => |scene| scene.make(Self::EnvFiles, one_file),
            Self::Fresh => |scene| scene.make(Self::Fresh, one_file),
        }
    }
}

pub struct Scene {
    /// Not in `/tmp`, where no user's home is.
    root: TempDir,
    search: std::ffi::OsString,
    /// Of the server with the large file.
    pub port: u16,
}

impl Scene {
    pub fn new(pari: &Path) -> Result<Self> {
        let root = tempfile::tempdir_in("/var/tmp")?;
        let callers = env::var_os("PATH").unwrap_or_default();
        let search = env::join_paths(
            [root.path().join("bin")].into_iter().chain(env::split_paths(&callers)),
        )?;
        let scene = Self { root, search, port: super::server::start()? };
        fs::create_dir(scene.path("bin"))?;
        fs::copy(pari, scene.path("bin/pari"))?;
        for credential in CREDENTIALS {
            write(&scene.path("home").join(credential), "made-up\n")?;
        }
        write(
            &scene.path("home/.gitconfig"),
            "[user]\nname = Bench\nemail = bench@example.com\n[maintenance]\nauto = false\n",
        )?;
        write(
            &scene.path("codex.rules"),
            "prefix_rule(pattern=[\"git\", \"status\"], decision=\"allow\")\n",
        )?;
        let event = serde_json::json!({
            "session_id": "bench", "cwd": scene.path("small"), "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_input": {"command": "git status | head"},
        });
        write(&scene.path("event.json"), &event.to_string())?;
        scene.make(Project::Small, |folder| {
            write(&folder.join("README"), "hello\n")?;
            write(&folder.join(".pari/permissions"), "allow bash git commit\n")
        })?;
        Ok(scene)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn has(&self, program: &str) -> bool {
        which::which_in(program, Some(&self.search), "/").is_ok()
    }

    /// A command in a project, with the scratch home and little else in its environment.
    pub fn command(&self, project: Project, words: &[impl AsRef<str>]) -> Command {
        // Found beforehand, so that the search is not timed.
        let name = words[0].as_ref();
        let mut command = Command::new(
            which::which_in(name, Some(&self.search), "/").unwrap_or_else(|_| name.into()),
        );
        command.args(words[1..].iter().map(AsRef::as_ref)).current_dir(self.path(project.folder()));
        command
            .env_clear()
            .env("PATH", &self.search)
            .env("HOME", self.path("home"))
            .stdin(Stdio::null());
        command.env("CLAUDE_PROJECT_DIR", self.path(project.folder()));
        if let Project::Cargo = project {
            command.envs(
                ["CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"]
                    .iter()
                    .filter_map(|name| Some((name, env::var_os(name)?))),
            );
        }
        command
    }

    /// As the client would, by running each line.
    pub fn spend_tickets(&self) -> Result<()> {
        self.run(Project::Small, "rm -f ~/.pari/tickets/*")
    }

    /// A monitor ends when its socket is gone. The lock is free once it has.
    pub fn forget_fresh(&self) -> Result<()> {
        let script = "for state in ~/.pari/projects/fresh-*; do test -d $state || continue; \
                      rm -f $state/monitor.socket; flock $state/monitor.lock rm -rf $state; done";
        self.run(Project::Fresh, script)
    }

    pub fn remove_copy(&self) -> Result<()> {
        self.run(Project::Large, "rm -rf package0/module0/copy")
    }

    fn allow_server(&self) -> Result<()> {
        self.make(Project::Served, |folder| {
            write(
                &folder.join(".pari/permissions"),
                &format!("allow net localhost:{}\n", self.port),
            )
        })
    }

    pub fn remove_build(&self) -> Result<()> {
        self.run(Project::Cargo, "rm -rf target")
    }

    fn make(&self, project: Project, fill: impl Fn(&Path) -> Result<()>) -> Result<()> {
        let folder = self.path(project.folder());
        if folder.exists() {
            return Ok(());
        }
        fs::create_dir(&folder)?;
        fill(&folder)?;
        self.run(project, "git init -q && git add -A && git -c gc.auto=0 commit -qm start && pari trust on && sync")
    }

    pub fn run(&self, project: Project, script: &str) -> Result<()> {
        succeed(self.command(project, &["sh", "-c", script]).stdout(Stdio::null())).map(drop)
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        for project in [Project::Small, Project::Large, Project::WorkTrees, Project::EnvFiles] {
            let _ = self.run(
                project,
                "pari session stop s; PARI_HOME=$(dirname ~)/without-undo pari session stop s",
            );
        }
    }
}

fn one_file(project: &Path) -> Result<()> {
    write(&project.join("README"), "hello\n")
}

fn many_files(project: &Path) -> Result<()> {
    (0..100_000).try_for_each(|n| {
        let file = format!(
            "package{}/module{}/part{}/file{}.txt",
            n / 5000,
            n / 200 % 25,
            n / 20 % 10,
            n % 20
        );
        write(&project.join(file), &format!("line one\nnumber {}\n", n % 1000))
    })
}

fn many_rules(project: &Path) -> Result<()> {
    let rule = |n: usize| match n % 4 {
        0 => format!("allow bash tool{n} run *\n"),
        1 => format!("deny bash git alias{n} --force\n"),
        2 => format!("ask bash tool{n} deploy *\n"),
        _ => format!("allow bash tool{n} * -> net host{n}.example.com\n"),
    };
    write(&project.join(".pari/permissions"), &(0..10_000).map(rule).collect::<String>())
}

fn this_workspace(project: &Path) -> Result<()> {
    let mut copy = Command::new("cp");
    copy.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    succeed(
        copy.args(["-r", "Cargo.toml", "Cargo.lock", ".gitignore", "crates", "xtask"]).arg(project),
    )
    .map(drop)
}

fn write(file: &Path, content: &str) -> Result<()> {
    fs::create_dir_all(file.parent().context("a file has a folder")?)?;
    Ok(fs::write(file, content)?)
}
