//! Starting processes in ways that `std` cannot.

use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::ptr::null_mut;

use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::Pid;

use crate::checked;
use crate::signals::set_of;

/// A program to start in a session of its own, with no signal blocked or ignored.
pub struct Spawn<'a> {
    /// The file to run. It is not looked up.
    pub program: &'a Path,
    /// Its arguments, its own name first.
    pub argv: &'a [OsString],
    /// Its whole environment, as `NAME=value`.
    pub environment: &'a [OsString],
    /// Its descriptors, each at its number. A standard stream that is not listed is closed.
    pub descriptors: &'a [(RawFd, BorrowedFd<'a>)],
}

impl Spawn<'_> {
    /// Starts the program. The caller has to wait for it.
    pub fn start(&self) -> io::Result<Pid> {
        // Each is first duplicated above all the targets, so that no `dup2` overwrites another.
        let lowest_free = self.descriptors.iter().map(|(number, _)| number + 1).fold(3, RawFd::max);
        let moved = self
            .descriptors
            .iter()
            .map(|(to, fd)| Ok((*to, fcntl_dupfd_cloexec(fd, lowest_free)?)));
        let moved = moved.collect::<io::Result<Vec<_>>>()?;
        let program = c_string(self.program.as_os_str())?;
        let (argv, environment) = (Strings::new(self.argv)?, Strings::new(self.environment)?);
        let flags = libc::POSIX_SPAWN_SETSID
            | (libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF) as libc::c_short;
        let mut pid = 0;
        // SAFETY: both structures are initialised before use and destroyed after it, and every
        // pointer is to a value that outlives the call.
        let error = unsafe {
            let (mut actions, mut attributes) = (zeroed(), zeroed());
            let mut error = libc::posix_spawn_file_actions_init(&mut actions);
            for stream in 0..3 {
                error |= libc::posix_spawn_file_actions_addclose(&mut actions, stream);
            }
            for (number, fd) in &moved {
                error |=
                    libc::posix_spawn_file_actions_adddup2(&mut actions, fd.as_raw_fd(), *number);
            }
            error |= libc::posix_spawnattr_init(&mut attributes)
                | libc::posix_spawnattr_setflags(&mut attributes, flags)
                | libc::posix_spawnattr_setsigmask(&mut attributes, &set_of([]))
                | libc::posix_spawnattr_setsigdefault(&mut attributes, &set_of(1..32));
            if error == 0 {
                let (argv, environment) = (argv.pointers.as_ptr(), environment.pointers.as_ptr());
                error = libc::posix_spawn(
                    &mut pid,
                    program.as_ptr(),
                    &actions,
                    &attributes,
                    argv,
                    environment,
                );
            }
            libc::posix_spawn_file_actions_destroy(&mut actions);
            libc::posix_spawnattr_destroy(&mut attributes);
            error
        };
        Pid::from_raw(pid).filter(|_| error == 0).ok_or(io::Error::from_raw_os_error(error))
    }
}

/// A null-terminated array of C strings.
struct Strings {
    pointers: Vec<*mut libc::c_char>,
    _owned: Vec<CString>,
}

impl Strings {
    fn new(strings: &[OsString]) -> io::Result<Self> {
        let owned = strings.iter().map(|s| c_string(s)).collect::<io::Result<Vec<_>>>()?;
        let pointers = owned.iter().map(|s| s.as_ptr().cast_mut()).chain([null_mut()]).collect();
        Ok(Self { pointers, _owned: owned })
    }
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_bytes())?)
}

/// Makes `command` a process group of its own that holds the terminal at descriptor `terminal`
/// from its first instruction on. The caller must have `SIGTTOU` blocked.
pub fn in_foreground(command: &mut Command, terminal: RawFd) -> &mut Command {
    let take_terminal = move || {
        // SAFETY: both calls take plain numbers, and the set is valid.
        unsafe {
            checked(libc::tcsetpgrp(terminal, libc::getpid()))?;
            checked(libc::sigprocmask(libc::SIG_SETMASK, &set_of([]), null_mut())).map(drop)
        }
    };
    // SAFETY: the closure allocates nothing and makes only async-signal-safe calls.
    unsafe { command.process_group(0).pre_exec(take_terminal) }
}

/// Forks. The parent gets the child's ID, and the child gets `None`.
///
/// It is refused once there is a second thread, whose locks the child could never release.
pub fn fork() -> io::Result<Option<Pid>> {
    // The folder's link count is two more than the number of threads.
    if rustix::fs::stat("/proc/self/task")?.st_nlink > 3 {
        return Err(io::Error::other("a process with threads cannot fork"));
    }
    // SAFETY: this is the only thread.
    Ok(Pid::from_raw(checked(unsafe { libc::fork() })?))
}
