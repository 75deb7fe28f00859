//! The fixed paths, arguments and descriptors by which the `pari` binary finds its role in a sandbox.

use std::os::fd::RawFd;
use std::path::Path;

/// The path of the `pari` binary in every sandbox.
pub const BINARY: &str = "/run/pari/pari";

/// A symlink to the binary for git, which takes a signing program without arguments.
pub const SIGNER: &str = "/run/pari/sign";

/// A symlink to the binary in gh's sandbox, where its folder comes first on the `PATH`.
pub const GIT: &str = "/run/pari/gh/git";

/// The argument that makes the binary a sandbox's PID 1.
pub const INIT: &str = "--inside-first";

/// The argument that makes the binary the session leader of a command on a terminal.
pub(crate) const LEADER: &str = "--inside-leader";

/// The descriptor at which PID 1 and the mounter inherit their channel to the supervisor.
pub const INIT_CHANNEL: RawFd = 3;

/// Whether this process runs in one of pari's sandboxes.
pub fn is_inside() -> bool {
    Path::new(BINARY).exists()
}
