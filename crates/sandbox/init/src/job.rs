//! Starting one command inside the sandbox.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use pari_sys::Spawn;
use pari_sys::seccomp::Listener;
use rustix::fs::{AtFlags, CWD, Mode, StatxAttributes, StatxFlags, statx};
use rustix::io::Errno;
use rustix::process::Pid;

use crate::confine::{Draft, confine};
use crate::filter::Filter;
use crate::leader;
use crate::message::{Exit, FileId, Job};

/// How long rules wait for their job. They keep each file that they name from being freed.
const DRAFT_LIFE: Duration = Duration::from_secs(60);

/// What became of a job.
pub(crate) enum Launch {
    Running(Pid, Option<Listener>),
    /// The program could not be run, and the job's stderr says why.
    Over(Exit),
}

/// A thread that starts one job, because Landlock and seccomp bind a thread for good. It takes on
/// its filter and drafts its rules while it waits, so that the job need not wait for those.
pub(crate) struct Launcher {
    order: Sender<(Job, Vec<OwnedFd>)>,
    thread: JoinHandle<io::Result<Launch>>,
}

impl Launcher {
    /// `hidden` is what the job is expected to have in its [`LandlockRules`](crate::message::Bounds).
    pub(crate) fn new(filter: Option<Filter>, hidden: Vec<OsString>) -> io::Result<Self> {
        let (order, orders) = mpsc::channel::<(Job, Vec<OwnedFd>)>();
        let thread = std::thread::Builder::new().spawn(move || {
            let listener = filter.map(Filter::install).transpose()?.flatten();
            let mut draft = filter.and_then(|_| Draft::new(&hidden).ok()?);
            let order = orders.recv_timeout(DRAFT_LIFE).or_else(|_| {
                draft = None;
                orders.recv()
            });
            let (job, descriptors) = order.map_err(io::Error::other)?;
            job.bounds.as_ref().map(|bounds| confine(draft, bounds, &descriptors)).transpose()?;
            let numbers = job.descriptors.iter().copied();
            let placed: Vec<_> = numbers.zip(descriptors.iter().map(AsFd::as_fd)).collect();
            match (spawn(&job, &placed), placed.iter().find(|(number, _)| *number == 2)) {
                (Ok(pid), _) => Ok(Launch::Running(pid, listener)),
                (Err(error), Some(&(_, stderr))) => {
                    Ok(Launch::Over(not_started(&job.program, &error, stderr)))
                }
                (Err(error), None) => Err(error),
            }
        })?;
        Ok(Self { order, thread })
    }

    pub(crate) fn launch(self, job: Job, descriptors: Vec<OwnedFd>) -> io::Result<Launch> {
        rustix::process::umask(Mode::from(job.umask));
        std::env::set_current_dir(&job.folder).map_err(|error| {
            io::Error::other(format!(
                "cannot enter {} in the sandbox: {error}",
                job.folder.display()
            ))
        })?;
        // If the thread has given up, joining it says why.
        let _ = self.order.send((job, descriptors));
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("the launch broke off")))
    }
}

fn spawn(job: &Job, descriptors: &[(i32, BorrowedFd<'_>)]) -> io::Result<Pid> {
    let program = match job.program.as_encoded_bytes().contains(&b'/') {
        true => PathBuf::from(&job.program),
        false => which::which_in(&job.program, job.variables.get(OsStr::new("PATH")), &job.folder)
            .map_err(|_| io::ErrorKind::NotFound)?,
    };
    let environment: Vec<OsString> = job
        .variables
        .iter()
        .map(|(name, value)| [name.as_os_str(), value].join(OsStr::new("=")))
        .collect();
    let start = |program: &Path, argv: &[OsString]| {
        Spawn { program, argv, environment: &environment, descriptors }.start()
    };
    let behind = |words: &[&OsStr], rest: &[OsString]| -> Vec<OsString> {
        words.iter().map(Into::into).chain(rest.iter().cloned()).collect()
    };

    if let Some(terminal) = job.terminal.map(|number| number.to_string()) {
        let words =
            ["pari".as_ref(), leader::ROLE.as_ref(), terminal.as_ref(), program.as_os_str()];
        return start(Path::new("/proc/self/exe"), &behind(&words, &job.argv));
    }
    start(&program, &job.argv).or_else(|error| match Errno::from_io_error(&error) {
        // A script without `#!` is a shell's to run.
        Some(Errno::NOEXEC) => {
            let words = ["env".as_ref(), "bash".as_ref(), program.as_os_str()];
            start(Path::new("/usr/bin/env"), &behind(&words, job.argv.get(1..).unwrap_or_default()))
        }
        _ => Err(error),
    })
}

/// Says why a program did not start, and ends as a shell would.
pub(crate) fn not_started(program: &OsStr, error: &io::Error, stderr: BorrowedFd<'_>) -> Exit {
    let (why, code) = match error.kind() {
        io::ErrorKind::NotFound => ("command not found".to_owned(), 127),
        _ => (error.to_string(), 126),
    };
    let program = program.to_string_lossy();
    let _ =
        rustix::io::write(stderr, format!("bash: {}: {why}\n", program.escape_debug()).as_bytes());
    Exit::Code(code)
}

/// Whether `path` is a mount point, and shows `file` if one is named.
///
/// Bubblewrap mounts by name, so a link swapped in at the right moment could have misled it. And
/// when the host replaces a file, the kernel drops any mount on it.
pub(crate) fn is_mounted(path: &OsStr, file: Option<FileId>) -> bool {
    statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::INO).is_ok_and(|status| {
        status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)
            && file.is_none_or(|file| file == FileId::from(&status))
    })
}
