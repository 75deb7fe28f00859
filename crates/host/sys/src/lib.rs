//! All of pari's `unsafe`, behind safe functions: the system calls that rustix does not offer.

#![allow(unsafe_code, reason = "this is the one crate that holds it")]

mod descriptors;
pub mod mount;
mod process;
pub mod seccomp;
mod signals;

use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::sync::OnceLock;

pub use descriptors::{inherited, take_inherited};
pub use process::{Spawn, fork, in_foreground};
pub use signals::{Signals, die_of};

/// The newest Landlock ABI that this kernel enforces, or 0 if it has none.
pub fn landlock_abi() -> u32 {
    const ASK_VERSION: libc::c_uint = 1;
    static ABI: OnceLock<u32> = OnceLock::new();
    // SAFETY: with this flag the call takes no attributes and only returns a number.
    let ask = || unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) };
    *ABI.get_or_init(|| ask().try_into().unwrap_or(0))
}

/// Connects to an address of any family, given as the bytes that the kernel takes.
pub fn connect_to_bytes(socket: impl AsFd, address: &[u8]) -> io::Result<()> {
    let length = address.len().try_into().map_err(io::Error::other)?;
    // SAFETY: the kernel only copies `length` bytes, and checks what they say.
    checked(unsafe { libc::connect(socket.as_fd().as_raw_fd(), address.as_ptr().cast(), length) })
        .map(drop)
}

/// Turns the `-1` of a failed call into its error.
fn checked<T: Copy + Into<i64>>(result: T) -> io::Result<T> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
