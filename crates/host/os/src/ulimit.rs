//! The caller's limits on processes and open files, as causes of a failure.

use std::fmt;
use std::io;

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// A limit that has been reached. It prints as the way to raise it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ulimit {
    /// `RLIMIT_NPROC`, or a control group's `pids.max`.
    Processes,
    /// `RLIMIT_NOFILE`.
    OpenFiles,
}

impl Ulimit {
    /// The limit that makes starting a process fail with `error`.
    pub fn behind(error: &io::Error) -> Option<Self> {
        match Errno::from_io_error(error)? {
            Errno::AGAIN => Some(Self::Processes),
            Errno::MFILE => Some(Self::OpenFiles),
            _ => None,
        }
    }

    /// Like [`Self::behind`], for another process's error message.
    pub fn named_in(message: &str) -> Option<Self> {
        if message.contains("Resource temporarily unavailable") {
            Some(Self::Processes)
        } else if message.contains("Too many open files") {
            Some(Self::OpenFiles)
        } else {
            None
        }
    }
}

impl fmt::Display for Ulimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Processes => {
                "the limit on processes is reached; end some, or raise `ulimit -u` (in a container \
                 or a service, its limit on tasks)"
            }
            Self::OpenFiles => "the limit on open files is too low; raise it: `ulimit -n 1024`",
        })
    }
}

/// Makes sure that descriptors below `count` can be opened, by raising the soft limit if it is
/// lower. It fails with `EMFILE` if the hard limit is lower too.
pub fn allow_open_files(count: u64) -> io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_none_or(|current| current >= count) {
        return Ok(());
    }
    setrlimit(Resource::Nofile, Rlimit { current: Some(count), maximum })
        .map_err(|_| Errno::MFILE.into())
}
