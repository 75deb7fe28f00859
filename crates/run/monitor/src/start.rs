//! Starting a monitor as a process that is nobody's child, and holds nothing of its caller's.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::Duration;

use camino::Utf8PathBuf;
use pari_init::message::Exit;
use pari_sys::Spawn;
use rustix::process::{WaitOptions, waitpid};

use crate::server::{Place, Server};

/// The argument that makes the binary a monitor.
const ROLE: &str = "--monitor";
/// Follows the folders if the user's git settings may convert files at checkout.
const CONVERTS: &str = "converts";
/// What a starting monitor prints if another has the project.
const TAKEN: &str = "taken";

/// Becomes a monitor if the process's arguments say so, and otherwise returns.
pub fn take_role(argv: &[OsString]) {
    if let [_, role, state, project, flags @ ..] = argv
        && role == ROLE
        && let Some((state, project)) = state.to_str().zip(project.to_str())
    {
        let git_converts = flags.iter().any(|flag| flag == CONVERTS);
        match serve(Place { state: state.into(), project: project.into(), git_converts }) {
            Ok(()) => Exit::Code(0).mirror(),
            Err(error) => {
                let _ = write!(io::stdout(), "{error}").and_then(|()| io::stdout().flush());
                Exit::FAILED.mirror()
            }
        }
    }
}

/// What it takes to start a project's monitor.
pub struct Launch {
    /// The `pari` binary.
    pub binary: PathBuf,
    /// The project's state folder.
    pub state: Utf8PathBuf,
    /// Makes that folder, or checks that it is this project's. It is called before connecting.
    pub prepare: Box<dyn Fn() -> io::Result<()> + Send + Sync>,
    /// The project.
    pub project: Utf8PathBuf,
    /// Says whether the user's own git settings may convert files at checkout.
    pub git_converts: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Launch {
    /// Returns once a monitor listens, or another process is about to make one listen.
    pub(crate) fn start(&self) -> io::Result<()> {
        let mut argv = vec!["pari", ROLE, self.state.as_str(), self.project.as_str()];
        if (self.git_converts)() {
            argv.push(CONVERTS);
        }
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        let (reader, writer) = io::pipe()?;
        let starter = Spawn {
            program: &self.binary,
            argv: &argv.into_iter().map(Into::into).collect::<Vec<_>>(),
            environment: &[],
            descriptors: &[(0, nothing.as_fd()), (1, writer.as_fd()), (2, nothing.as_fd())],
        }
        .start()?;
        drop(writer);
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(starter), WaitOptions::empty()));
        log::debug!("started a monitor for {}", self.project);

        // The monitor closes its stdout once it listens. Whatever it printed first is why it does not.
        match io::read_to_string(reader)?.as_str() {
            "" => Ok(()),
            TAKEN => {
                std::thread::sleep(Duration::from_millis(2));
                Ok(())
            }
            cause => Err(io::Error::other(cause)),
        }
    }
}

fn serve(place: Place) -> io::Result<()> {
    // Whatever pari's caller left open, it may be waiting on.
    drop(pari_sys::inherited()?);
    // It serves later calls too, so it must not be held to this caller's soft limit.
    pari_os::allow_open_files(4096).or_else(|_| pari_os::allow_open_files(256))?;
    std::env::set_current_dir("/")?;
    if pari_sys::fork()?.is_some() {
        return Ok(());
    }
    let server = Server::listen(place)?.ok_or_else(|| io::Error::other(TAKEN))?;
    rustix::stdio::dup2_stdout(io::stdin())?;
    server.run()
}
