//! The crate's error.

use camino::{Utf8Path, Utf8PathBuf};

/// Why a call, a set-up or an import failed. Each message names the cause and the way forward.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A refusal, or a fault that is not about the client.
    #[error(transparent)]
    Engine(#[from] pari_engine::Error),
    /// The client sent something else than it is known to.
    #[error("this call is not as pari knows the client's: {0}")]
    Event(String),
    /// A call that the hook itself refuses, and what to do instead.
    #[error("refused: {0}")]
    Refused(String),
    /// One of the client's files cannot be read or written.
    #[error("cannot use {0}: {1}")]
    File(Utf8PathBuf, String),
    /// One of the client's files does not parse.
    #[error("cannot use {0}: mend it first: {1}")]
    Syntax(Utf8PathBuf, String),
}

impl Error {
    pub(crate) fn file(path: &Utf8Path, cause: impl ToString) -> Self {
        Self::File(path.into(), cause.to_string())
    }
}
