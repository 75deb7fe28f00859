//! What can be wrong with a stored file.

use std::{fmt, io};

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{escaped, shortened};

/// Why something could not be loaded or saved. Each message names the file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A rule file has a bad line. This prints as several annotated lines.
    #[error(transparent)]
    Rules(#[from] pari_rules::Error),
    /// A bad setting, or bytes that are not text.
    #[error("{path}:{line}:{column}: {cause}")]
    Text {
        /// The file.
        path: Utf8PathBuf,
        /// Counted from 1.
        line: usize,
        /// In characters, counted from 1.
        column: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A file or folder that pari will not use, such as a link in the project.
    #[error("{path} {cause}")]
    Unfit {
        /// The file or folder.
        path: Utf8PathBuf,
        /// What is wrong with it, and the way forward.
        cause: &'static str,
    },
    /// A saved trust decision that cannot be understood.
    #[error("{path} is damaged; `pari trust forget` in its project removes it")]
    Damaged {
        /// The file in `trust/`.
        path: Utf8PathBuf,
    },
    /// A rule that would not read back as itself.
    #[error("`{}` cannot be saved, because it would be read as another rule", .0.escape_debug())]
    Unsavable(String),
    /// The system refused.
    #[error("cannot {action} {path}: {cause}")]
    Io {
        /// `read` or `write`.
        action: &'static str,
        /// The file or folder.
        path: Utf8PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn reading(path: &Utf8Path, cause: impl Into<io::Error>) -> Self {
        Self::Io { action: "read", path: path.to_owned(), cause: cause.into() }
    }

    pub(crate) fn writing(path: &Utf8Path, cause: impl Into<io::Error>) -> Self {
        Self::Io { action: "write", path: path.to_owned(), cause: cause.into() }
    }

    pub(crate) fn unfit(path: &Utf8Path, cause: &'static str) -> Self {
        Self::Unfit { path: path.to_owned(), cause }
    }

    /// A fault just after the text `before`. The cause may quote the file, so it is made printable.
    pub(crate) fn after(path: &Utf8Path, before: &str, cause: impl fmt::Display) -> Self {
        let cause = escaped(&shortened(cause.to_string().replace('\n', " "), 400));
        let (line, column) = position(before);
        Self::Text { path: path.to_owned(), line, column, cause }
    }
}

/// The line and column just after the text `before`.
pub(crate) fn position(before: &str) -> (usize, usize) {
    let last = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
    (before.matches('\n').count() + 1, last.chars().count() + 1)
}
