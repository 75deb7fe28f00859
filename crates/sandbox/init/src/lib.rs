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
mod layout;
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

pub use broker::is_sure_of_broker;
pub use channel::{Channel, wait_for_any};
pub use layout::{BINARY, GIT, INIT, INIT_CHANNEL, SIGNER, is_inside};
use message::Exit;
pub use port::{PortState, loopbacks, port_state};
use rustix::process::Signal;
pub use watch::{MOST_KEPT, NAME_SERVICE};

/// The first Landlock that is of use: the one before it refuses every move between folders.
pub const FILES_ABI: u32 = 2;

/// The first Landlock that keeps the host's abstract sockets out of reach.
pub const ABSTRACT_SOCKETS_ABI: u32 = 6;

/// The first Landlock that keeps the host's socket files out of reach.
pub const SOCKET_FILES_ABI: u32 = 9;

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
