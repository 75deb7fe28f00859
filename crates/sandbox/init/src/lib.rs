//! What runs inside a sandbox: its first process, the gate, and the messages that they trade
//! with the supervisor outside.
//!
//! Both are the `pari` binary under a hidden first argument. Neither decides anything: the first
//! process starts what it is told to, and the gate only carries a question out.

mod broker;
mod call;
mod change;
mod channel;
mod confine;
mod devices;
mod filter;
mod first;
pub mod gate;
mod job;
mod keeper;
mod leader;
pub mod message;
mod port;
mod processes;
mod replace;
mod signaller;
mod sockets;
mod watch;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::RawFd;
use std::path::Path;

pub use broker::is_sure_of_broker;
pub use channel::{Channel, wait_for_any};
pub use confine::{ABSTRACT_SOCKETS_ABI, FILES_ABI, SOCKET_FILES_ABI};
use message::Exit;
pub use port::{PortState, loopbacks, port_state};
use rustix::process::Signal;
pub use watch::{MOST_KEPT, NAME_SERVICE};

/// Where every sandbox has the `pari` binary.
pub const BINARY: &str = "/run/pari/pari";

/// The binary's other name there, for git, which takes a signing program without arguments.
pub const SIGNER: &str = "/run/pari/sign";

/// Its name in gh's sandbox, where it comes first on the `PATH`.
pub const GIT: &str = "/run/pari/gh/git";

/// The argument that makes the binary a sandbox's first process.
pub const INIT: &str = "--inside-first";

/// Where the first process finds its channel to the supervisor.
pub const INIT_CHANNEL: RawFd = 3;

/// The signals that a stand-in for a command passes on to it.
pub const PASSED_ON: [Signal; 9] = [
    Signal::HUP,
    Signal::INT,
    Signal::QUIT,
    Signal::TERM,
    Signal::USR1,
    Signal::USR2,
    Signal::ALARM,
    Signal::WINCH,
    Signal::CONT,
];

/// Whether this process runs in one of pari's sandboxes.
pub fn is_inside() -> bool {
    Path::new(BINARY).exists()
}

/// Plays the inside role that the process's arguments name, and returns only if they name none.
pub fn take_role(argv: &[OsString]) {
    let exit = match argv {
        [name, rest @ ..] if name == SIGNER => gate::pass(gate::Subject::Signer, rest),
        [name, rest @ ..] if name == GIT || name == "git" => gate::pass(gate::Subject::Git, rest),
        [_, role] if role == INIT => first::serve(),
        [_, role, subject, rest @ ..] if role == gate::ROLE => {
            gate::Subject::parse(subject).and_then(|subject| gate::pass(subject, rest))
        }
        [_, role, rest @ ..] if role == leader::ROLE => leader::lead(rest),
        _ => return,
    };
    exit.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "pari: {error}");
        Exit::FAILED
    })
    .mirror()
}
