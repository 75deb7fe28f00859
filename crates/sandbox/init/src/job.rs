//! Starting one command inside the sandbox.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use pari_os::Ulimit;
use pari_sys::Spawn;
use pari_sys::seccomp::Listener;
use rustix::fs::Mode;
use rustix::io::Errno;
use rustix::process::Pid;

use crate::confine::confine;
use crate::filter::Filter;
use crate::layout::LEADER;
use crate::message::{Exit, Job};

/// What became of a job.
pub(crate) enum Launch {
    Running(Pid, Option<Listener>),
    /// The program could not be run, and the job's stderr says why.
    Failed(Exit),
}

/// A thread that starts one job, because Landlock and seccomp bind a thread for good. It installs
/// its filter while it waits, so that the job need not wait for that.
pub(crate) struct Launcher {
    sender: Sender<(Job, Vec<(RawFd, OwnedFd)>)>,
    thread: JoinHandle<io::Result<Launch>>,
}

impl Launcher {
    pub(crate) fn new(filter: Option<Filter>) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel::<(Job, Vec<(RawFd, OwnedFd)>)>();
        let thread = std::thread::Builder::new().spawn(move || {
            let listener = filter.map(Filter::install).transpose()?.flatten();
            let (job, descriptors) = jobs.recv().map_err(io::Error::other)?;
            let (numbers, descriptors): (Vec<_>, Vec<_>) = descriptors.into_iter().unzip();
            if let Some(bounds) = &job.bounds {
                confine(bounds, &descriptors)?;
            }
            let placed: Vec<_> =
                numbers.into_iter().zip(descriptors.iter().map(AsFd::as_fd)).collect();
            match (spawn(&job, &placed), placed.iter().find(|(number, _)| *number == 2)) {
                (Ok(pid), _) => Ok(Launch::Running(pid, listener)),
                (Err(error), Some(&(_, stderr))) => {
                    Ok(Launch::Failed(not_started(&job.program, &error, stderr)))
                }
                (Err(error), None) => Err(error),
            }
        })?;
        Ok(Self { sender, thread })
    }

    pub(crate) fn launch(self, job: Job, descriptors: Vec<(RawFd, OwnedFd)>) -> io::Result<Launch> {
        rustix::process::umask(Mode::from(job.umask));
        std::env::set_current_dir(&job.folder).map_err(|error| {
            io::Error::other(format!(
                "cannot enter {} in the sandbox: {error}",
                job.folder.display()
            ))
        })?;
        // If the thread has given up, joining it says why.
        let _ = self.sender.send((job, descriptors));
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("the launch broke off")))
    }
}

fn spawn(job: &Job, descriptors: &[(i32, BorrowedFd<'_>)]) -> io::Result<Pid> {
    let program = if job.program.as_encoded_bytes().contains(&b'/') {
        PathBuf::from(&job.program)
    } else {
        which::which_in(&job.program, job.variables.get(OsStr::new("PATH")), &job.folder)
            .map_err(|_| io::ErrorKind::NotFound)?
    };
    let environment: Vec<OsString> = job
        .variables
        .iter()
        .map(|(name, value)| [name.as_os_str(), value].join(OsStr::new("=")))
        .collect();
    let start = |program: &Path, argv: &[OsString]| {
        Spawn { program, argv, environment: &environment, descriptors }.start()
    };
    let prefixed = |words: &[&OsStr], rest: &[OsString]| -> Vec<OsString> {
        words.iter().map(Into::into).chain(rest.iter().cloned()).collect()
    };

    if let Some(terminal) = job.terminal.map(|number| number.to_string()) {
        let words = ["pari".as_ref(), LEADER.as_ref(), terminal.as_ref(), program.as_os_str()];
        return start(Path::new("/proc/self/exe"), &prefixed(&words, &job.argv));
    }
    start(&program, &job.argv).or_else(|error| match Errno::from_io_error(&error) {
        // A script without `#!` is a shell's to run.
        Some(Errno::NOEXEC) => {
            let words = ["env".as_ref(), "bash".as_ref(), program.as_os_str()];
            start(
                Path::new("/usr/bin/env"),
                &prefixed(&words, job.argv.get(1..).unwrap_or_default()),
            )
        }
        _ => Err(error),
    })
}

/// Says why a program did not start, and ends as a shell would.
pub(crate) fn not_started(program: &OsStr, error: &io::Error, stderr: BorrowedFd<'_>) -> Exit {
    let (why, code) = match error.kind() {
        io::ErrorKind::NotFound => ("command not found".to_owned(), 127),
        _ if let Some(limit) = Ulimit::behind(error) => (limit.to_string(), 126),
        _ => (error.to_string(), 126),
    };
    let program = program.to_string_lossy();
    let _ =
        rustix::io::write(stderr, format!("bash: {}: {why}\n", program.escape_debug()).as_bytes());
    Exit::Code(code)
}
