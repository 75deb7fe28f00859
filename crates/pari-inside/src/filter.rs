//! The system call filter: what no command may do, and what is watched for the closing note.

use std::io;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW,
    SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_USER_NOTIF,
};
use pari_sys::seccomp::{self, Instruction, Listener};

use crate::watch;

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
    // io_uring would make the calls below unseen.
    libc::SYS_io_uring_setup,
    // The kernel's log, and the larger doors into the kernel itself.
    libc::SYS_syslog,
    libc::SYS_bpf,
    libc::SYS_userfaultfd,
    libc::SYS_open_by_handle_at,
];

/// When a call gets special treatment.
#[derive(Clone, Copy)]
pub(crate) enum When {
    Always,
    /// The argument at this index has one of these values.
    OneOf(u32, &'static [u32]),
    /// The argument at this index has one of these bits.
    AnyBit(u32, u32),
}

/// The filter for one sandbox's commands.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    pub(crate) unix_sockets: bool,
}

impl Filter {
    /// Filters this thread, and all that it starts.
    pub(crate) fn install(self) -> io::Result<Option<Listener>> {
        // A process has one listener at most, and WSL and some containers have taken it.
        let watched = seccomp::install_and_listen(&self.compile(true));
        watched.map(Some).or_else(|_| seccomp::install(&self.compile(false)).map(|()| None))
    }

    fn compile(self, watched: bool) -> Vec<Instruction> {
        // A virtual machine's sockets lead to its host, whatever the network namespace.
        let families: &[u32] = match self.unix_sockets {
            true => &[libc::AF_VSOCK as u32],
            false => &[libc::AF_VSOCK as u32, libc::AF_UNIX as u32],
        };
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
        program.extend(rule(libc::SYS_ioctl, typing, fail(libc::EPERM)));
        program.extend(rule(libc::SYS_socket, When::OneOf(0, families), fail(libc::EACCES)));
        program
            .extend(ABSENT.iter().flat_map(|&call| rule(call, When::Always, fail(libc::ENOSYS))));
        if watched {
            program.extend(
                watch::calls().flat_map(|(call, when)| rule(call, when, SECCOMP_RET_USER_NOTIF)),
            );
        }
        program.push(finish(SECCOMP_RET_ALLOW));
        program
    }
}

/// Decides one call for good, or falls through with the call's number still loaded.
fn rule(call: i64, when: When, action: u32) -> Vec<Instruction> {
    // Only an argument's low half is read: the kernel ignores the rest of an `int`.
    let tests = |argument: u32, test: u32, values: &[u32]| {
        let to_action = (1..=values.len() as u8).rev();
        let tests = values.iter().zip(to_action).map(|(&value, skip)| jump(test, value, skip, 0));
        [load(16 + 8 * argument)]
            .into_iter()
            .chain(tests)
            .chain([finish(SECCOMP_RET_ALLOW)])
            .collect()
    };
    let tests: Vec<_> = match when {
        When::Always => Vec::new(),
        When::OneOf(argument, values) => tests(argument, BPF_JEQ, values),
        When::AnyBit(argument, bits) => tests(argument, BPF_JSET, &[bits]),
    };
    [&[jump(BPF_JEQ, call as u32, 0, tests.len() as u8 + 1)], &tests[..], &[finish(action)]]
        .concat()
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
    use std::net::UdpSocket;
    use std::os::unix::net::UnixDatagram;

    use super::*;

    #[test]
    fn unix_sockets_can_be_refused_while_others_work() {
        let under = |unix_sockets| {
            let filtered = std::thread::spawn(move || {
                seccomp::install(&Filter { unix_sockets }.compile(false)).unwrap();
                (UnixDatagram::unbound().is_ok(), UdpSocket::bind("127.0.0.1:0").is_ok())
            });
            filtered.join().unwrap()
        };
        assert_eq!(under(true), (true, true));
        assert_eq!(under(false), (false, true));
    }
}
