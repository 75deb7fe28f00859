//! Installs what a task lacks, and says so first.

use std::io;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::process::{cargo, command, shown, succeed};

/// Something that the distribution provides.
pub struct Tool {
    /// A shell command that succeeds if it is there.
    probe: &'static str,
    /// Its packages, in the order of [`MANAGERS`].
    packages: [&'static str; 3],
}

/// Each package manager, and its commands. The packages go after the last one.
const MANAGERS: [(&str, &[&str]); 3] = [
    ("apt-get", &["update", "install --yes --no-install-recommends"]),
    ("dnf", &["install --assumeyes"]),
    ("pacman", &["--sync --needed --noconfirm"]),
];

pub const fn tool(probe: &'static str, packages: [&'static str; 3]) -> Tool {
    Tool { probe, packages }
}

pub const BUBBLEWRAP: Tool = tool("command -v bwrap", ["bubblewrap"; 3]);
pub const GIT: Tool = tool("command -v git", ["git"; 3]);
pub const DPKG_DEV: Tool = tool("command -v dpkg-shlibdeps", ["dpkg-dev", "dpkg-dev", "dpkg"]);
pub const LINTIAN: Tool = tool("command -v lintian && command -v man", ["lintian man-db"; 3]);
pub const RIPGREP: Tool = tool("command -v rg", ["ripgrep"; 3]);
const SETPRIV: Tool = tool("command -v setpriv", ["util-linux"; 3]);
pub const SHFMT: Tool = tool("command -v shfmt", ["shfmt"; 3]);

pub const FOR_TESTS: &[Tool] = &[
    BUBBLEWRAP,
    SHFMT,
    GIT,
    tool("command -v git-lfs", ["git-lfs"; 3]),
    tool("command -v gh", ["gh", "gh", "github-cli"]),
    tool("command -v curl", ["curl"; 3]),
    tool(
        "python3 -c 'import ensurepip, pip, venv'",
        ["python3 python3-venv python3-pip", "python3 python3-pip", "python python-pip"],
    ),
    tool("command -v make", ["make"; 3]),
    tool("command -v gcc", ["gcc libc6-dev", "gcc", "gcc"]),
    tool("command -v fish", ["fish"; 3]),
    tool("command -v zsh", ["zsh"; 3]),
    tool("command -v script", ["bsdutils", "util-linux-script", "util-linux"]),
    tool("command -v tmux", ["tmux"; 3]),
    tool("command -v ssh", ["openssh-client", "openssh-clients", "openssh"]),
    tool("PATH=$PATH:/usr/sbin command -v sshd", ["openssh-server", "openssh-server", "openssh"]),
    tool("command -v gpg && command -v gpg-agent", ["gnupg", "gnupg2", "gnupg"]),
    tool("command -v openssl", ["openssl"; 3]),
    tool("PATH=$PATH:/usr/sbin command -v ip", ["iproute2", "iproute", "iproute2"]),
    tool("command -v lsof", ["lsof"; 3]),
    tool("command -v fuser", ["psmisc"; 3]),
    tool("command -v node", ["nodejs"; 3]),
    tool("command -v npm", ["npm"; 3]),
    SETPRIV,
    tool("command -v pgrep", ["procps", "procps-ng", "procps-ng"]),
    tool("command -v shellcheck", ["shellcheck", "ShellCheck", "shellcheck"]),
    tool(
        "command -v pyflakes3 || command -v pyflakes",
        ["pyflakes3", "python3-pyflakes", "python-pyflakes"],
    ),
];

pub const FOR_SLOW_TESTS: &[Tool] = &[
    tool("command -v go", ["golang-go", "golang", "go"]),
    tool(
        "ls /usr/lib/postgresql/*/bin/initdb || ls /usr/bin/initdb",
        ["postgresql", "postgresql-server", "postgresql"],
    ),
    tool("command -v chromium", ["chromium"; 3]),
    tool("command -v gradle", ["gradle"; 3]),
    tool("command -v javac", ["default-jdk-headless", "java-devel", "jdk-openjdk"]),
    // Only Debian keeps Maven's plugins as a repository.
    tool(
        "command -v mvn && cd /usr/share/maven-repo/org && ls junit/junit-bom apache/maven/plugins/maven-compiler-plugin",
        ["maven libmaven-compiler-plugin-java junit5", "maven", "maven"],
    ),
];

pub const FOR_INSTALLS: &[Tool] = &[BUBBLEWRAP, GIT, SETPRIV];

/// libFuzzer is built from source.
pub const FOR_FUZZING: &[Tool] = &[tool("command -v c++", ["g++", "gcc-c++", "gcc"])];

/// For Claude Code's own sandbox, and for OpenCode's search.
pub const FOR_CLIENTS: &[Tool] = &[
    tool("command -v socat", ["socat"; 3]),
    tool("command -v fd || command -v fdfind", ["fd-find", "fd-find", "fd"]),
    RIPGREP,
];

/// One of cargo's subcommands, with the program and the words that install it.
type Subcommand = (&'static str, &'static str, &'static str);

pub const CARGO_FUZZ: Subcommand = ("fuzz", "cargo", "install --locked --debug cargo-fuzz@0.13.1");

pub const FOR_CHECKS: &[Subcommand] = &[
    ("fmt", "rustup", "component add rustfmt"),
    ("clippy", "rustup", "component add clippy"),
    ("deny", "cargo", "install --locked cargo-deny@0.19.0"),
];

pub fn provide(tools: &[Tool]) -> Result<()> {
    let lacking: Vec<_> = tools.iter().filter(|tool| !holds(tool.probe)).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let manager = MANAGERS.iter().position(|(name, _)| holds(&format!("command -v {name}")));
    let manager = manager.with_context(|| {
        format!("no apt-get, dnf or pacman here: please install {}", packages(&lacking, 0))
    })?;
    eprintln!("xtask: this machine lacks {}; installing", packages(&lacking, manager));
    for words in installation(&lacking, manager, holds(r#"[ "$(id -u)" = 0 ]"#)) {
        install(command(&words[0]).args(&words[1..]))?;
    }
    for tool in lacking {
        ensure!(holds(tool.probe), "`{}` still fails after the installation", tool.probe);
    }
    Ok(())
}

pub fn provide_for_cargo(subcommands: &[Subcommand]) -> Result<()> {
    for (subcommand, installer, args) in subcommands {
        if !works(cargo(subcommand).arg("--version")) {
            eprintln!("xtask: this machine lacks `cargo {subcommand}`; installing");
            install(command(installer).args(args.split(' ')))?;
        }
    }
    Ok(())
}

/// The packages that hold `tools` on Debian.
pub fn debian_packages(tools: &[Tool]) -> impl Iterator<Item = &str> {
    tools.iter().flat_map(|tool| tool.packages[0].split(' '))
}

fn packages(tools: &[&Tool], manager: usize) -> String {
    tools.iter().map(|tool| tool.packages[manager]).collect::<Vec<_>>().join(" ")
}

/// The words of each command that installs `tools`.
fn installation(tools: &[&Tool], manager: usize, is_root: bool) -> Vec<Vec<String>> {
    let (name, steps) = MANAGERS[manager];
    let sudo = if is_root { "" } else { "sudo" };
    let words = |(index, step)| {
        let packages =
            if index + 1 == steps.len() { packages(tools, manager) } else { String::new() };
        let line = format!("{sudo} env DEBIAN_FRONTEND=noninteractive {name} {step} {packages}");
        line.split_whitespace().map(str::to_owned).collect()
    };
    steps.iter().enumerate().map(words).collect()
}

/// Standard output is left for the user's line.
fn install(command: &mut Command) -> Result<()> {
    eprintln!("xtask: {}", shown(command));
    succeed(command.stdout(io::stderr())).map(drop)
}

fn holds(probe: &str) -> bool {
    works(command("sh").args(["-c", probe]))
}

fn works(command: &mut Command) -> bool {
    succeed(command.stdout(Stdio::null()).stderr(Stdio::null())).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_step_names_packages_and_only_others_than_root_use_sudo() {
        let lines = |manager, is_root| {
            let steps = installation(&[&BUBBLEWRAP, &FOR_TESTS[4]], manager, is_root);
            steps.join(&";".to_owned()).join(" ").replace("env DEBIAN_FRONTEND=noninteractive ", "")
        };
        assert_eq!(
            lines(0, false),
            "sudo apt-get update ; sudo apt-get install --yes --no-install-recommends bubblewrap gh"
        );
        assert_eq!(lines(2, true), "pacman --sync --needed --noconfirm bubblewrap github-cli");
    }
}
