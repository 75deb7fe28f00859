//! What one sandbox has for git's sake.

use std::ffi::OsStr;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_git::{Repository, Setting};
use pari_grant::HostPattern;
use pari_needs::GitPurpose;
use pari_project::variables::Changes;
use pari_proxy::{Credential, Upstream};

use crate::config_copies::ConfigDrafts;

/// Where a sandbox that holds keys has the sockets of ssh-agent and gpg-agent.
pub(crate) const AGENT_SOCKETS: &str = "/run/pari/agents";

/// What one sandbox has for git's sake. The default suits a command that is not git.
#[derive(Default)]
pub struct GitSetup {
    /// The repositories that a git write is for. Without any, it is for all of the project's.
    pub repositories: Vec<Repository>,
    /// Whether git only reads, and has to see the tracked files that the base sandbox hides.
    pub compares: bool,
    /// Changes to the environment, made after all others.
    pub variables: Changes,
    /// The upstream proxy and the authorities that git's settings name.
    pub upstream: Option<Upstream>,
    /// The logins that the proxy adds, each with its host.
    pub credentials: Vec<(HostPattern, Credential)>,
    /// Settings that override every settings file.
    pub(crate) settings: Vec<Setting>,
    /// Files that only this sandbox has, with their content.
    pub(crate) files: Vec<(PathBuf, Vec<u8>)>,
    /// The sockets of the user's key agents.
    pub(crate) sockets: Vec<BindMount>,
    /// A writable folder that only this sandbox has.
    pub(crate) folder: Option<BindMount>,
    /// What the git write is for.
    pub(crate) purpose: Option<GitPurpose>,
    /// Whether git puts another commit's files in the work tree.
    pub(crate) checks_out: bool,
    /// Whether the sandbox's `git` is a gate.
    pub(crate) git_is_gate: bool,
    /// For a git write, the writable copies of the settings files that are shown redacted.
    pub(crate) drafts: Option<Arc<ConfigDrafts>>,
}

/// A host path that a sandbox has under another name.
pub(crate) struct BindMount {
    pub(crate) source: PathBuf,
    pub(crate) target: PathBuf,
}

impl GitSetup {
    /// Whether git adds untracked files.
    pub fn sweeps(&self) -> bool {
        self.purpose == Some(GitPurpose::Sweep)
    }

    pub(crate) fn set_config(&mut self, key: &str, value: &str) {
        self.settings.push(Setting::new(key, Some(value)));
    }

    pub(crate) fn export(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.variables.push((name.into(), Some(value.as_ref().into())));
    }

    /// Bind-mounts a socket of the host's, if it exists, and returns its path inside. It does not
    /// keep its own path, because agents put their sockets in `/tmp`, which commands share.
    pub(crate) fn add_socket(&mut self, name: &str, socket: &Path) -> Option<PathBuf> {
        let source = socket.canonicalize().ok()?;
        if !source.metadata().ok()?.file_type().is_socket() {
            return None;
        }
        let target = Path::new(AGENT_SOCKETS).join(name);
        self.sockets.push(BindMount { source, target: target.clone() });
        Some(target)
    }
}
