//! Puts pari under a coding agent: each client's hook, its set-up and its rules.
//!
//! A [`Hook`] answers before each of a client's tool calls. It replaces a shell command with one
//! that runs it through pari, and judges a file tool by its paths. A [`Setup`] makes the client call
//! that hook. [`import`] carries over the client's own rules, which no longer see the real commands.

mod client;
mod doctor;
mod hook;
mod import;
mod setup;

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

pub use client::Client;
pub use doctor::examine;
pub use hook::{Hook, leave_bookmark, shown};
pub use import::{Import, Left, import, rule_files};
pub use setup::{STARTER_RULES, Setup};

/// Each message names the cause and the way forward.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A refusal, or a fault that is not about the client.
    #[error(transparent)]
    Engine(#[from] pari_engine::Error),
    /// The client sent something else than it is known to.
    #[error("this call is not as pari knows the client's: {0}")]
    Event(String),
    /// A call that pari cannot hold to the rules, and what to do instead.
    #[error("refused: {0}")]
    Unjudgeable(String),
    /// One of the client's files cannot be read or written.
    #[error("cannot use {0}: {1}")]
    File(Utf8PathBuf, String),
}

impl Error {
    fn file(path: &Utf8Path, cause: impl ToString) -> Self {
        Self::File(path.into(), cause.to_string())
    }
}

/// A client's file, if it is there. A project's may be anything, so none is waited for.
fn read(path: &Utf8Path) -> Result<Option<String>, Error> {
    const LARGEST: u64 = 64 << 20;
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(status) if !status.is_file() || status.len() > LARGEST => {
            Err(Error::file(path, "it is not a regular file of at most 64 MiB"))
        }
        _ => std::fs::read_to_string(path).map(Some).map_err(|error| Error::file(path, error)),
    }
}
