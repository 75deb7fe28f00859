//! The error of an edit that could not be carried over to a redacted file.

use std::io;
use std::path::PathBuf;

use pari_secrets::RestoreError;

/// Why a change to a redacted file was not saved. The real file is as it was.
#[derive(Debug, thiserror::Error)]
#[error("did not save the change to {path:?}: {cause}")]
pub struct NotSaved {
    pub(crate) path: PathBuf,
    pub(crate) cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Restore(#[from] RestoreError),
    #[error("it was changed outside the sandbox meanwhile; make the change again")]
    Overtaken,
    #[error("only a regular file in the project can be changed")]
    NotEditable,
    #[error(transparent)]
    Io(#[from] io::Error),
}
