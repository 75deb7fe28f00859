//! What one sandbox reads, writes and reaches, as a plain value that features fill in.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use pari_grant::{Grant, Grants};
use pari_init::message::Variables;
use pari_paths::{Access, Regions};

/// Everything that decides what a command can do. It prints as one line for each mount and host,
/// and with `{:#}` also for each variable.
#[derive(Clone, Debug, Default)]
pub struct SandboxSpec {
    /// The command's own grants, and those that every command has.
    pub grants: Grants,
    /// The file system, laid over the read-only machine.
    pub regions: Regions,
    /// The whole environment.
    pub variables: Variables,
    /// How connections leave.
    pub network: NetworkMode,
}

/// How connections leave a sandbox.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NetworkMode {
    /// It has a network namespace of its own, and the proxy is the only way out.
    #[default]
    Proxy,
    /// It shares the host's network namespace.
    Host,
}

impl SandboxSpec {
    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// Sets a variable, unless the user has set it.
    pub fn set_default(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.entry(name.into()).or_insert_with(|| value.into());
    }

    /// Shows a read-only file that only this sandbox has.
    pub fn add_file(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) {
        self.regions.at.insert(path.as_ref().into(), Access::StandIn(content.into()));
    }

    /// Whether a path is masked, or is one of the project's files that are shown redacted.
    pub fn hides(&self, path: &Path) -> bool {
        let Regions { at, redacted, .. } = &self.regions;
        self.regions.is_hidden(path) || (at.contains(path) && redacted.iter().any(|it| it == path))
    }

    /// Whether it shares the host's network namespace.
    pub fn has_host_network(&self) -> bool {
        self.network == NetworkMode::Host
    }
}

impl fmt::Display for SandboxSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "read     /")?;
        for (path, access) in &self.regions.at {
            write_mount(f, path, access)?;
        }
        match self.network {
            NetworkMode::Host => writeln!(f, "reach    the host's network")?,
            NetworkMode::Proxy => writeln!(f, "reach    its own loopback")?,
        }
        for grant in &self.grants {
            match grant {
                Grant::Network if !self.has_host_network() => {
                    writeln!(f, "reach    any host, through the proxy")?;
                }
                Grant::Net(host) => writeln!(f, "reach    {host}")?,
                // The mounts and the line on the network show these.
                Grant::Network | Grant::Read(_) | Grant::Write(_) => {}
                other => writeln!(f, "grant    {other}")?,
            }
        }
        if f.alternate() {
            for (name, value) in &self.variables {
                writeln!(f, "set      {}={}", name.display(), value.display())?;
            }
        }
        Ok(())
    }
}

fn write_mount(f: &mut fmt::Formatter<'_>, path: &Path, access: &Access) -> fmt::Result {
    let (action, source) = match access {
        Access::Read(source) => ("read", Some(source)),
        Access::Write(source) => ("write", Some(source)),
        Access::HiddenFolder | Access::HiddenFile | Access::Empty => ("hide", None),
        Access::Scratch => ("scratch", None),
        Access::StandIn(_) | Access::Hint(_) => ("replace", None),
        Access::Link(target) => ("symlink", Some(target)),
    };
    // A file's name can hold a newline, which must not start a line of its own here.
    let shown = |path: &Path| pari_grant::escaped(&path.to_string_lossy());
    write!(f, "{action:<8} {}", shown(path))?;
    match source {
        Some(source) if source != path => writeln!(f, " -> {}", shown(source)),
        _ => writeln!(f),
    }
}
