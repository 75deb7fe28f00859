//! The gate that stands in for git's ssh.

use std::sync::Arc;

use pari_git::{RemoteUrl, expand_path, variable};
use pari_grant::{Grant, HostPattern};
use pari_init::gate::Answer;
use pari_policy::Remote;

use super::Scene;
use crate::outfit::Order;
use crate::shared::Shared;
use crate::stage::Knock;
use crate::{Error, Exit};

/// Whatever the user's settings say, the far side gets no agent, and no open connection is left at
/// a socket for a hook to use.
const OPTIONS: [&str; 3] = ["-a", "-S", "none"];

/// ssh's own failures, as against those of the far side's program.
const FAILED: Exit = Exit::Code(255);

const ADVICE: &str = "ssh failed. Behind pari it cannot ask for a passphrase or about a new host: \
    if it needed to, the user can run `ssh-add`, or connect to the host once";

/// The SSH remotes that one git command may reach.
pub(super) struct Ssh {
    remotes: Vec<RemoteUrl>,
    pushes: bool,
    /// Whether any repository on their hosts may be read.
    any_path: bool,
    /// The user's own way to start ssh, as shell text.
    command: Option<String>,
}

/// A call as git or git-lfs makes it.
struct Call<'a> {
    options: Vec<&'a str>,
    port: Option<&'a str>,
    destination: &'a str,
    command: &'a str,
}

impl Ssh {
    pub(super) fn offer(scene: &Scene<'_>, order: &mut Order<'_>) -> Option<Self> {
        order.grants.contains(&Grant::SshKey).then_some(())?;
        order.export("GIT_SSH_COMMAND", scene.shared.gate("ssh"));
        order.export("GIT_SSH_VARIANT", "ssh");
        let variables = &scene.shared.engine.project.surroundings.variables;
        // ssh does not go through the proxy, so only the verdict can hold it to `deny net`.
        let judged = scene.judged.git.as_ref().map_or(&[][..], |target| &target.remotes);
        let is_judged = |remote: &&RemoteUrl| matches!(remote, RemoteUrl::Ssh { host, .. } if judged.contains(&Remote::Ssh(host.clone())));
        Some(Self {
            remotes: scene.remotes.iter().filter(is_judged).cloned().collect(),
            pushes: scene.pushes(),
            any_path: scene.clones_recursively(),
            command: pari_credentials::ssh_command(&scene.config, variables),
        })
    }

    pub(super) fn answer(
        &self,
        shared: &Arc<Shared>,
        words: &[&str],
        knock: Knock<'_>,
    ) -> Result<Answer, Error> {
        let call = Call::read(words).filter(|call| self.covers(call)).ok_or(Error::Forged(
            "your SSH key is lent only for git's own calls to the approved repository",
        ))?;
        let command = self.command.as_ref().ok_or(Error::Unsafe(
            "this repository's core.sshCommand does more than choose a key, so it does not get yours; \
             move it to your own git settings",
        ))?;
        let mut names_key = false;
        for word in command.split_whitespace().map(|word| word.trim_matches(['"', '\''])) {
            if !std::mem::replace(&mut names_key, word == "-i") && word != "/dev/null" {
                shared.vouch_for(expand_path(word, &shared.engine.project.roots.home).as_str())?;
            }
        }

        // ssh adds to the known hosts, and replaces that file when a server has new keys.
        let mut order = shared.with_ssh_keys(Grant::Write);
        order.grants.insert(Grant::Network);
        let protocol = variable(&knock.call.variables, "GIT_PROTOCOL");
        if let Some(protocol @ ("version=1" | "version=2")) = protocol {
            order.export("GIT_PROTOCOL", protocol);
        }
        let arguments = [&OPTIONS[..], &call.options, &[call.destination, call.command]].concat();
        let answer =
            shared.run_with_keys(order, &format!("{command} \"$@\""), &arguments, knock)?;
        if matches!(answer, Answer::Ended(FAILED)) {
            shared.report().tell(ADVICE.to_owned());
        }
        Ok(answer)
    }

    fn covers(&self, call: &Call<'_>) -> bool {
        let (account, name) = match call.destination.rsplit_once('@') {
            Some((account, name)) => (Some(account), name),
            None => (None, call.destination),
        };
        let name = if name.contains(':') { format!("[{name}]") } else { name.to_owned() };
        let (Ok(named), Ok(port), Some(repository)) = (
            name.parse::<HostPattern>(),
            call.port.map(str::parse).transpose(),
            self.repository_in(call.command),
        ) else {
            return false;
        };
        // git and git-lfs differ in which of a path's slashes they pass on.
        let is_same = |path: &str| path.trim_matches('/') == repository.trim_matches('/');
        self.remotes.iter().any(|remote| match remote {
            RemoteUrl::Ssh { user, host, path } => {
                user.as_deref() == account
                    && *host == named.with_port(port)
                    && (self.any_path || is_same(path))
            }
            _ => false,
        })
    }

    /// The repository that the far side would serve, if the command does that and nothing else.
    fn repository_in(&self, command: &str) -> Option<String> {
        // The far side's shell need not be bash, so only what all of them read alike will do.
        let is_plain = |c: char| c.is_alphanumeric() || " '+,-./:=@_~".contains(c);
        let (program, rest) = command.split_once(' ').filter(|_| command.chars().all(is_plain))?;
        let (path, writes) = match program {
            "git-upload-pack" | "git-upload-archive" => (rest, false),
            "git-receive-pack" => (rest, true),
            "git-lfs-authenticate" | "git-lfs-transfer" => {
                rest.rsplit_once(' ').map(|(path, operation)| (path, operation != "download"))?
            }
            _ => return None,
        };
        let quoted = path.strip_prefix('\'').and_then(|path| path.strip_suffix('\''));
        let path = quoted.or((!path.contains(' ')).then_some(path))?;
        (!path.contains('\'') && !path.starts_with('-') && (self.pushes || !writes))
            .then(|| path.into())
    }
}

impl<'a> Call<'a> {
    fn read(mut words: &[&'a str]) -> Option<Self> {
        let (mut options, mut port) = (Vec::new(), None);
        loop {
            let (kept, rest) = match *words {
                [destination, command] if !destination.starts_with('-') => {
                    return Some(Self { options, port, destination, command });
                }
                ["-4" | "-6", ..] => words.split_at(1),
                ["-o", "SendEnv=GIT_PROTOCOL", ..] => words.split_at(2),
                ["-p", number, ..] if port.replace(number).is_none() => words.split_at(2),
                // git-lfs would share one connection.
                [first, ..] if first == "--" || first.starts_with("-oControl") => {
                    (&[][..], &words[1..])
                }
                _ => return None,
            };
            options.extend(kept);
            words = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gits_own_calls_for_the_approved_repository_pass() {
        let remotes =
            ["git@example.com:a/b.git", "ssh://example.com:2222/~/c"].map(RemoteUrl::parse);
        let fetch = Ssh { remotes: remotes.into(), pushes: false, any_path: false, command: None };
        let passes = |call: &str| {
            let (words, command) = call.split_once(" | ").unwrap();
            let words: Vec<_> = words.split(' ').chain([command]).collect();
            Call::read(&words).is_some_and(|call| fetch.covers(&call))
        };
        for call in [
            "-o SendEnv=GIT_PROTOCOL git@example.com | git-upload-pack 'a/b.git'",
            "-4 -p 2222 example.com | git-upload-pack '~/c'",
            "-oControlMaster=yes -oControlPath=/tmp/s git@example.com | git-lfs-transfer a/b.git download",
        ] {
            assert!(passes(call), "{call}");
        }
        for call in [
            "git@example.com | git-receive-pack 'a/b.git'",
            "git@example.com | git-lfs-authenticate a/b.git upload",
            "git@example.com | git-upload-pack 'a/other.git'",
            "git@example.com | git-upload-pack 'a/b.git'; id",
            "git@example.com | git-upload-pack 'a/b.git' 'x'",
            "git@example.com | cat a/b.git",
            "root@example.com | git-upload-pack 'a/b.git'",
            "git@example.org | git-upload-pack 'a/b.git'",
            "-p 23 git@example.com | git-upload-pack 'a/b.git'",
            "-p 23 -p 2222 example.com | git-upload-pack '~/c'",
            "-oProxyCommand=x git@example.com | git-upload-pack 'a/b.git'",
        ] {
            assert!(!passes(call), "{call}");
        }
    }
}
