//! How an allowed part is run.

use camino::Utf8PathBuf;
use pari_grant::{Grants, Port};
use pari_needs::{GitCall, Tool, Unusual};

use crate::facts::{Remote, Repository};

/// What the supervisor has to know to run one part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunPlan {
    /// What the part gets, beyond what every command has. Paths are absolute.
    pub grants: Grants,
    /// Whether the part stops at a gate: it holds a grant, or is judged again with its real words.
    pub gated: bool,
    /// Whether it is an install that `package-network` rules limit. It then has no network but what
    /// `grants` names, whatever every other command has.
    pub confined: bool,
    /// The index in `argv` at which the real command starts, past `pari need ... --`.
    pub command_start: usize,
    /// Whether pari knows the program. A known one is found on the caller's `PATH`, and has the
    /// caller's environment with the part's variables. Any other, and an install, keeps the line's
    /// environment.
    pub known: bool,
    /// Which program it is, among those that pari runs in a way of their own.
    pub tool: Tool,
    /// What makes it more than an ordinary use of its subcommand.
    pub unusual: Option<Unusual>,
    /// The ports of a part that names only localhost. It runs in place if the session serves these
    /// ports or `grants` is empty, and otherwise with `grants`.
    pub local_ports: Option<Vec<Port>>,
    /// Where git works, and what it does there.
    pub git: Option<GitTarget>,
    /// Whether a gate takes the place of each command that git is told to run.
    pub gates_git_lines: bool,
    /// Set if the supervisor carries the part out itself.
    pub own_command: Option<OwnCommand>,
}

/// A command of pari's own that a line may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnCommand {
    /// `pari diff`.
    Diff,
    /// `pari undo`.
    Undo,
}

/// Where git works, and what it does there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitTarget {
    /// The folder that it works in, after each `-C`. The project, if that is not known yet.
    pub folder: Utf8PathBuf,
    /// What its words say: the remotes by name, and whether it pushes, signs or sets up hooks.
    pub call: GitCall,
    /// The repository that it writes to, if there is one already.
    pub repository: Option<Repository>,
    /// The real place of the repository that it makes.
    pub creates: Option<Utf8PathBuf>,
    /// The real places outside the project that it needs to write.
    pub places: Vec<Utf8PathBuf>,
    /// Where its remotes lead.
    pub remotes: Vec<Remote>,
    /// Whether it goes ahead without a GitHub token if there is none, as a clone does.
    pub token_optional: bool,
}
