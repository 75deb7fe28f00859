//! The processes of a sandbox: listing them from `/proc`, signalling them, and their ceiling.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags, fstat, open, openat};
use rustix::process::{
    Pid, Resource, Rlimit, Signal, getpid, getrlimit, kill_process, kill_process_group, setrlimit,
};

/// The ceiling on a sandbox's processes and threads is this many for each processor...
const CEILING_PER_PROCESSOR: u64 = 256;
/// ...and never lower than this.
const LOWEST_CEILING: u64 = 4096;

pub(crate) struct Process {
    pub(crate) id: Pid,
    parent: Option<Pid>,
    /// The leader of its session, in the sense of `setsid`.
    pub(crate) session: Option<Pid>,
    name: String,
    state: char,
}

impl Process {
    fn read(id: Pid) -> Option<Self> {
        let status = std::fs::read(format!("/proc/{}/stat", id.as_raw_nonzero())).ok()?;
        let status = String::from_utf8_lossy(&status);
        // The other fields follow the name, which can hold anything.
        let (name, fields) = status.split_once('(')?.1.rsplit_once(')')?;
        let mut fields = fields.split_whitespace();
        let state = fields.next()?.chars().next()?;
        let parent = Pid::from_raw(fields.next()?.parse().ok()?);
        let session = Pid::from_raw(fields.nth(1)?.parse::<i32>().ok()?.max(0));
        Some(Self { id, parent, session, name: name.to_owned(), state })
    }
}

/// Whether a process is stopped, by a signal or by a debugger.
pub fn is_stopped(id: Pid) -> bool {
    Process::read(id).is_some_and(|process| matches!(process.state, 'T' | 't'))
}

/// Whether this process is PID 1 of a sandbox, whose end takes all others with it.
pub(crate) fn is_sandboxed() -> bool {
    getpid().is_init()
}

fn all() -> Vec<Process> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    ids.filter_map(Process::read).collect()
}

/// This process's children, which include the orphans that it has adopted.
pub(crate) fn children() -> Vec<Process> {
    let own_id = getpid();
    all().into_iter().filter(|process| process.parent == Some(own_id)).collect()
}

fn descendants() -> Vec<Process> {
    let mut others = all();
    let mut found = Vec::new();
    let mut parents = vec![getpid()];
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == Some(parent)) {
            parents.push(child.id);
            found.push(child);
        }
    }
    found
}

/// The names of the descendants that still run.
pub(crate) fn names() -> BTreeSet<String> {
    descendants().into_iter().filter(|it| it.state != 'Z').map(|it| it.name).collect()
}

/// Signals every process that commands have started.
pub(crate) fn signal_all(signal: Signal) {
    if is_sandboxed() {
        // This is `kill(-1)`, which reaches all other processes of the PID namespace in one step.
        let _ = kill_process_group(Pid::INIT, signal);
    } else {
        for process in descendants() {
            let _ = kill_process(process.id, signal);
        }
    }
}

/// Keeps a fork bomb from starving the host. Set inside a user namespace, `RLIMIT_NPROC` counts only
/// that namespace's processes (Linux 5.14). The kernel exempts the host's root, who gets `pid_max`.
pub(crate) fn set_ceiling(pid_max: Option<PidMax>) -> io::Result<()> {
    let processors = rustix::thread::sched_getaffinity(None).map_or(1, |set| set.count());
    let ceiling = LOWEST_CEILING.max(CEILING_PER_PROCESSOR * u64::from(processors));
    if let Some(pid_max) = pid_max {
        // A container may have `/proc/sys` read-only. Root then has no ceiling, as on older kernels.
        let _ = pid_max.lower_to(ceiling);
    }
    let lowered = |limit: Option<u64>| Some(limit.map_or(ceiling, |limit| limit.min(ceiling)));
    let Rlimit { current, maximum } = getrlimit(Resource::Nproc);
    Ok(setrlimit(Resource::Nproc, Rlimit { current: lowered(current), maximum: lowered(maximum) })?)
}

/// The way to a PID namespace's own `pid_max` (Linux 6.14), where the sandbox's `/proc` is read-only:
/// the host's `/proc/sys/kernel`, and the host's `pid_max` in it.
pub struct PidMax(pub [OwnedFd; 2]);

impl PidMax {
    /// Opens both, outside the sandbox.
    pub fn open() -> Option<Self> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let folder = open("/proc/sys/kernel", flags, Mode::empty()).ok()?;
        let hosts = openat(&folder, "pid_max", flags, Mode::empty()).ok()?;
        Some(Self([folder, hosts]))
    }

    pub(crate) fn take_from(descriptors: &mut Vec<OwnedFd>) -> Option<Self> {
        if descriptors.len() < 2 {
            return None;
        }
        let first_two: Vec<_> = descriptors.drain(..2).collect();
        first_two.try_into().ok().map(Self)
    }

    /// The name leads to the file of the caller's PID namespace, in whichever `/proc` it is looked up.
    fn lower_to(self, ceiling: u64) -> io::Result<()> {
        let [folder, hosts] = self.0;
        let own = openat(folder, "pid_max", OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
        // An older kernel has one file for the whole machine, which must stay as it is.
        if fstat(&own)?.st_ino != fstat(hosts)?.st_ino {
            rustix::io::write(own, ceiling.to_string().as_bytes())?;
        }
        Ok(())
    }
}
