//! What the home's layout has to know about one sandbox.

use camino::Utf8Path;
use pari_git::Config;
use pari_grant::Limits;

/// What a sandbox runs, which decides how far it may rely on what other commands have left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The project's own code, or a program that runs it. It has the private home.
    Project,
    /// A package install. It has the private home too.
    Install {
        /// Whether it can download.
        is_online: bool,
    },
    /// git with a grant. Its home is a tmpfs, with the caches and installed programs that its hooks
    /// need mounted in it.
    Git,
    /// Another known program with a grant. Its home is a tmpfs, and a package manager keeps its
    /// downloads.
    Known,
    /// A known program that holds a credential. It has nothing that a command could have written.
    Isolated,
}

impl Role {
    pub(crate) fn has_private_home(self) -> bool {
        matches!(self, Self::Project | Self::Install { .. })
    }
}

/// One sandbox that needs a home.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// What it runs.
    pub role: Role,
    /// The line that is run. Its words tell which tools are about to be used.
    pub line: &'a str,
    /// Where the command starts.
    pub start: &'a Utf8Path,
    /// Whether later lines will run in it too.
    pub is_session: bool,
    /// Whether it may write `.git`.
    pub writes_git: bool,
    /// The settings of the project's repository, with the user's.
    pub git_config: &'a Config,
    /// What `deny` rules take away.
    pub limits: &'a Limits,
}

impl Request<'_> {
    /// Whether the line has one of these words.
    pub(crate) fn mentions(&self, words: &[&str]) -> bool {
        let line = self.line;
        words.iter().flat_map(|word| line.match_indices(word)).any(|(at, word)| {
            !line[..at].ends_with(char::is_alphanumeric)
                && !line[at + word.len()..].starts_with(char::is_alphanumeric)
        })
    }

    /// Whether one of these files is in the starting folder, or above it in the project.
    pub(crate) fn has_file(&self, project: &Utf8Path, names: &[&str]) -> bool {
        let mut folders = self.start.ancestors().filter(|folder| folder.starts_with(project));
        folders.any(|folder| names.iter().any(|name| folder.join(name).exists()))
    }
}
