//! Why a file tool did nothing.

use std::io;

use rustix::io::Errno;

/// The most that is read into memory: of a file to edit, or of the lines to show.
pub const MAX_BYTES: u64 = 64 << 20;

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
    /// The path is a folder.
    #[error("it is a folder; list it, or name a file in it")]
    Folder,
    /// The path is a FIFO, a socket or a device, and reading it could block.
    #[error("it is a pipe, a socket or a device, not a regular file")]
    Special,
    /// The path still has a symlink, although all of them were resolved.
    #[error("its links go round in a loop, or one of them has just been changed")]
    Symlink,
    /// Past [`MAX_BYTES`].
    #[error("that is over the limit of {} MiB; {}", MAX_BYTES >> 20, .0)]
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
            Errno::LOOP => Self::Symlink,
            Errno::ISDIR => Self::Folder,
            Errno::NXIO => Self::Special,
            _ => Self::Io(errno.into()),
        }
    }
}
