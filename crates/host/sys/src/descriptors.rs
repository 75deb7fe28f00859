//! The descriptors that this process was started with.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

/// Takes over the descriptor `number`, if the parent left it open and nothing has taken it yet.
///
/// Whatever Rust opens is closed on exec, so one without that flag has no owner. Setting the flag
/// marks it as taken. The standard streams belong to `std` and are never given out.
pub fn take_inherited(number: RawFd) -> Option<OwnedFd> {
    // SAFETY: `fcntl` on a number that is not open only fails, and the flag shows who owns it.
    unsafe {
        let unowned = number > 2 && libc::fcntl(number, libc::F_GETFD) == 0;
        if !unowned || libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) != 0 {
            return None;
        }
        Some(OwnedFd::from_raw_fd(number))
    }
}

/// Takes over every descriptor that [`take_inherited`] would give.
pub fn inherited() -> io::Result<Vec<OwnedFd>> {
    let mut taken = Vec::new();
    for entry in std::fs::read_dir("/proc/self/fd")? {
        let number = entry?.file_name().to_str().and_then(|name| name.parse().ok());
        taken.extend(number.and_then(take_inherited));
    }
    Ok(taken)
}
