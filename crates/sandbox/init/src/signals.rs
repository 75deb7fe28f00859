//! The signals that pari passes on.

use rustix::process::Signal;

/// The signals that a process which waits for a command forwards to it.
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
