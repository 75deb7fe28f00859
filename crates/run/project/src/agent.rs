//! A coding agent that runs in a sandbox itself.

use camino::Utf8Path;
use pari_grant::HostPattern;
use pari_paths::Paths;
use pari_sandbox::SandboxSpec;

/// How the sandbox of an agent differs from that of its commands.
pub trait Agent: Send + Sync {
    /// The folder that holds its private home. Commands have another, so they can neither read its
    /// login nor plant anything for it.
    fn state_folder(&self) -> &Utf8Path;

    /// Adds its mounts and variables, just before the home is laid out around them.
    fn add_to_spec(&self, paths: &Paths, spec: &mut SandboxSpec);

    /// Whether the user has named this host for it, and so may mean one on a private network.
    fn is_chosen_host(&self, host: &HostPattern) -> bool;

    /// Whether this host is refused with no question and no note, unless a rule allows it.
    fn is_silent_host(&self, host: &HostPattern) -> bool;
}
