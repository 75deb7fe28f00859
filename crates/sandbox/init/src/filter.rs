//! The system call filter: what no command may do, and the few calls that PID 1 has to answer.

use std::io;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW,
    SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_USER_NOTIF,
};
use pari_os::KernelSupport;
use pari_sys::seccomp::{self, Instruction, Listener};

use crate::message::Setup;
use crate::{broker, removal, rename};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;

/// x32 programs share x86-64's architecture mark, and set this bit in the call's number.
const X32: u32 = 1 << 30;

/// Calls that reach past the namespaces. They fail as on a kernel that lacks them.
const ABSENT: &[i64] = &[
    // The kernel's keyrings hold the user's secrets.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // io_uring would make system calls that this filter does not see.
    libc::SYS_io_uring_setup,
    // The kernel's log, and the calls with the largest attack surface in the kernel.
    libc::SYS_syslog,
    libc::SYS_bpf,
    libc::SYS_userfaultfd,
    libc::SYS_open_by_handle_at,
];

/// A condition on a system call's arguments.
#[derive(Clone, Copy)]
enum When {
    /// The argument at this index has one of these values.
    OneOf(u32, &'static [u32]),
    /// The argument at this index has one of these bits.
    AnyBit(u32, u32),
}

/// The filter for one sandbox's commands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Filter {
    /// Whether the network is the host's and Landlock cannot guard its abstract sockets.
    shares_abstract_sockets: bool,
    /// Whether `connect` goes to the broker.
    traps_connect: bool,
    /// Whether renames go to [`rename`].
    traps_renames: bool,
    /// Whether removals go to [`removal`].
    traps_removals: bool,
}

impl Filter {
    pub(crate) fn for_sandbox(setup: &Setup, traps_removals: bool) -> Self {
        let kernel = KernelSupport::current();
        Self {
            shares_abstract_sockets: setup.host_network && !kernel.landlock_abstract_sockets,
            traps_connect: !kernel.landlock_socket_files && broker::is_possible(),
            traps_renames: setup.has_config_copy,
            traps_removals,
        }
    }

    /// Filters this thread, and all that it starts. There is a listener only if calls are trapped.
    pub(crate) fn install(self) -> io::Result<Option<Listener>> {
        // A process has one listener at most, and WSL and some containers have taken it.
        if (self.traps_connect || self.traps_renames || self.traps_removals)
            && let Ok(listener) = seccomp::install_and_listen(&compile(self))
        {
            return Ok(Some(listener));
        }
        let Self { shares_abstract_sockets, .. } = self;
        seccomp::install(&compile(Self { shares_abstract_sockets, ..Self::default() }))?;
        Ok(None)
    }
}

fn compile(filter: Filter) -> Vec<Instruction> {
    // A virtual machine's sockets lead to its host, whatever the network namespace.
    const FAMILIES: &[u32] = &[libc::AF_VSOCK as u32, libc::AF_UNIX as u32];
    let is_unguarded = filter.shares_abstract_sockets && !filter.traps_connect;
    let families = if is_unguarded { FAMILIES } else { &FAMILIES[..1] };
    let typing = When::OneOf(1, &[libc::TIOCSTI as u32, libc::TIOCLINUX as u32]);
    let fail = |errno: i32| SECCOMP_RET_ERRNO | errno as u32;

    let mut program = vec![
        load(4),
        jump(BPF_JEQ, ARCHITECTURE, 1, 0),
        finish(SECCOMP_RET_KILL_PROCESS),
        load(0),
        jump(BPF_JGE, X32, 0, 1),
        finish(fail(libc::ENOSYS)),
    ];
    program.extend(rule(libc::SYS_ioctl, &[typing], fail(libc::EPERM)));
    program.extend(rule(libc::SYS_socket, &[When::OneOf(0, families)], fail(libc::EACCES)));
    if filter.shares_abstract_sockets {
        // A datagram needs no connection, so the broker would never see it.
        let datagrams = [When::OneOf(0, &FAMILIES[1..]), When::AnyBit(1, libc::SOCK_DGRAM as u32)];
        for call in [libc::SYS_socket, libc::SYS_socketpair] {
            program.extend(rule(call, &datagrams, fail(libc::EACCES)));
        }
    }
    program.extend(ABSENT.iter().flat_map(|&call| rule(call, &[], fail(libc::ENOSYS))));
    if filter.traps_connect {
        program.extend(rule(libc::SYS_connect, &[], SECCOMP_RET_USER_NOTIF));
    }
    if filter.traps_renames {
        for &(call, _) in rename::RENAMES {
            program.extend(rule(call, &[], SECCOMP_RET_USER_NOTIF));
        }
    }
    if filter.traps_removals {
        for &call in removal::REMOVALS {
            program.extend(rule(call, &[], SECCOMP_RET_USER_NOTIF));
        }
    }
    program.push(finish(SECCOMP_RET_ALLOW));
    program
}

/// Takes `action` on one call if all its conditions hold. Otherwise it falls through, with the
/// call's number loaded as before.
fn rule(call: i64, conditions: &[When], action: u32) -> Vec<Instruction> {
    let mut body = vec![finish(action)];
    for condition in conditions {
        let (argument, test, values) = match condition {
            When::OneOf(argument, values) => (argument, BPF_JEQ, *values),
            When::AnyBit(argument, bits) => (argument, BPF_JSET, std::slice::from_ref(bits)),
        };
        // A match skips the other tests. If the last one fails too, it skips the rest of the rule.
        let rest = body.len() as u8;
        let tests = values.iter().zip((0..values.len() as u8).rev());
        let tests =
            tests.map(|(&value, left)| jump(test, value, left, if left == 0 { rest } else { 0 }));
        // Only an argument's low half is read: the kernel ignores the rest of an `int`.
        body = [load(16 + 8 * argument)].into_iter().chain(tests).chain(body).collect();
    }
    body.push(load(0));
    [vec![jump(BPF_JEQ, call as u32, 0, body.len() as u8)], body].concat()
}

fn load(offset: u32) -> Instruction {
    Instruction { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

fn jump(test: u32, value: u32, if_so: u8, if_not: u8) -> Instruction {
    Instruction { code: (BPF_JMP | test) as u16, jt: if_so, jf: if_not, k: value }
}

fn finish(action: u32) -> Instruction {
    Instruction { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixDatagram;

    use rustix::fs::{CWD, RenameFlags, renameat, renameat_with};
    use rustix::io::Errno;
    use rustix::net::{AddressFamily, SocketType, socket};

    use super::*;

    /// Whether a Unix stream, a Unix datagram, a pair of those and a UDP socket can be made.
    fn sockets_under(shares_abstract_sockets: bool, traps_connect: bool) -> [bool; 4] {
        let filtered = std::thread::spawn(move || {
            let filter = Filter { shares_abstract_sockets, traps_connect, ..Filter::default() };
            seccomp::install(&compile(filter)).unwrap();
            let stream = socket(AddressFamily::UNIX, SocketType::STREAM, None).is_ok();
            let udp = socket(AddressFamily::INET, SocketType::DGRAM, None).is_ok();
            let datagram = UnixDatagram::unbound().is_ok();
            [stream, datagram, UnixDatagram::pair().is_ok(), udp]
        });
        filtered.join().unwrap()
    }

    /// Without a listener, a trapped call fails with `ENOSYS`. The C library and rustix each choose
    /// their own system call, and not the same one on each architecture.
    #[test]
    fn every_way_to_rename_is_trapped_on_this_architecture() {
        fn errors_under(traps_renames: bool) -> [Option<i32>; 3] {
            let filtered = std::thread::spawn(move || {
                seccomp::install(&compile(Filter { traps_renames, ..Filter::default() })).unwrap();
                let flags = RenameFlags::NOREPLACE;
                [
                    std::fs::rename("", "").err().and_then(|error| error.raw_os_error()),
                    renameat(CWD, "", CWD, "").err().map(Errno::raw_os_error),
                    renameat_with(CWD, "", CWD, "", flags).err().map(Errno::raw_os_error),
                ]
            });
            filtered.join().unwrap()
        }
        assert_eq!(errors_under(true), [Some(libc::ENOSYS); 3]);
        assert_eq!(errors_under(false), [Some(libc::ENOENT); 3]);
    }

    #[test]
    fn unix_sockets_that_nothing_guards_are_refused() {
        assert_eq!(sockets_under(false, false), [true, true, true, true]);
        assert_eq!(sockets_under(true, true), [true, false, false, true]);
        assert_eq!(sockets_under(true, false), [false, false, false, true]);
    }
}
