//! Reading signals from a `signalfd`, so that no handler interrupts the program.

use std::io;
use std::mem::{MaybeUninit, zeroed};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::{null, null_mut};

use rustix::process::{Resource, Rlimit, Signal, setrlimit};

use crate::checked;

/// A descriptor from which caught signals are read. Dropping it lets them through again.
pub struct Signals {
    reader: OwnedFd,
    former_mask: libc::sigset_t,
}

impl Signals {
    /// Catches `signals` for this thread and those that it starts. One that the process was told
    /// to ignore (by `nohup`, say) stays ignored.
    pub fn catch(signals: &[Signal]) -> io::Result<Self> {
        let wanted = set_of(signals.iter().map(|s| s.as_raw()).filter(|&s| !is_ignored(s)));
        // SAFETY: both sets are valid, and the new descriptor has no other owner.
        unsafe {
            let reader = checked(libc::signalfd(-1, &wanted, libc::SFD_CLOEXEC))?;
            let mut former_mask = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, &wanted, &mut former_mask);
            Ok(Self { reader: OwnedFd::from_raw_fd(reader), former_mask })
        }
    }

    /// Waits for the next signal.
    pub fn next(&self) -> io::Result<Signal> {
        let mut record = [0; size_of::<libc::signalfd_siginfo>()];
        rustix::io::retry_on_intr(|| rustix::io::read(&self.reader, &mut record))?;
        let number = i32::from_ne_bytes([record[0], record[1], record[2], record[3]]);
        Signal::from_named_raw(number).ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        // SAFETY: the set came from the kernel.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.former_mask, null_mut()) };
    }
}

/// Ends this process by `signal`, because the command that it waited for ended so.
pub fn die_of(signal: i32) -> ! {
    // The crash was the command's: a core file of pari would only mislead.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: the default action runs no code of ours, and the set is valid.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([signal]), null_mut());
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}

pub(crate) fn set_of(signals: impl IntoIterator<Item = i32>) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` fills the set in, and `sigaddset` refuses a number that is no signal.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and a null new action changes nothing.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
