//! A named sandbox that stays up between calls.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use camino::{Utf8Path, Utf8PathBuf};
use pari_init::message::{FileId, LandlockRules};
use pari_init::{Channel, wait_for_any};
use rustix::event::PollFlags;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, socket_with};
use rustix::process::{PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use crate::label::{Fit, Label, is_required};
use crate::launch::expectations;
use crate::{Error, MountPlan, Sandbox, Tools};

/// A session's name, which is safe as a file's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SessionName(String);

impl FromStr for SessionName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        match is_plain && (1..=64).contains(&name.len()) {
            true => Ok(Self(name.to_owned())),
            false => Err("a session's name is 1 to 64 letters, digits, `.`, `_` or `-`"),
        }
    }
}

impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A session of one project, whether or not it is up.
pub struct Session {
    /// Holds the sockets, where no grant reaches.
    folder: Utf8PathBuf,
    name: SessionName,
}

/// Starts a first process with this label, and this door if it is a session's.
type Starter<'a> = &'a dyn Fn(Vec<u8>, Option<BorrowedFd<'_>>) -> Result<Sandbox, Error>;

impl Session {
    /// The session `name`, among those whose sockets are in `folder`.
    pub fn new(folder: &Utf8Path, name: SessionName) -> Self {
        Self { folder: folder.into(), name }
    }

    /// The sessions that are up, and whether anything runs in each.
    pub fn list(folder: &Utf8Path) -> Vec<(SessionName, bool)> {
        let files = folder.read_dir_utf8().into_iter().flatten().flatten();
        let names: BTreeSet<SessionName> = files
            .filter_map(|file| file.file_name().strip_suffix(".socket")?.parse().ok())
            .collect();
        let state = |name: SessionName| {
            let session = Self::new(folder, name);
            // A call that is joining would take this one for a command.
            let folder = session.lock().ok()?;
            let mut sandbox = session.connect(&folder)?;
            Some((
                session.name,
                sandbox.inspect(Vec::new()).map_or(true, |inspection| inspection.busy),
            ))
        };
        names.into_iter().filter_map(state).collect()
    }

    /// What becomes readable when the session has ended, if it is up.
    pub fn ending(&self) -> Option<OwnedFd> {
        let folder = self.lock().ok()?;
        first_process(&self.connect(&folder)?).ok()?
    }

    /// Ends the session with all its processes, and says whether it was up.
    pub fn stop(&self) -> Result<bool, Error> {
        let folder = self.lock()?;
        let was_up = self.connect(&folder).map(kill).transpose()?.is_some();
        self.remove_socket(&folder)?;
        Ok(was_up)
    }

    /// A sandbox as `plan` describes it: the session's, started or replaced as needed. `options`
    /// spells the caller's flags that shaped the plan. No process is ended to mount a folder that
    /// `can_wait`. What it cost is `tell`'s to pass on, even if no sandbox comes of it.
    pub fn join(
        &self,
        plan: &MountPlan,
        tools: &Tools,
        options: &str,
        can_wait: &dyn Fn(&Path) -> bool,
        tell: &dyn Fn(String),
    ) -> Result<Sandbox, Error> {
        let wanted = Label::new(plan, tools, options)?;
        let expected = expectations(
            plan.mounts.iter().filter(|(path, access)| is_required(plan, path, access)),
        )?;
        let start: Starter<'_> = &|label, door| Sandbox::start_with(plan, tools, label, door);
        let (mut sandbox, unmounted) = self.enter(&wanted, expected, can_wait, tell, start)?;
        sandbox.bounds = Some(LandlockRules { unmounted, ..plan.bounds() });
        Ok(sandbox)
    }

    /// As [`Self::join`], for commands that have no sandbox.
    pub fn join_unconfined(
        &self,
        binary: &Path,
        options: &str,
        tell: &dyn Fn(String),
    ) -> Result<Sandbox, Error> {
        let start: Starter<'_> = &|label, door| Sandbox::unconfined_with(binary, label, door);
        let wanted = Label::unconfined(binary, options)?;
        let (sandbox, _) = self.enter(&wanted, Vec::new(), &|_| false, tell, start)?;
        Ok(sandbox)
    }

    /// The sandbox, and the folders whose mounts wait.
    fn enter(
        &self,
        wanted: &Label,
        expected: Vec<(OsString, Option<FileId>)>,
        can_wait: &dyn Fn(&Path) -> bool,
        tell: &dyn Fn(String),
        start: Starter<'_>,
    ) -> Result<(Sandbox, Vec<OsString>), Error> {
        let (folder, name) = (self.lock()?, &self.name);
        if let Some(mut sandbox) = self.connect(&folder) {
            match sandbox.inspect(expected).map_or(Fit::Unfit, |it| Fit::of(it, wanted, can_wait)) {
                Fit::Serves(unmounted) => return Ok((sandbox, unmounted)),
                Fit::Taken => {
                    drop(folder);
                    let own = start(Vec::new(), None)?;
                    tell(format!(
                        "session {name} is busy under other options, so this command has a sandbox of its own"
                    ));
                    return Ok((own, Vec::new()));
                }
                Fit::Overtaken(why) => {
                    tell(format!(
                        "session {name} was restarted and its processes ended, because {why}"
                    ));
                }
                Fit::Unfit => {}
            }
            kill(sandbox)?;
        }
        Ok((self.start(&folder, wanted, start)?, Vec::new()))
    }

    fn start(&self, folder: &File, label: &Label, start: Starter<'_>) -> Result<Sandbox, Error> {
        self.remove_socket(folder)?;
        let door =
            socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        rustix::net::bind(&door, &SocketAddrUnix::new(self.socket(folder))?)?;
        let label = postcard::to_stdvec(label).map_err(io::Error::other)?;
        let mut sandbox = start(label, Some(door.as_fd()))?;
        // It is to outlive this call.
        sandbox.process = None;
        Ok(sandbox)
    }

    /// Many calls may come at once, and only one of them may start or replace a session.
    fn lock(&self) -> io::Result<File> {
        let make =
            |_| std::fs::create_dir_all(&self.folder).and_then(|()| File::open(&self.folder));
        let folder = File::open(&self.folder).or_else(make)?;
        folder.lock()?;
        Ok(folder)
    }

    /// A socket's path has to be short, so it goes by way of the open folder.
    fn socket(&self, folder: &File) -> PathBuf {
        format!("/proc/self/fd/{}/{}.socket", folder.as_raw_fd(), self.name).into()
    }

    fn connect(&self, folder: &File) -> Option<Sandbox> {
        let socket = UnixStream::connect(self.socket(folder)).ok()?;
        Some(Sandbox::joined(Channel::from(OwnedFd::from(socket))))
    }

    fn remove_socket(&self, folder: &File) -> io::Result<()> {
        std::fs::remove_file(self.socket(folder)).or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })
    }
}

/// Kills a session's first process, which takes the rest with it. It works for any version of pari.
fn kill(sandbox: Sandbox) -> Result<(), Error> {
    if let Some(first) = first_process(&sandbox)? {
        let _ = pidfd_send_signal(&first, Signal::KILL);
        wait_for_any(&[((), first.as_fd(), PollFlags::IN)], None)?;
    }
    Ok(())
}

fn first_process(sandbox: &Sandbox) -> io::Result<Option<OwnedFd>> {
    let first = rustix::net::sockopt::socket_peercred(&sandbox.channel)?.pid;
    Ok(pidfd_open(first, PidfdFlags::empty()).ok())
}
