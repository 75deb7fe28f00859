//! The connect broker makes a command's connections for it, where Landlock cannot keep it from the host's sockets.
//!
//! Looking at a call and then letting it go on would be no guard: another thread could change the
//! address, or the socket, in between. So PID 1 connects the command's socket itself,
//! to its own copy of the address, whatever the family.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_os::descriptor_path;
use pari_sys::seccomp::{Listener, Notification};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags, fcntl_getfl, fstat, fstatvfs, open, stat};
use rustix::io::Errno;
use rustix::net::{SocketAddrUnix, connect};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::message::Setup;
use crate::sockets;

/// Whether the kernel lets a process look into its own descendants, as the broker has to.
pub(crate) fn is_possible() -> bool {
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope");
    scope.map_or(true, |scope| matches!(scope.trim(), "0" | "1"))
}

/// Whether a sandbox that this process starts will have one. A filter here may hold the listener.
pub fn is_sure_of_broker() -> bool {
    let status = std::fs::read_to_string("/proc/self/status");
    status.is_ok_and(|status| status.contains("\nSeccomp:\t0")) && is_possible()
}

/// Where a connection is to go.
enum Target {
    Address(Vec<u8>),
    /// The very socket file that was checked.
    File(OwnedFd),
}

/// Carries out a waiting `connect`, or refuses it.
pub(crate) fn connect_for(listener: &Arc<Listener>, call: Notification, setup: &Setup) {
    let (socket, target) =
        match socket_of(&call).and_then(|socket| Ok((socket, target_of(&call, setup)?))) {
            // Had the caller gone, its number might be another process's by now.
            Ok(found) if listener.is_waiting(&call) => found,
            failed => return listener.finish(&call, failed.map(drop)),
        };
    let may_block = fcntl_getfl(&socket).is_ok_and(|flags| !flags.contains(OFlags::NONBLOCK));
    let answering = listener.clone();
    let carry_out = move || {
        let connected = match target {
            Target::Address(address) => pari_sys::connect_to_bytes(&socket, &address),
            Target::File(file) => SocketAddrUnix::new(descriptor_path(&file))
                .and_then(|address| connect(&socket, &address))
                .map_err(Into::into),
        };
        drop(socket);
        answering.finish(&call, connected);
    };
    if !may_block {
        carry_out();
    } else if let Err(error) = std::thread::Builder::new().spawn(carry_out) {
        listener.finish(&call, Err(error));
    }
}

fn socket_of(call: &Notification) -> io::Result<OwnedFd> {
    let status = std::fs::read(format!("/proc/{}/status", call.thread))?;
    let status = String::from_utf8_lossy(&status);
    let process = status
        .lines()
        .find_map(|line| Pid::from_raw(line.strip_prefix("Tgid:")?.trim().parse().ok()?));
    let process = pidfd_open(process.ok_or(Errno::SRCH)?, PidfdFlags::empty())?;
    Ok(pidfd_getfd(process, call.arguments[0] as i32, PidfdGetfdFlags::empty())?)
}

fn target_of(call: &Notification, setup: &Setup) -> io::Result<Target> {
    let mut buffer = [0; size_of::<libc::sockaddr_storage>()];
    let buffer = buffer.get_mut(..call.arguments[2] as u32 as usize).ok_or(Errno::INVAL)?;
    let address = call.read(call.arguments[1], buffer)?;
    match address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes()) {
        Some([0, name @ ..]) if setup.host_network && !sockets::is_own_name(name) => {
            Err(Errno::CONNREFUSED.into())
        }
        None | Some([] | [0, ..]) => Ok(Target::Address(address.to_vec())),
        Some(path) => {
            let path = path.split(|&byte| byte == 0).next().unwrap_or_default();
            let file = open(
                path_from_caller(call, OsStr::from_bytes(path).as_ref()),
                OFlags::PATH | OFlags::CLOEXEC,
                Mode::empty(),
            )?;
            check(&file, setup).map(|()| Target::File(file))
        }
    }
}

fn path_from_caller(call: &Notification, path: &Path) -> PathBuf {
    let caller = PathBuf::from(format!("/proc/{}", call.thread));
    path.strip_prefix("/proc/self")
        .map_or_else(|_| caller.join("cwd").join(path), |rest| caller.join(rest))
}

/// A command can make a socket only where it can write, and the host too if that place is shared.
fn check(file: &OwnedFd, setup: &Setup) -> io::Result<()> {
    let found = fstat(file)?;
    let is_it =
        |path| stat(path).is_ok_and(|it| (it.st_dev, it.st_ino) == (found.st_dev, found.st_ino));
    let path = std::fs::read_link(descriptor_path(file))?;
    if setup.sockets.iter().any(is_it) {
        Ok(())
    } else if fstatvfs(file)?.f_flag.contains(StatVfsMountFlags::RDONLY) {
        Err(Errno::ACCESS.into())
    } else if setup.shared.iter().any(|folder| path.starts_with(folder))
        && !sockets::is_own_file(file, setup.host_network)?
    {
        Err(Errno::CONNREFUSED.into())
    } else {
        Ok(())
    }
}
