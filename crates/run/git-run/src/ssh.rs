//! The gate in place of git's ssh.

use pari_git::{RemoteUrl, expand_path, variable};
use pari_grant::{Grant, Grants, HostPattern};
use pari_init::message::{Exit, Variables};
use pari_policy::Remote;
use pari_project::{Context, Error};

use crate::context::GitContext;
use crate::keys::{KeyAction, KeyCommand, ensure_not_sandbox_writable};
use crate::setup::GitSetup;

/// These turn off agent forwarding and the control socket, whatever the user's settings say. A hook
/// could otherwise use the open connection.
const OPTIONS: [&str; 3] = ["-a", "-S", "none"];

/// The status of ssh's own failures, as against those of the remote program.
const FAILED: Exit = Exit::Code(255);

const ADVICE: &str = "ssh failed. Behind pari it cannot ask for a passphrase or about a new host: \
    if it needed to, the user can run `ssh-add`, or connect to the host once";

/// The SSH remotes that one git command may reach.
pub(crate) struct SshGate {
    remotes: Vec<RemoteUrl>,
    pushes: bool,
    /// Whether any repository on their hosts may be read.
    any_path: bool,
    /// The user's own way to start ssh, as shell text.
    command: Option<String>,
}

/// ssh's arguments, as git or git-lfs gives them.
struct SshArguments<'a> {
    options: Vec<&'a str>,
    port: Option<&'a str>,
    destination: &'a str,
    command: &'a str,
}

impl SshGate {
    pub(crate) fn install(
        git: &GitContext<'_>,
        setup: &mut GitSetup,
        grants: &Grants,
    ) -> Option<Self> {
        if !grants.contains(&Grant::SshKey) {
            return None;
        }
        setup.export(
            "GIT_SSH_COMMAND",
            format!("{} {} ssh ", pari_init::BINARY, pari_init::gate::ROLE),
        );
        setup.export("GIT_SSH_VARIANT", "ssh");
        // ssh does not go through the proxy, so only the verdict can hold it to `deny net`.
        let approved = git.part.git.as_ref().map_or(&[][..], |target| &target.remotes);
        let mut remotes = git.remotes.clone();
        remotes.retain(|remote| match remote {
            RemoteUrl::Ssh { host, .. } => approved.contains(&Remote::Ssh(host.clone())),
            _ => false,
        });
        let variables = &git.line.context.project.surroundings.variables;
        Some(Self {
            remotes,
            pushes: git.pushes(),
            any_path: git.clones_recursively(),
            command: pari_credentials::ssh_command(&git.config, variables),
        })
    }

    pub(crate) fn answer(
        &self,
        context: &Context,
        words: &[&str],
        variables: &Variables,
    ) -> Result<KeyAction, Error> {
        let call =
            SshArguments::read(words).filter(|call| self.covers(call)).ok_or(Error::Forged(
                "your SSH key is lent only for git's own calls to the approved repository",
            ))?;
        let command = self.command.as_ref().ok_or(Error::Unsafe(
            "this repository's core.sshCommand does more than choose a key, so it does not get yours; \
             move it to your own git settings",
        ))?;
        let mut previous = "";
        for word in command.split_whitespace().map(|word| word.trim_matches(['"', '\''])) {
            // A key is only read, so it may lie anywhere.
            if previous != "-i" && word != "/dev/null" {
                let file = expand_path(word, &context.project.roots.home);
                ensure_not_sandbox_writable(context, file.as_str())?;
            }
            previous = word;
        }

        let mut ssh =
            KeyCommand::new(context, |exit| if exit == FAILED { Some(ADVICE) } else { None });
        // ssh adds to known_hosts, and replaces that file when a server has new keys.
        ssh.add_ssh_keys(context, Grant::Write);
        // Its settings can name keys, further settings and programs anywhere in the home.
        ssh.grants.insert(Grant::Read(context.project.roots.home.clone().into()));
        ssh.grants.insert(Grant::Network);
        if let Some(protocol @ ("version=1" | "version=2")) = variable(variables, "GIT_PROTOCOL") {
            ssh.setup.export("GIT_PROTOCOL", protocol);
        }
        let arguments = [&OPTIONS[..], &call.options, &[call.destination, call.command]].concat();
        Ok(ssh.with_script(&format!("{command} \"$@\""), &arguments))
    }

    fn covers(&self, call: &SshArguments<'_>) -> bool {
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

    /// The repository that the server would serve, if the command does that and nothing else.
    fn repository_in(&self, command: &str) -> Option<String> {
        // The server's shell need not be bash, so only what all of them read alike will do.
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
        let path = match path.strip_prefix('\'').and_then(|path| path.strip_suffix('\'')) {
            Some(quoted) => quoted,
            None if path.contains(' ') => return None,
            None => path,
        };
        if path.contains('\'') || path.starts_with('-') || (writes && !self.pushes) {
            return None;
        }
        Some(path.into())
    }
}

impl<'a> SshArguments<'a> {
    fn read(mut words: &[&'a str]) -> Option<Self> {
        let mut options = Vec::new();
        let mut port = None;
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
        let fetch =
            SshGate { remotes: remotes.into(), pushes: false, any_path: false, command: None };
        let passes = |call: &str| {
            let (words, command) = call.split_once(" | ").unwrap();
            let words: Vec<_> = words.split(' ').chain([command]).collect();
            SshArguments::read(&words).is_some_and(|call| fetch.covers(&call))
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
