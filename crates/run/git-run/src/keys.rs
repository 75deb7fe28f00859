//! A short shell script that runs with the user's keys, in a sandbox of its own.

use std::ffi::OsString;
use std::os::fd::{OwnedFd, RawFd};
use std::path::Path;

use pari_git::variable;
use pari_grant::{Grant, Grants, PathPattern};
use pari_init::message::Exit;
use pari_project::{Context, Error, variables};
use pari_sandbox::Command;

use crate::setup::GitSetup;

/// What the supervisor is to do about a call of ssh or of the signing program.
pub enum KeyAction {
    /// No key is needed, so the gate becomes this command.
    RunInPlace(Vec<OsString>),
    /// Run this with the keys.
    Run(Box<KeyCommand>),
}

/// A script that holds keys, and what its sandbox has.
pub struct KeyCommand {
    /// The folders of the keys, and for ssh the network.
    pub grants: Grants,
    /// The agents' sockets, and the environment.
    pub setup: GitSetup,
    /// What to tell the user, given how the script ended.
    pub advice: fn(Exit) -> Option<&'static str>,
    argv: Vec<OsString>,
}

impl KeyCommand {
    pub(crate) fn new(context: &Context, advice: fn(Exit) -> Option<&'static str>) -> Self {
        let mut setup = GitSetup::default();
        setup.export("PATH", variables::trusted_path(context));
        // The private /tmp is shared with every command of the project.
        setup.export("TMPDIR", "/dev/shm");
        Self { grants: Grants::new(), setup, advice, argv: Vec::new() }
    }

    /// Opens `~/.ssh` with this kind of grant, and adds the socket of ssh-agent.
    pub(crate) fn add_ssh_keys(&mut self, context: &Context, grant: fn(PathPattern) -> Grant) {
        let project = &context.project;
        for home in [project.roots.home.clone(), pari_credentials::ssh_home(&project.roots.home)] {
            self.grants.insert(grant(home.join(".ssh").into()));
        }
        if let Some(agent) = variable(&project.surroundings.variables, "SSH_AUTH_SOCK")
            && let Some(inside) = self.setup.add_socket("ssh", agent.as_ref())
        {
            self.setup.export("SSH_AUTH_SOCK", inside);
        }
    }

    pub(crate) fn with_script(mut self, script: &str, arguments: &[&str]) -> KeyAction {
        self.argv = ["sh", "-c", script, "sh"].iter().chain(arguments).map(Into::into).collect();
        KeyAction::Run(Box::new(self))
    }

    /// The command to start. Of the gate's descriptors it gets only the three standard streams.
    pub fn command(&self, mut descriptors: Vec<(RawFd, OwnedFd)>) -> Command {
        descriptors.retain(|(number, _)| *number <= 2);
        Command {
            program: Some("/bin/sh".into()),
            argv: self.argv.clone(),
            folder: "/".into(),
            umask: 0o077,
            descriptors,
        }
    }
}

/// Refuses a program that is to get keys, or its settings file, if a sandbox could have written it.
pub(crate) fn ensure_not_sandbox_writable(context: &Context, file: &str) -> Result<(), Error> {
    if file.contains('/') && context.paths.is_within_reach(&Path::new("/").join(file)) {
        return Err(Error::Unsafe(
            "the program that gets your keys, or its settings, lie where commands can write; move them out of the project",
        ));
    }
    Ok(())
}
