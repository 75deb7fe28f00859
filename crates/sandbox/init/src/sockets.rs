//! Tells a sandbox's own sockets from the host's and the supervisor's.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, StatxFlags, statx};
use rustix::io::{Errno, read, write};
use rustix::net::{AddressFamily, SocketFlags, SocketType, netlink, socket_with};

/// A socket file as the kernel's list names it: the low half of its inode, and its device.
type Bound = [u32; 2];

/// Whether every listener with this abstract name is open in a process of the sandbox.
pub(crate) fn is_own_name(name: &[u8]) -> bool {
    const LISTENING: &[u8] = b"00010000";
    // The table spells each NUL as `@`.
    let name: Vec<u8> =
        [0].iter().chain(name).map(|&byte| if byte == 0 { b'@' } else { byte }).collect();
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let listeners = table.split(|&byte| byte == b'\n').filter_map(|row| {
        let fields = row.strip_suffix(name.as_slice())?.split(|&byte| byte == b' ');
        match fields.filter(|field| !field.is_empty()).collect::<Vec<_>>()[..] {
            [_, _, _, LISTENING, _, _, inode] => str::from_utf8(inode).ok()?.parse().ok(),
            _ => None,
        }
    });
    let listeners: BTreeSet<u32> = listeners.collect();
    // A name with a line break in it could forge a row.
    !listeners.is_empty() && !name.contains(&b'\n') && listeners.is_subset(&held())
}

/// Whether a socket of the sandbox is bound to this very file, whatever its name is by now.
pub(crate) fn is_own_file(file: &OwnedFd, host_network: bool) -> io::Result<bool> {
    let sockets = bound_to(identify(file)?)?;
    Ok(!(sockets.is_empty() || host_network && sockets.is_disjoint(&held())))
}

/// The sockets that are open in the sandbox's processes.
fn held() -> BTreeSet<u32> {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let folders = processes.flat_map(|process| process.path().join("fd").read_dir());
    let links = folders.flatten().flatten().flat_map(|descriptor| descriptor.path().read_link());
    links
        .filter_map(|link| link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok())
        .collect()
}

/// On btrfs and overlays `stat` gives another device than the list, so it is taken from the mount.
fn identify(file: &OwnedFd) -> io::Result<Bound> {
    let status = statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::INO | StatxFlags::MNT_ID)?;
    let (mounts, id) = (std::fs::read("/proc/self/mountinfo")?, format!("{} ", status.stx_mnt_id));
    let device = String::from_utf8_lossy(&mounts).lines().find_map(|row| {
        let (major, minor) = row.strip_prefix(&id)?.split(' ').nth(1)?.split_once(':')?;
        Some(major.parse::<u32>().ok()? << 20 | minor.parse::<u32>().ok()?)
    });
    Ok([status.stx_ino as u32, device.ok_or(Errno::NODEV)?])
}

/// The sockets of this network that are bound to a file.
fn bound_to(file: Bound) -> io::Result<BTreeSet<u32>> {
    const SHOW_FILE: u32 = 2;
    /// The length and kind of the attribute that holds a [`Bound`].
    const FILE: u32 = 12 | 1 << 16;
    list(&[libc::AF_UNIX as u32, u32::MAX, 0, SHOW_FILE, 0, 0], |row| match *row {
        [_, socket, _, _, FILE, inode, device, ..] if [inode, device] == file => Some(socket),
        _ => None,
    })
}

/// The TCP ports on which only commands listen. What the supervisor listens on leads elsewhere.
pub(crate) fn own_servers() -> BTreeSet<u16> {
    own_ports(&tcp_listeners())
}

fn own_ports(listeners: &BTreeSet<(u16, u32)>) -> BTreeSet<u16> {
    let held = held();
    let (own, others): (Vec<_>, Vec<_>) = listeners.iter().partition(|it| held.contains(&it.1));
    let ports = own.into_iter().map(|(port, _)| port);
    ports.filter(|port| others.iter().all(|(other, _)| other != port)).collect()
}

/// The port and the inode of each listening TCP socket in this network namespace.
fn tcp_listeners() -> BTreeSet<(u16, u32)> {
    const LISTENING: u32 = 1 << 10;
    let mut listeners = BTreeSet::new();
    for family in [libc::AF_INET, libc::AF_INET6] {
        let mut request = [0; 14];
        request[..2].copy_from_slice(&[(family | libc::IPPROTO_TCP << 8) as u32, LISTENING]);
        let found = list(&request, |row| Some((u16::from_be(*row.get(1)? as u16), *row.get(17)?)));
        listeners.extend(found.unwrap_or_default());
    }
    listeners
}

/// Polls for changes in a sandbox's servers, because the kernel has no event for `listen`. It looks
/// often while the command is young, and ten times a second later.
pub(crate) struct ServerWatch {
    began: Instant,
    last_check: Instant,
    listeners: BTreeSet<(u16, u32)>,
    ports: BTreeSet<u16>,
}

impl ServerWatch {
    pub(crate) fn new() -> Self {
        let now = Instant::now();
        Self { began: now, last_check: now, listeners: BTreeSet::new(), ports: BTreeSet::new() }
    }

    pub(crate) fn next_check(&self) -> Instant {
        let interval = (self.last_check - self.began) / 50;
        self.last_check + interval.clamp(Duration::from_millis(10), Duration::from_millis(100))
    }

    /// The ports, if they have changed since the last check.
    pub(crate) fn check(&mut self) -> Option<BTreeSet<u16>> {
        self.last_check = Instant::now();
        let listeners = tcp_listeners();
        if listeners == self.listeners {
            return None;
        }
        let ports = own_ports(&listeners);
        self.listeners = listeners;
        if ports == self.ports {
            return None;
        }
        self.ports.clone_from(&ports);
        Some(ports)
    }
}

/// Picks from the kernel's list of this network's sockets, by `sock_diag(7)`.
fn list<T: Ord>(request: &[u32], pick: impl Fn(&[u32]) -> Option<T>) -> io::Result<BTreeSet<T>> {
    const BY_FAMILY: u32 = 20;
    const DUMP: u32 = ((libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u32) << 16;
    let (family, flags) = (AddressFamily::NETLINK, SocketFlags::CLOEXEC);
    let kernel = socket_with(family, SocketType::RAW, flags, Some(netlink::SOCK_DIAG))?;
    let header = [16 + size_of_val(request) as u32, BY_FAMILY | DUMP, 0, 0];
    let request: Vec<_> =
        header.iter().chain(request).flat_map(|word| word.to_le_bytes()).collect();
    write(&kernel, &request)?;

    let (mut picked, mut buffer) = (BTreeSet::new(), vec![0; 32 << 10]);
    loop {
        let length = read(&kernel, &mut buffer)?;
        let words = buffer[..length].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let mut rest = &words.collect::<Vec<_>>()[..];
        while let Some(message) =
            rest.first().and_then(|&size| rest.get(..size.div_ceil(4) as usize))
        {
            match message {
                [_, kind, _, _, row @ ..] if kind & 0xffff == BY_FAMILY => picked.extend(pick(row)),
                // The list's end, or an error.
                _ => return Ok(picked),
            }
            rest = &rest[message.len()..];
        }
    }
}
