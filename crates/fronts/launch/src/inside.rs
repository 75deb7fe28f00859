//! pari in the agent's sandbox, where it only forwards to the launcher.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::time::Duration;

use pari_bash::quote_bytes;
use pari_engine::Exit;
use pari_init::gate::{Answer, await_answer};
use pari_init::{Channel, PASSED_ON};
use pari_sys::Signals;
use rustix::stdio::{stderr, stdin, stdout};

use crate::protocol::{PROGRAMS, Request, SHELL, SOCKET};

/// A client that gives up on its hook, after an hour, may run the call as it is.
const HOOK_DEADLINE: Duration = Duration::from_secs(50 * 60);

/// The starts of the variables that say what a git call does, and where. They become assignments in
/// its line, and are judged with it.
const GIT_VARIABLES: [&str; 6] =
    ["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_DIR", "GIT_EDITOR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];

/// Whether this process is in the sandbox of an agent that `pari launch` has started.
pub fn is_in_agents_sandbox() -> bool {
    Path::new(SOCKET).exists()
}

impl Request {
    /// A line that starts in this process's folder.
    pub fn line(text: String) -> io::Result<Self> {
        Ok(Self::Line { text, folder: current_folder()?, may_stay: false })
    }

    /// Has the launcher carry it out on this process's streams, and returns how that ended.
    pub fn forward(&self) -> io::Result<Exit> {
        self.send()?.ok_or_else(|| io::Error::other("the launcher sent the command back"))
    }

    /// `None` means that this process is to run the line itself.
    fn send(&self) -> io::Result<Option<Exit>> {
        let gone = |error| io::Error::other(format!("`pari launch` does not answer: {error}"));
        let socket = UnixStream::connect(SOCKET).map_err(gone)?;
        let mut signals = None;
        match self {
            Self::Hook { serves: false, .. } => socket.set_read_timeout(Some(HOOK_DEADLINE))?,
            Self::Hook { .. } => {}
            Self::Ticket { .. } | Self::Line { .. } => signals = Some(Signals::catch(&PASSED_ON)?),
        }
        let channel = Channel::from(OwnedFd::from(socket));
        channel.send(self, &[stdin().as_fd(), stdout().as_fd(), stderr().as_fd()]).map_err(gone)?;
        let answer = match &signals {
            Some(signals) => await_answer(&channel, signals)?,
            None => channel.receive().map_err(gone)?.0,
        };
        match answer {
            Answer::Ended(exit) => Ok(Some(exit)),
            Answer::NotRun(exit, why) => writeln!(io::stderr(), "pari: {why}").map(|()| Some(exit)),
            Answer::RunInPlace(_) => Ok(None),
            other => Err(io::Error::other(format!("`pari launch` answered {other:?}"))),
        }
    }
}

/// Acts as an unknown agent's shell or git, and returns only if this process is neither.
pub fn take_role(argv: &[OsString]) {
    let [name, arguments @ ..] = argv else { return };
    // An agent may pass only the program's name as the first word.
    let role = match Path::new(name).file_name() {
        Some(name) if name == "git" => git,
        Some(name) if Some(name) == Path::new(SHELL).file_name() => shell,
        _ => return,
    };
    if is_in_agents_sandbox() {
        let exit = role(arguments).unwrap_or_else(|error| {
            let _ = writeln!(io::stderr(), "pari: {error}");
            Exit::FAILED
        });
        exit.mirror()
    }
}

/// `-c LINE` is that line, also with `-i` or `-l`. Any other call is a call of bash.
fn shell(arguments: &[OsString]) -> io::Result<Exit> {
    let is_plain_option = |word: &&OsString| {
        let letters = word.to_str().and_then(|word| word.strip_prefix('-'));
        letters.is_some_and(|it| {
            ["-", "-login"].contains(&it) || it.chars().all(|c| "cil".contains(c))
        })
    };
    let (options, rest) = arguments.split_at(arguments.iter().take_while(is_plain_option).count());
    let has_line = options.iter().any(|option| option.as_encoded_bytes().contains(&b'c'));
    let text = match rest {
        [line] if has_line && let Some(line) = line.to_str() => line.to_owned(),
        _ => with_arguments("bash".to_owned(), arguments),
    };
    Request::line(text)?.forward()
}

/// Agents call git all the time, so a call that needs no grant stays in the agent's sandbox.
fn git(arguments: &[OsString]) -> io::Result<Exit> {
    let mut text = String::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let is_name = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        if is_name && GIT_VARIABLES.iter().any(|start| name.starts_with(start)) {
            text += &format!("{name}={} ", quote_bytes(value.as_encoded_bytes()));
        }
    }
    let text = with_arguments(text + "git", arguments);
    if let Some(exit) =
        (Request::Line { text, folder: current_folder()?, may_stay: true }).send()?
    {
        return Ok(exit);
    }
    let search = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&search).filter(|folder| folder != Path::new(PROGRAMS));
    let real = folders.map(|folder| folder.join("git")).find(|git| git.is_file());
    let real = real.ok_or_else(|| io::Error::other("git is not installed"))?;
    Err(std::process::Command::new(real).args(arguments).exec())
}

/// `line`, followed by these words in quotes.
fn with_arguments(mut line: String, words: &[OsString]) -> String {
    for word in words {
        line.push(' ');
        line += &quote_bytes(word.as_encoded_bytes());
    }
    line
}

fn current_folder() -> io::Result<String> {
    let folder = std::env::current_dir()?.into_os_string().into_string();
    folder.map_err(|_| io::Error::other("the current folder's name is not UTF-8"))
}
