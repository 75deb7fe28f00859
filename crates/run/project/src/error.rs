//! Why a line did not run.

use std::io;

use camino::Utf8PathBuf;
use pari_init::message::Exit;

use crate::not_saved::NotSaved;
use crate::refusal::Refusal;

/// Each message names the cause and the way forward.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A rule, a default or a person said no.
    #[error("{0}")]
    Refused(Box<Refusal>),
    /// The line does not parse. This prints as several annotated lines.
    #[error("error: {0}")]
    Syntax(String),
    /// A folder that holds too much to be made writable.
    #[error(
        "{0:?} cannot be a project, because commands could then write {1}\n\
         change into a project's folder, or name one with `--project DIR`"
    )]
    NotAProject(Utf8PathBuf, &'static str),
    /// pari keeps paths as text.
    #[error("{0} is not an absolute path in UTF-8")]
    BadPath(&'static str),
    /// A file's path ends in a slash.
    #[error("{0:?} ends in a slash, so it names a folder; add the file's name")]
    NotAFile(std::path::PathBuf),
    /// A folder cannot be used.
    #[error("cannot use {0:?}: {1}")]
    Folder(Utf8PathBuf, io::Error),
    /// A process of the line asked the gate for something that the line does not say.
    #[error("refused: {0}")]
    Forged(&'static str),
    /// A file tool was allowed, and could not do its work.
    #[error(transparent)]
    File(#[from] pari_files::Error),
    /// A server's entry cannot be started as it stands.
    #[error("cannot start server {0:?}: {1}")]
    Server(String, String),
    /// A git command would hand keys, or the user's own git, to a program that it chose.
    #[error("refused: {0}")]
    Unsafe(&'static str),
    /// Stored rules, settings or trust are unusable.
    #[error(transparent)]
    Store(#[from] pari_store::Error),
    /// The same, where a line wrote the file. The text says which, and how to undo that.
    #[error("{0}\n{1}")]
    BrokenByLine(Box<pari_store::Error>, String),
    /// A path rule cannot be enforced.
    #[error(transparent)]
    Paths(#[from] pari_paths::Error),
    /// The sandbox did not start, or did not last.
    #[error(transparent)]
    Sandbox(#[from] pari_sandbox::Error),
    /// The command needs GitHub, and there is no token.
    #[error(transparent)]
    Token(#[from] pari_credentials::NoToken),
    /// The user's credential helper gave no answer about this host.
    #[error(
        "your git credential helper did not answer for {0} ({1}); unlock your keyring, or run `git fetch` outside pari"
    )]
    Helper(String, io::Error),
    /// A change to a redacted file would have lost or shown a secret.
    #[error(transparent)]
    NotSaved(#[from] NotSaved),
    /// A system call failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// The status that tells a refusal from a failure of pari's own.
    pub fn exit(&self) -> Exit {
        match self {
            Self::Refused(_) | Self::Forged(_) | Self::Unsafe(_) | Self::NotSaved(_) => {
                Exit::REFUSED
            }
            _ => Exit::FAILED,
        }
    }
}
