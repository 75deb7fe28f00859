//! Installing a system call filter, and answering the calls that it traps.

use std::io;
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

pub use libc::sock_filter as Instruction;

use crate::checked;

/// Filters this thread and all that it starts.
pub fn install(filter: &[Instruction]) -> io::Result<()> {
    load(filter, 0).map(drop)
}

/// Installs the filter with a listener, which receives each call for which the filter returns `USER_NOTIF`.
pub fn install_and_listen(filter: &[Instruction]) -> io::Result<Listener> {
    let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // From Linux 5.19, a signal cannot fail a call that the listener has received.
    let number = load(filter, listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| load(filter, listen))?;
    const SET_FLAGS: libc::Ioctl = 0x4008_2104;
    const WAKE_ON_THE_SAME_CORE: libc::c_ulong = 1;
    // SAFETY: the kernel has just made this descriptor, and the request takes a plain number. A
    // kernel that does not know the request only answers more slowly.
    unsafe {
        libc::ioctl(number, SET_FLAGS, WAKE_ON_THE_SAME_CORE);
        Ok(Listener(OwnedFd::from_raw_fd(number)))
    }
}

fn load(filter: &[Instruction], flags: libc::c_ulong) -> io::Result<RawFd> {
    rustix::thread::set_no_new_privs(true)?;
    let len = filter.len().try_into().map_err(io::Error::other)?;
    let program = libc::sock_fprog { len, filter: filter.as_ptr().cast_mut() };
    // Without this flag, older kernels slow every filtered program down with a CPU mitigation
    // that protects the program, not the host.
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel only reads the program, which outlives the call.
    let result =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
    checked(result)?.try_into().map_err(io::Error::other)
}

/// Readable while a trapped call waits, and hung up once no process is left under the filter.
pub struct Listener(OwnedFd);

/// A trapped system call that waits for an answer.
#[derive(Clone, Copy)]
pub struct Notification {
    id: u64,
    /// The calling thread.
    pub thread: u32,
    /// Which system call it is.
    pub number: i64,
    /// Its arguments.
    pub arguments: [u64; 6],
}

impl Listener {
    /// The next waiting call. It fails if that call was interrupted meanwhile.
    pub fn next(&self) -> io::Result<Notification> {
        // SAFETY: the kernel wants a zeroed record of this type, and fills it in.
        let record = unsafe {
            let mut record: libc::seccomp_notif = zeroed();
            checked(libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut record))?;
            record
        };
        let libc::seccomp_data { nr, args, .. } = record.data;
        Ok(Notification { id: record.id, thread: record.pid, number: nr.into(), arguments: args })
    }

    /// Lets the call go on as if it had never been trapped.
    pub fn resume(&self, call: &Notification) {
        self.answer(call, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    /// Ends the call with this result. The kernel does not carry it out.
    pub fn finish(&self, call: &Notification, result: io::Result<()>) {
        self.answer(
            call,
            result.map_or_else(|error| -error.raw_os_error().unwrap_or(libc::EACCES), |()| 0),
            0,
        );
    }

    /// Whether the call still waits, and so its thread is still the same.
    pub fn is_waiting(&self, call: &Notification) -> bool {
        // SAFETY: the kernel only reads the number.
        unsafe {
            libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id) == 0
        }
    }

    fn answer(&self, call: &Notification, error: i32, flags: u32) {
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: the kernel only reads the record. It fails only if the caller is gone.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Notification {
    /// Reads the caller's memory at `address`, as far as `buffer` and the mapping reach.
    pub fn read<'a>(&self, address: u64, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        let iov_len = buffer.len();
        let ours = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len };
        let theirs = libc::iovec { iov_base: address as *mut libc::c_void, iov_len };
        // SAFETY: only `buffer` is written. The other address is checked by the kernel.
        let read =
            unsafe { libc::process_vm_readv(self.thread as libc::pid_t, &ours, 1, &theirs, 1, 0) };
        Ok(&buffer[..checked(read as i64)? as usize])
    }
}
