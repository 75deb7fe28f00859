//! What the decision has to be told about the machine.

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{HostPattern, Place};
use pari_needs::RemoteName;

use crate::resolved_path::Access;

/// The questions that a decision may ask. Paths are as a sandboxed command sees them.
pub trait Facts {
    /// The user's home folder.
    fn home(&self) -> &Utf8Path;

    /// The project's root.
    fn project(&self) -> &Utf8Path;

    /// An absolute path with its symlinks followed, and what kind of place that is. The path may hold
    /// `..`, and need not exist.
    fn locate(&self, path: &Utf8Path) -> (Utf8PathBuf, Place);

    /// Whether the program that this word names is one that no sandbox could have written, or is
    /// not there at all.
    fn is_trusted(&self, program: &str, folder: &Utf8Path) -> bool;

    /// The value of a variable in the caller's environment.
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }

    /// Whether commands see this file of the project redacted, or not at all, for its secrets.
    fn is_redacted(&self, _path: &Utf8Path) -> bool {
        false
    }

    /// Whether commands see nothing of such a file, not even a copy that they could change.
    fn is_hidden_whole(&self, _path: &Utf8Path) -> bool {
        false
    }

    /// The files below this folder of the project that [`Self::is_redacted`] holds for, relative to it.
    fn redacted_within(&self, _folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        Vec::new()
    }

    /// The path to ask for, if the sandbox lacks what the host has at `path`. For a write to a new
    /// file, that is the folder that it would be made in.
    fn unseen(&self, _path: &Utf8Path, _access: Access) -> Option<Utf8PathBuf> {
        None
    }

    /// Whether the host has something at this path, other than a work tree that was approved.
    fn holds_users_files(&self, _real: &Utf8Path) -> bool {
        false
    }

    /// The repository that git would use from `folder`.
    fn repository(&self, folder: &Utf8Path) -> Option<Repository>;

    /// Whether that repository may have submodules.
    fn may_have_submodules(&self, _folder: &Utf8Path) -> bool {
        true
    }

    /// What git's `alias.NAME` stands for.
    fn git_alias(&self, folder: &Utf8Path, name: &str) -> Option<String>;

    /// Where a remote's name or URL leads, after `insteadOf`. Empty if that is not known.
    fn git_remotes(&self, folder: &Utf8Path, remote: &RemoteName, push: bool) -> Vec<Remote>;
}

/// A git repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// The git folder: the common one, for a linked work tree.
    pub git: Utf8PathBuf,
    /// The root of the work tree.
    pub work_tree: Utf8PathBuf,
    /// Whether this is the project's own repository, though its git folder may be outside.
    pub is_projects: bool,
}

/// Where a git remote leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remote {
    /// `https://github.com`, which gets the GitHub token.
    Github,
    /// Any host, over SSH.
    Ssh(HostPattern),
    /// An HTTPS host for which the user's own git settings name a credential helper.
    Forge(HostPattern),
    /// Any other host.
    Web(HostPattern),
    /// A folder on this machine.
    Local(Utf8PathBuf),
}
