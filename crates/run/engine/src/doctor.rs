//! Checking the machine: what a sandbox needs of it, and the fix for what is missing.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use pari_grant::{Tier, escaped};
use pari_os::KernelSupport;
use pari_paths::{Content, Regions};
use pari_project::{
    Context, RedactedVariables, Surroundings, readable_size, state_size, variables,
};
use pari_sandbox::{MountPlan, Sandbox, Tools, runtime_folder};

use crate::engine::Engine;

/// The newest of Bubblewrap's options that pari passes. Backports make versions a poor guide.
const OPTIONS: &[&str] = &["--as-pid-1", "--cap-drop", "--perms", "--ro-bind-data"];

/// How one thing stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// As it should be.
    Good,
    /// pari works, with a limit that is worth knowing.
    Limited,
    /// pari does not work until this is fixed.
    Broken,
}

/// One thing that was checked.
#[derive(Clone, Debug)]
pub struct Finding {
    /// How it stands.
    pub health: Health,
    /// What was checked.
    pub subject: String,
    /// What was found. A line that starts with `fix:` follows, where there is something to do.
    pub detail: String,
}

impl Finding {
    /// A finding about `subject`.
    pub fn new(health: Health, subject: impl Into<String>, detail: impl ToString) -> Self {
        Self { health, subject: subject.into(), detail: detail.to_string() }
    }
}

/// Checks the machine, and starts a real sandbox on it. `engine` is the project's, if there is one.
pub fn examine(surroundings: &Surroundings, engine: Option<&Engine>) -> Vec<Finding> {
    let find = |name| match engine {
        Some(engine) => engine.context.trusted_program(name),
        None => on_path(name, surroundings),
    };
    let mut findings = Vec::new();
    match find("bwrap") {
        Some(bubblewrap) => {
            findings.push(features(&bubblewrap));
            findings.push(trial(Tools { bubblewrap, binary: surroundings.binary.clone() }));
        }
        None => findings.push(Finding::new(
            Health::Broken,
            "Bubblewrap",
            pari_sandbox::Error::NoBubblewrap,
        )),
    }
    findings.push(match find("bash") {
        Some(bash) => Finding::new(Health::Good, "bash", bash.display()),
        None => {
            Finding::new(Health::Broken, "bash", "not on PATH\nfix: install the package `bash`")
        }
    });
    findings.push(landlock(KernelSupport::current()));
    findings
        .extend(wsl(&std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default()));
    findings.extend(state(surroundings));
    findings.extend(engine.and_then(|engine| secrets(&engine.context)));
    findings
}

fn state(surroundings: &Surroundings) -> Option<Finding> {
    let pari_home = surroundings.pari_home().ok()?;
    let (projects, bytes) = state_size(&pari_home);
    let detail = format!(
        "{} for {projects} project{} in {pari_home}; `pari clean --all` empties their homes",
        readable_size(bytes),
        if projects == 1 { "" } else { "s" }
    );
    Some(Finding::new(Health::Good, "state", detail))
}

/// Names the secrets that commands get placeholders for, and the files that are hidden whole.
fn secrets(context: &Context) -> Option<Finding> {
    if context.policy.tier() == Tier::Full {
        return None;
    }
    // No monitor is started for this, so that a check leaves nothing behind.
    let notable_paths = context.monitor.walk_for_notable_paths();
    let scan =
        pari_paths::ProjectScan::new(&context.paths, notable_paths, &context.project.state_dir);
    let grants = context.policy.everywhere_checked(context);
    let view = context.paths.file_view(grants, context.policy.limits(), scan).ok()?;
    let mut lines = Vec::new();
    let mut variables = RedactedVariables::of(context, view.scan()).0;
    variables.retain(|name, _| !variables::is_granted(name, context.policy.everywhere()));
    if !variables.is_empty() {
        let names: Vec<_> = variables.keys().map(|name| name.to_string_lossy()).collect();
        lines.push(format!("placeholders in variables: {}", names.join(", ")));
    }
    for file in
        view.scan().secret_files().iter().filter(|it| view.redacted_file(it.path()).is_some())
    {
        let path =
            file.path().strip_prefix(context.project.root()).unwrap_or(file.path()).display();
        let names: BTreeSet<_> = file.secrets().iter().map(|it| it.name.as_str()).collect();
        let names = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join(", ");
        lines.push(match file.content() {
            Content::Redacted(..) if names.is_empty() => continue,
            Content::Redacted(..) => format!("placeholders in {path}: {names}"),
            Content::Hidden => format!("hidden: {path}"),
            Content::Unreadable(why) => format!("hidden: {path} ({why})"),
        });
    }
    if lines.is_empty() {
        return None;
    }
    let lines: Vec<_> = lines.iter().map(|line| escaped(line)).collect();
    Some(Finding::new(Health::Good, "secrets", lines.join("\n")))
}

fn on_path(name: &str, surroundings: &Surroundings) -> Option<PathBuf> {
    let path = pari_git::variable(&surroundings.variables, "PATH");
    which::which_in_global(name, path).ok()?.find(|program| program.is_absolute())
}

fn features(bubblewrap: &Path) -> Finding {
    let answer = |option| {
        let output = Command::new(bubblewrap).arg(option).env_clear().output();
        output.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default()
    };
    let help = answer("--help");
    let version = answer("--version");
    let found = format!("{} at {}", version.trim(), bubblewrap.display());
    let is_setuid = bubblewrap.metadata().is_ok_and(|it| it.permissions().mode() & 0o4000 != 0);
    let (health, more) = match OPTIONS.iter().find(|option| !help.contains(*option)) {
        Some(option) => {
            (Health::Broken, format!(" lacks {option}\nfix: install Bubblewrap 0.6.1 or later"))
        }
        None if is_setuid => (
            Health::Limited,
            format!(
                " is setuid, which has been a way to become root\n\
                 fix: switch user namespaces on, and run `sudo chmod u-s {}`",
                bubblewrap.display()
            ),
        ),
        None => (Health::Good, String::new()),
    };
    Finding::new(health, "Bubblewrap", found + &more)
}

/// User namespaces, AppArmor and a container's `/proc` show best in what Bubblewrap says of them.
fn trial(tools: Tools) -> Finding {
    let plan = MountPlan::new(Regions::default(), &runtime_folder(), false);
    match Sandbox::start(&plan, &tools, None) {
        Ok(_) => {
            let detail = "starts, with its own user namespace, /proc and network";
            Finding::new(Health::Good, "sandbox", detail)
        }
        Err(error) => Finding::new(Health::Broken, "sandbox", error),
    }
}

fn landlock(kernel: KernelSupport) -> Finding {
    let abi = kernel.landlock_abi;
    let (health, detail) = if kernel.landlock_socket_files {
        (Health::Good, "guards files and the host's sockets")
    } else if kernel.landlock_abstract_sockets {
        (
            Health::Limited,
            "pari itself keeps commands from the host's sockets, but cannot stop a datagram to a new one\n\
             fix: use Linux 7.1 or later",
        )
    } else if kernel.landlock_files {
        (
            Health::Limited,
            "a command with the `network` grant gets no Unix datagram sockets, and pari cannot stop \
             another's datagram to a new socket of the host's\n\
             fix: use Linux 6.12 or later for the first, and 7.1 or later for both",
        )
    } else {
        (
            Health::Limited,
            "mounts alone hide credentials, so sandboxes start more slowly, and the commands of a \
             session can inspect each other\n\
             fix: use Linux 5.19 or later, with `landlock` in the `lsm=` boot option",
        )
    };
    let version = if abi == 0 { "off".to_owned() } else { format!("version {abi}") };
    Finding::new(health, "Landlock", format!("{version}: {detail}"))
}

/// WSL names itself in the kernel's release, with a capital only in its first version.
fn wsl(release: &str) -> Option<Finding> {
    let (health, detail) = if release.contains("Microsoft") {
        (
            Health::Broken,
            "version 1 has no user namespaces\nfix: in Windows, run `wsl --set-version DISTRIBUTION 2`",
        )
    } else if release.contains("microsoft") {
        (
            Health::Limited,
            "Windows programs do not start in a sandbox, because they would run outside it\n\
             fix: install the Linux version of each tool",
        )
    } else {
        return None;
    };
    Some(Finding::new(health, "WSL", detail))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_landlock_that_falls_short_names_a_kernel() {
        for (abi, kernel) in [(0, "5.19"), (1, "5.19"), (2, "6.12"), (5, "6.12"), (8, "7.1")] {
            let found = landlock(KernelSupport::with_landlock_abi(abi));
            assert_eq!(found.health, Health::Limited);
            assert!(found.detail.contains(&format!("fix: use Linux {kernel}")), "{found:?}");
        }
        assert_eq!(landlock(KernelSupport::with_landlock_abi(9)).health, Health::Good);
    }

    #[test]
    fn the_two_versions_of_wsl_are_told_apart() {
        let health = |release| wsl(release).map(|found| found.health);
        assert_eq!(health("4.4.0-19041-Microsoft"), Some(Health::Broken));
        assert_eq!(health("6.6.87.2-microsoft-standard-WSL2"), Some(Health::Limited));
        assert_eq!(health("6.8.0-45-generic"), None);
    }
}
