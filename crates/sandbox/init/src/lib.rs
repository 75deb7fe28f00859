//! What runs in a sandbox's namespaces: its PID 1, the gate and the mounter, with the messages that
//! they exchange with the supervisor outside.
//!
//! Each is the `pari` binary under a hidden first argument, and none decides anything. PID 1 starts
//! what it is told to, the gate carries a request out, and the mounter mounts what it is given.

mod broker;
mod channel;
mod confine;
mod connection;
mod devices;
mod entry;
mod evidence;
mod filter;
pub mod gate;
mod init;
mod inspectors;
mod job;
mod layout;
mod leader;
mod line_runner;
mod masks;
pub mod message;
pub mod mounter;
mod port;
mod processes;
mod removal;
mod rename;
mod signals;
mod sockets;
mod subreaper;

use std::ffi::OsString;
use std::io::{self, Write};

pub use broker::is_sure_of_broker;
pub use channel::{Channel, receive_frame, send_frame, wait_for_any};
pub use evidence::Excerpt;
pub use inspectors::{INSPECTORS, REAL_INSPECTORS};
pub use layout::{BINARY, GIT, INIT, INIT_CHANNEL, SIGNER, is_inside};
pub use line_runner::LineJob;
use message::Exit;
pub use port::{PortState, loopbacks, port_state};
pub use processes::{PidMax, is_stopped};
pub use signals::PASSED_ON;

/// Runs the role that the process's arguments name, and returns only if they name none.
pub fn take_role(argv: &[OsString]) {
    let exit = match argv {
        [name, rest @ ..] if name == SIGNER => gate::request(gate::Subject::Signer, rest),
        [name, rest @ ..] if name == GIT || name == "git" => {
            gate::request(gate::Subject::Git, rest)
        }
        [_, role] if role == INIT => init::serve(),
        [_, role] if role == mounter::ROLE => mounter::serve(),
        [_, role, subject, rest @ ..] if role == gate::ROLE => {
            gate::Subject::parse(subject).and_then(|subject| gate::request(subject, rest))
        }
        [_, role, rest @ ..] if role == layout::LEADER => leader::lead(rest),
        [name, ..] => match inspectors::real_program(name) {
            Some(program) => inspectors::run(&program, argv),
            None => return,
        },
        [] => return,
    };
    exit.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "pari: {error}");
        Exit::FAILED
    })
    .mirror()
}
