//! Namespaces and the mount API of Linux 5.12, for making a sandbox's mounts from outside.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::ptr::null;

use crate::checked;

const READ_ONLY: u64 = 1;

/// The user namespace that owns `namespace`.
pub fn owning_user_namespace(namespace: impl AsFd) -> io::Result<OwnedFd> {
    // SAFETY: the request takes no argument, and returns a descriptor that has no other owner.
    unsafe {
        let owner = checked(libc::ioctl(namespace.as_fd().as_raw_fd(), libc::NS_GET_USERNS))?;
        Ok(OwnedFd::from_raw_fd(owner))
    }
}

/// Moves this process into a copy of its mount namespace, from which no mount propagates back.
pub fn unshare_mounts() -> io::Result<()> {
    // SAFETY: neither call touches memory or descriptors, and the path is a C string.
    unsafe {
        checked(libc::unshare(libc::CLONE_NEWNS))?;
        let flags = libc::MS_SLAVE | libc::MS_REC;
        checked(libc::mount(null(), c"/".as_ptr(), null(), flags, null())).map(drop)
    }
}

/// Mounts an empty tmpfs at `path`.
pub fn mount_tmpfs(path: &CStr) -> io::Result<()> {
    let kind = c"tmpfs".as_ptr();
    // SAFETY: the kernel only reads the C strings.
    checked(unsafe { libc::mount(kind, path.as_ptr(), kind, 0, null()) }).map(drop)
}

/// A bind mount of `file`, with the mounts below it, that is not attached anywhere yet.
pub fn clone_tree(file: impl AsFd) -> io::Result<OwnedFd> {
    const CLONE: libc::c_int = 1;
    let flags = CLONE | libc::O_CLOEXEC | libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    let file = file.as_fd().as_raw_fd();
    // SAFETY: the kernel only reads the C string, and the new descriptor has no other owner.
    unsafe {
        let tree = checked(libc::syscall(libc::SYS_open_tree, file, c"".as_ptr(), flags))?;
        Ok(OwnedFd::from_raw_fd(tree as RawFd))
    }
}

/// Makes every mount of `tree` `nosuid` and `nodev`, and read-only unless it is to be `writable`.
pub fn restrict_tree(tree: impl AsFd, writable: bool) -> io::Result<()> {
    const NO_SETUID_OR_DEVICES: u64 = 2 | 4;
    let set = NO_SETUID_OR_DEVICES | if writable { 0 } else { READ_ONLY };
    set_attributes(tree, libc::AT_RECURSIVE, set, 0)
}

/// Makes the top mount of `tree` read-only.
pub fn make_read_only(tree: impl AsFd) -> io::Result<()> {
    set_attributes(tree, 0, READ_ONLY, 0)
}

/// Makes the top mount of `tree` writable.
pub fn make_writable(tree: impl AsFd) -> io::Result<()> {
    set_attributes(tree, 0, 0, READ_ONLY)
}

fn set_attributes(tree: impl AsFd, flags: libc::c_int, set: u64, clear: u64) -> io::Result<()> {
    // A `struct mount_attr`: the flags to set, those to clear, the propagation and an ID mapping.
    let attributes = [set, clear, 0, 0];
    let flags = flags | libc::AT_EMPTY_PATH;
    let tree = tree.as_fd().as_raw_fd();
    let size = size_of_val(&attributes);
    // SAFETY: the kernel only reads the C string and `size` bytes of the array.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, tree, c"".as_ptr(), flags, attributes.as_ptr(), size)
    })
    .map(drop)
}

/// Attaches `tree` on top of the file or folder `target`, in one step.
pub fn attach_tree(tree: impl AsFd, target: impl AsFd) -> io::Result<()> {
    const BOTH_BY_DESCRIPTOR: libc::c_uint = 0x04 | 0x40;
    let tree = tree.as_fd().as_raw_fd();
    let target = target.as_fd().as_raw_fd();
    let empty = c"".as_ptr();
    // SAFETY: the kernel only reads the C strings.
    checked(unsafe {
        libc::syscall(libc::SYS_move_mount, tree, empty, target, empty, BOTH_BY_DESCRIPTOR)
    })
    .map(drop)
}

/// Removes the topmost mount at `path`. If it is in use, this fails unless it may be `lazy`.
pub fn unmount(path: &CStr, lazy: bool) -> io::Result<()> {
    let flags = libc::UMOUNT_NOFOLLOW | if lazy { libc::MNT_DETACH } else { 0 };
    // SAFETY: the kernel only reads the C string.
    checked(unsafe { libc::umount2(path.as_ptr(), flags) }).map(drop)
}
