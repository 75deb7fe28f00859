//! What one command needs of its sandbox, beyond what every command has.

use pari_git_run::GitSetup;
use pari_grant::{Grant, Grants, HostPattern};
use pari_policy::RunPlan;
use pari_project::variables::Changes;
use pari_sandbox::SessionName;

/// What one command needs of its sandbox. The default is the base sandbox of a plain run.
#[derive(Default)]
pub(crate) struct SandboxRequest {
    /// The command's own grants.
    pub(crate) grants: Grants,
    pub(crate) kind: CommandKind,
    /// Whether its stdout may hold error text, as a test runner's does.
    pub(crate) errors_on_stdout: bool,
    /// The session to run in. Without one, the sandbox is the command's alone.
    pub(crate) session: Option<SessionName>,
    /// What the line did to the environment before it reached this command.
    pub(crate) changes: Changes,
    pub(crate) git: GitSetup,
}

/// Whose code a command runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CommandKind {
    /// Code that the project or a command may have written.
    #[default]
    ProjectCode,
    /// An install that `package-network` rules limit to the hosts that its grants name.
    LimitedInstall,
    /// A program of the host's that pari knows.
    KnownProgram,
    /// ssh or a signing program that pari starts for git. `deny net` has judged its host already.
    KeyProgram,
}

impl CommandKind {
    pub(crate) fn is_known(self) -> bool {
        matches!(self, Self::KnownProgram | Self::KeyProgram)
    }
}

impl SandboxRequest {
    /// The request of a granted part.
    pub(crate) fn for_part(part: &RunPlan, changes: Changes) -> Self {
        let mut grants = part.grants.clone();
        if grants.contains(&Grant::Network) {
            for &port in part.local_ports.iter().flatten() {
                grants.insert(Grant::Net(HostPattern::localhost(Some(port))));
            }
        }
        let kind = if part.confined {
            CommandKind::LimitedInstall
        } else if part.known {
            CommandKind::KnownProgram
        } else {
            CommandKind::ProjectCode
        };
        Self { grants, kind, errors_on_stdout: !part.known, changes, ..Self::default() }
    }

    /// Whether the command's processes may go on after it. pari has work to do when a git write, a
    /// change of settings or a token's use is over, and an install has its network unasked.
    pub(crate) fn may_linger(&self) -> bool {
        let ends_with_command =
            [Grant::GitWrite, Grant::Settings, Grant::Github, Grant::PackageNetwork];
        self.kind == CommandKind::ProjectCode
            && !ends_with_command.iter().any(|grant| self.grants.contains(grant))
    }
}
