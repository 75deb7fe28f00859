//! Starting other programs.

use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// A program, without the variables that `cargo run` set to describe this package. They would
/// mislead a line that builds something, and make build scripts run again.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let starts = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(starts) {
            command.env_remove(name);
        }
    }
    command
}

/// The workspace's root.
pub fn root() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// cargo, in the workspace's root.
pub fn cargo(args: &str) -> Command {
    let mut cargo = command("cargo");
    cargo.args(args.split(' ')).current_dir(root());
    cargo
}

/// Runs a command, which must succeed. Standard input is left for the user's line.
pub fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let shown = shown(command);
    let child = command.stdin(Stdio::null()).spawn();
    let output = child.with_context(|| format!("cannot start `{shown}`"))?.wait_with_output()?;
    ensure!(output.status.success(), "`{shown}` failed ({})", output.status);
    Ok(output.stdout)
}

/// What a command prints, less the newline at its end.
pub fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(succeed(command.stdout(Stdio::piped()))?)?.trim_end().to_owned())
}

/// The JSON values that a command prints.
pub fn json(command: &mut Command) -> Result<Vec<Value>> {
    let output = succeed(command.stdout(Stdio::piped()))?;
    Ok(serde_json::Deserializer::from_slice(&output).into_iter().collect::<Result<_, _>>()?)
}

/// Builds a package's one program, and gives a command that starts it in the caller's folder.
pub fn built(options: &str) -> Result<Command> {
    let build = format!("build --message-format=json-render-diagnostics {options}");
    let messages = json(&mut cargo(&build))?;
    let program = messages.iter().find_map(|message| message["executable"].as_str());
    Ok(command(program.with_context(|| format!("`cargo {build}` made no program"))?))
}

/// Builds the binary that is shipped.
pub fn release_binary() -> Result<PathBuf> {
    Ok(built("--release --locked --package pari --bin pari")?.get_program().into())
}

/// Becomes the command, so that signals and the exit status are its own.
pub fn become_command(command: &mut Command) -> Result<()> {
    Err(command.exec()).with_context(|| format!("cannot start `{}`", shown(command)))
}

pub fn shown(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
