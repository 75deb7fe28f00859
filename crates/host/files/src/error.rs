//! Why a file tool did nothing.

use std::io;

use rustix::io::Errno;

use crate::MOST_BYTES;

/// A tool's failure. No file was changed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {path}: {fault}")]
pub struct Error {
    /// The tool.
    pub action: &'static str,
    /// What it was used on.
    pub path: String,
    /// What was wrong.
    pub fault: Fault,
}

/// What was wrong.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// A file was wanted.
    #[error("it is a folder; list it, or name a file in it")]
    Folder,
    /// Reading it could wait for ever.
    #[error("it is a pipe, a socket or a device, not a regular file")]
    Special,
    /// A link is still on the way, after all of them were followed.
    #[error("its links go round in a loop, or one of them has just been changed")]
    Link,
    /// Past [`MOST_BYTES`].
    #[error("that is over the limit of {} MiB; {}", MOST_BYTES >> 20, .0)]
    TooLarge(&'static str),
    /// The range starts after the last line.
    #[error("it ends at line {0}")]
    PastTheEnd(u64),
    /// An edit without old text.
    #[error("the text to replace is empty; to replace the whole file, write it")]
    NothingToFind,
    /// An edit's old text is not there.
    #[error(
        "the text to replace was not found, so nothing was changed; it has to match exactly, blanks included"
    )]
    Missing,
    /// An edit's old text is there more than once.
    #[error(
        "the text to replace is not unique (it is found {0} times), so nothing was changed; give more of the text around it, or replace all"
    )]
    Ambiguous(usize),
    /// A bad regular expression or glob.
    #[error("{0}")]
    Pattern(String),
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::LOOP => Self::Link,
            Errno::ISDIR => Self::Folder,
            Errno::NXIO => Self::Special,
            _ => Self::Io(errno.into()),
        }
    }
}
