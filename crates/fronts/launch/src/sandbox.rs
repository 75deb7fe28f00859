//! What an agent's sandbox has that a command's has not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{EnvName, Grants, HostPattern};
use pari_paths::{Access, Paths, Regions};
use pari_project::Agent;
use pari_project::variables::{self, Changes};
use pari_sandbox::SandboxSpec;

use crate::protocol::{PROGRAMS, SHELL, SOCKET};

/// Makes the text to show for a file. It is given the redacted copy, if the file has one.
pub(crate) type Rewrite = Box<dyn Fn(Option<&[u8]>) -> String + Send + Sync>;

/// The additions to an agent's [`SandboxSpec`], as they are gathered before it starts.
#[derive(Default)]
pub(crate) struct AgentSandbox {
    /// The folder of its private home, apart from the one that commands have.
    pub(crate) state: Utf8PathBuf,
    pub(crate) grants: Grants,
    pub(crate) mounts: BTreeMap<PathBuf, Access>,
    /// The host's programs that it needs at their own paths, unless it has them anyway.
    pub(crate) programs: Vec<PathBuf>,
    pub(crate) rewrites: BTreeMap<PathBuf, Rewrite>,
    /// A read-only folder beside whose entries it can make private ones.
    pub(crate) extensible: Option<PathBuf>,
    pub(crate) variables: Changes,
    /// The variables that hold its keys, and so are not for its commands.
    pub(crate) key_variables: BTreeSet<EnvName>,
    /// The hosts that the user has told it to use.
    pub(crate) chosen_hosts: BTreeSet<HostPattern>,
    pub(crate) silent_hosts: Vec<HostPattern>,
    /// Whether it reaches pari through `SHELL` and `git`, for want of a hook.
    pub(crate) has_shims: bool,
}

impl AgentSandbox {
    /// A sandbox in which `binary` forwards to the launcher that listens on `socket`.
    pub(crate) fn new(state: Utf8PathBuf, socket: &Utf8Path, binary: &Path) -> Self {
        let mounts = [(SOCKET.into(), Access::Read(socket.into()))].into();
        Self { state, mounts, programs: vec![binary.into()], ..Self::default() }
    }
}

impl Agent for AgentSandbox {
    fn state_folder(&self) -> &Utf8Path {
        &self.state
    }

    fn add_to_spec(&self, paths: &Paths, spec: &mut SandboxSpec) {
        spec.regions.at.extend(self.mounts.clone());
        spec.regions.sockets.push(SOCKET.into());
        for program in &self.programs {
            if !paths.is_within_reach(program) {
                spec.regions.at.insert(program.clone(), Access::Read(program.clone()));
            }
        }
        for (path, rewrite) in &self.rewrites {
            let text = match spec.regions.around(path) {
                Some((_, Access::StandIn(redacted) | Access::Hint(redacted))) => {
                    rewrite(Some(redacted))
                }
                Some((_, Access::Read(_) | Access::Write(_))) | None => rewrite(None),
                Some(_) => continue,
            };
            spec.add_file(path, text);
        }

        if let Some(folder) = &self.extensible {
            make_extensible(folder, &mut spec.regions);
        }

        variables::apply(&mut spec.variables, self.variables.clone());
        let search = pari_git::variable(&spec.variables, "PATH").unwrap_or("/usr/bin:/bin");
        let mut folders: Vec<PathBuf> = std::env::split_paths(search).collect();
        if self.has_shims {
            for link in [SHELL.into(), Path::new(PROGRAMS).join("git")] {
                spec.regions.at.insert(link, Access::Link(pari_init::BINARY.into()));
            }
            spec.set("SHELL", SHELL);
        } else {
            // A client holds a login, so the `node` that runs it must not be a command's.
            folders.retain(|folder| folder.is_absolute() && !paths.is_within_reach(folder));
        }
        if spec.regions.at.has_any_within(PROGRAMS.as_ref()) {
            folders.insert(0, PROGRAMS.into());
        }
        spec.set("PATH", std::env::join_paths(folders).unwrap_or_default());
    }

    fn is_chosen_host(&self, host: &HostPattern) -> bool {
        self.chosen_hosts.contains(host)
    }

    fn is_silent_host(&self, host: &HostPattern) -> bool {
        self.silent_hosts.iter().any(|silent| silent.covers(host))
    }
}

/// Puts a tmpfs in place of a read-only folder, and mounts the folder's entries in that.
fn make_extensible(folder: &Path, regions: &mut Regions) {
    if !matches!(regions.around(folder), Some((_, Access::Read(_)))) {
        return;
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        let access = path.read_link().map_or_else(|_| Access::Read(path.clone()), Access::Link);
        regions.at.insert_if_absent(path, access);
    }
    regions.at.insert(folder.into(), Access::Scratch);
}
