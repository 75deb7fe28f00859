//! Gates around git's ssh and its signing program, so that they get the keys and its hooks do not.
//!
//! A hook can use these gates too. So they take only the arguments that git itself would give, and
//! what a hook can do through them is what the approved command does anyway.

use std::ffi::OsString;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_git::variable;
use pari_grant::{Grant, PathPattern};
use pari_init::gate::{Answer, Subject};

use super::Scene;
use super::signer::Signer;
use super::ssh::Ssh;
use crate::Error;
use crate::outfit::{Order, Start};
use crate::shared::Shared;
use crate::stage::{Knock, Service};

/// Where a sandbox that holds keys has the sockets of the user's agents.
pub(super) const AGENTS: &str = "/run/pari/agents";

/// Points git at the gates that it needs, and returns what answers them.
pub(super) fn offer(scene: &Scene<'_>, order: &mut Order<'_>) -> Option<Service> {
    let (ssh, signer) = (Ssh::offer(scene, order), Signer::offer(scene, order));
    let (shared, is_needed) = (scene.shared.clone(), ssh.is_some() || signer.is_some());
    let answer = move |knock: Knock<'_>| {
        let words = knock.words();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (knock.call.subject, &ssh, &signer) {
            (Subject::Ssh, Some(ssh), _) => ssh.answer(&shared, &words, knock),
            (Subject::Signer, _, Some(signer)) => signer.answer(&shared, &words, knock),
            _ => Err(Error::Forged("this command was lent no such key")),
        }
    };
    is_needed.then(|| Arc::new(answer) as Service)
}

impl Shared {
    /// A sandbox with the user's SSH keys and agent.
    pub(super) fn with_ssh_keys(&self, access: fn(PathPattern) -> Grant) -> Order<'static> {
        let project = &self.engine.project;
        let mut order = Order::default();
        let homes = [project.roots.home.clone(), pari_credentials::ssh_home(&project.roots.home)];
        order.grants.extend(homes.map(|home| access(home.join(".ssh").into())));
        if let Some(agent) = variable(&project.surroundings.variables, "SSH_AUTH_SOCK") {
            let inside = order.lend_socket("ssh", agent.as_ref());
            inside.into_iter().for_each(|inside| order.export("SSH_AUTH_SOCK", inside));
        }
        order
    }

    /// Runs a shell script that holds keys, with the gate's three streams and nothing else of its.
    pub(super) fn run_with_keys(
        self: &Arc<Self>,
        mut order: Order<'_>,
        script: &str,
        arguments: &[&str],
        knock: Knock<'_>,
    ) -> Result<Answer, Error> {
        let (engine, mut descriptors) = (&self.engine, knock.descriptors);
        descriptors.retain(|(number, _)| *number <= 2);
        order.export("PATH", engine.host_path());
        order.export("TMPDIR", "/dev/shm");

        let argv = ["sh", "-c", script, "sh"].into_iter().chain(arguments.iter().copied());
        let start = Start {
            program: Some("/bin/sh".into()),
            argv: argv.map(OsString::from).collect(),
            folder: "/".into(),
            umask: 0o077,
            descriptors,
            service: None,
        };
        self.run_beside(Order { known: true, direct: true, ..order }, start, knock.gate)
    }

    /// Refuses a file that steers a program with keys, if a sandbox could have written it.
    pub(super) fn vouch_for(&self, file: &str) -> Result<(), Error> {
        match file.contains('/') && self.engine.paths.is_within_reach(&Path::new("/").join(file)) {
            true => Err(Error::Unsafe(
                "the program that gets your keys, or its settings, lie where commands can write; move them out of the project",
            )),
            false => Ok(()),
        }
    }
}

impl Order<'_> {
    /// Shows a socket of the host's, if it is there, and says where. It gets a place of its own
    /// because agents like `/tmp`, which commands share.
    pub(super) fn lend_socket(&mut self, name: &str, socket: &Path) -> Option<PathBuf> {
        let real = socket.canonicalize().ok()?;
        real.metadata().ok().filter(|status| status.file_type().is_socket())?;
        let inside = Path::new(AGENTS).join(name);
        self.git.sockets.push((inside.clone(), real));
        Some(inside)
    }
}
