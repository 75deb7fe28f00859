//! What a granted command is permitted to change while it runs.

use std::hash::{BuildHasher, RandomState};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// The name of a [`Lease`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LeaseId(u64);

impl LeaseId {
    /// A new one.
    pub fn random() -> Self {
        Self(RandomState::new().hash_one(std::process::id()))
    }
}

/// One running command's permissions. A command without a grant needs none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lease {
    /// The git folders that it can write.
    pub git: Option<Watch>,
    /// Which of its changes to agents' settings stay.
    pub settings: Allowed,
}

/// What a person has made of a git write's changes to settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approval {
    /// They stay.
    Given,
    /// They are held back, unless the git write has been taken back already.
    Refused,
}

/// The git folders to check after a command. Paths are absolute, and the host's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    /// The writable git folders, which need not exist yet. Each covers the submodules and linked
    /// work trees that it holds.
    pub git_dirs: Vec<Utf8PathBuf>,
    /// The folders whose `.git` must go on leading to those.
    pub work_trees: Vec<Utf8PathBuf>,
    /// Which changes stay.
    pub purpose: Purpose,
}

/// Which changes to agents' settings stay, besides the harmless ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Allowed {
    /// None.
    #[default]
    Nothing,
    /// A git write's: content that the user has had before, and what a person approves afterwards.
    GitUpdates,
    /// All, since a person approved a change of settings.
    Anything,
}

/// What an approved git write is for. The default is an ordinary one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purpose {
    /// It sets up hooks, as `pre-commit install` does, by file or by `core.hooksPath`.
    pub hooks: bool,
    /// The settings that it names, as `git config KEY` does.
    pub keys: Vec<String>,
    /// The commands that it gives a rebase to run, as `git rebase --exec` does.
    pub rebase_commands: Vec<String>,
    /// The user's `init.templateDir`, whose hooks git copies into new repositories.
    pub template: Option<Utf8PathBuf>,
}
