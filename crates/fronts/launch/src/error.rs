//! What can keep an agent from starting.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

/// Why an agent did not start, or a request from its sandbox failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The engine refused, or could not proceed.
    #[error(transparent)]
    Engine(#[from] pari_engine::Error),
    /// A client's settings cannot be read.
    #[error(transparent)]
    Client(#[from] pari_agents::Error),
    /// The program is not installed.
    #[error("{0} is not on your PATH, outside the folders that a command can write")]
    NotFound(String),
    /// The agent would run without pari's hold on it. The text has the way forward.
    #[error("{0}")]
    Unguarded(String),
    /// A file of the agent's cannot be used.
    #[error("{0}: {1}")]
    File(Utf8PathBuf, io::Error),
    /// A system call failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn at<E: Into<io::Error>>(path: &Utf8Path) -> impl Fn(E) -> Self {
        move |error| Self::File(path.into(), error.into())
    }
}
