//! Starting a monitor as a process that is nobody's child, and holds nothing of its caller's.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use pari_init::message::Exit;
use pari_project::Context;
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

/// Returns once a monitor listens, or another process is about to make one listen.
pub(crate) fn start(context: &Context) -> io::Result<()> {
    let project = &context.project;
    let mut argv = vec!["pari", ROLE, project.state_dir.as_str(), project.root().as_str()];
    if git_converts(context) {
        argv.push(CONVERTS);
    }
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    let (reader, writer) = io::pipe()?;
    let starter = Spawn {
        program: &project.surroundings.binary,
        argv: &argv.into_iter().map(Into::into).collect::<Vec<_>>(),
        environment: &[],
        descriptors: &[(0, nothing.as_fd()), (1, writer.as_fd()), (2, nothing.as_fd())],
    }
    .start()?;
    drop(writer);
    let _ = rustix::io::retry_on_intr(|| waitpid(Some(starter), WaitOptions::empty()));
    log::debug!("started a monitor for {}", project.root());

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

fn serve(place: Place) -> io::Result<()> {
    // Whatever pari's caller left open, it may be waiting on.
    drop(pari_sys::inherited()?);
    std::env::set_current_dir("/")?;
    if pari_sys::fork()?.is_some() {
        return Ok(());
    }
    let server = Server::listen(place)?.ok_or_else(|| io::Error::other(TAKEN))?;
    rustix::stdio::dup2_stdout(io::stdin())?;
    server.run()
}

/// Whether the user's own settings can make a checked-out file differ from its blob.
fn git_converts(context: &Context) -> bool {
    let config = context.git_config(context.project.repository.as_ref());
    let variables = &context.project.surroundings.variables;
    let usual =
        pari_git::config_home(&context.project.roots.home, variables).join("git/attributes");
    config.get("core.autocrlf").is_some_and(|value| !value.eq_ignore_ascii_case("false"))
        || config.get_path("core.attributesFile").unwrap_or(usual).exists()
        || std::path::Path::new("/etc/gitattributes").exists()
}
