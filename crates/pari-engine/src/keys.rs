//! Gates around git's ssh and its signing program, so that they get the keys and its hooks do not.
//!
//! A hook can use these gates too. So they take only the arguments that git itself would give, and
//! what a hook can do through them is what the approved command does anyway.

use std::ffi::OsString;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pari_credentials::{Signing, SigningFormat};
use pari_git::{Config, RemoteUrl, Repository, expand_path, variable};
use pari_grant::{Grant, Grants, HostPattern};
use pari_inside::gate::{Answer, Subject};
use pari_policy::GitTarget;

use crate::Error;
use crate::line::Shared;
use crate::outfit::{Order, Start};
use crate::stage::{Knock, Service};

/// What git and git-lfs run on the far side of an SSH remote.
const REMOTE_PROGRAMS: &[&str] = &[
    "git-upload-pack",
    "git-receive-pack",
    "git-upload-archive",
    "git-lfs-authenticate",
    "git-lfs-transfer",
];

/// The keys that one git command may have used for it.
pub(crate) struct Keys {
    shared: Arc<Shared>,
    /// The approved SSH remotes: user and host.
    remotes: Vec<(Option<String>, HostPattern)>,
    /// The user's own way to start ssh, as shell text.
    ssh: String,
    signing: Option<Signing>,
}

impl Keys {
    /// Points git at the gates that it needs, and returns what answers them.
    pub(crate) fn offer(
        shared: &Arc<Shared>,
        target: &GitTarget,
        repository: Option<&Repository>,
        config: Config,
        remotes: &[RemoteUrl],
        order: &mut Order<'_>,
    ) -> Option<Service> {
        let over_ssh = remotes.iter().filter(|_| order.grants.contains(&Grant::SshKey));
        let remotes: Vec<_> = over_ssh
            .filter_map(|url| {
                if let RemoteUrl::Ssh { user, host } = url {
                    Some((user.clone(), host.clone()))
                } else {
                    None
                }
            })
            .collect();
        let signing = Some(Signing::of(&config)).filter(|signing| match target.call.signs {
            pari_needs::Signing::Never => false,
            pari_needs::Signing::IfConfigured => signing.commits || signing.tags,
            pari_needs::Signing::Always => true,
        });
        if !remotes.is_empty() {
            let gate = [("GIT_SSH_COMMAND", shared.gate("ssh")), ("GIT_SSH_VARIANT", "ssh".into())];
            order.changes.extend(gate.map(|(name, value)| (name.into(), Some(value.into()))));
        }
        order.git_settings.extend(
            signing
                .iter()
                .map(|signing| (signing.format.program_key(), pari_inside::SIGNER.into())),
        );

        // A command could have written the settings of any repository but the project's.
        let is_projects =
            repository.is_some_and(|repository| shared.engine.is_projects(repository));
        let config = if is_projects { config } else { config.without_local() };
        let named = variable(&shared.engine.project.surroundings.variables, "GIT_SSH_COMMAND");
        let ssh = named.or(config.get("core.sshCommand")).unwrap_or("ssh").to_owned();
        let keys = Self { shared: shared.clone(), remotes, ssh, signing };
        (!keys.remotes.is_empty() || keys.signing.is_some())
            .then(|| -> Service { Arc::new(move |knock| keys.answer(knock)) })
    }

    fn answer(&self, knock: Knock<'_>) -> Result<Answer, Error> {
        let words: Option<Vec<&str>> = knock.call.argv.iter().map(|word| word.to_str()).collect();
        let words = words.unwrap_or_default();
        let (command, grants) = match (knock.call.subject, &self.signing) {
            (Subject::Ssh, _) if self.is_gits_ssh_call(&words) => {
                let script = format!("{} \"$@\"", self.ssh);
                (vec!["sh".into(), "-c".into(), script, "ssh".into()], self.ssh_grants(true))
            }
            (Subject::Signer, Some(signing)) => match self.signing_grants(signing, &words) {
                Some(grants) => (vec![signing.program.clone()], grants),
                // Checking a signature needs no key.
                None => {
                    return Ok(Answer::RunInPlace(
                        [vec![(&signing.program).into()], knock.call.argv].concat(),
                    ));
                }
            },
            _ => {
                return Err(Error::Forged(
                    "your SSH key is lent only for git's own calls to the approved remote",
                ));
            }
        };
        let program = self.shared.engine.trusted_program(&command[0]);
        let program =
            Some(program.ok_or(Error::Forged(
                "a program that gets your keys must be outside the project",
            ))?);
        let argv = command.iter().map(OsString::from).chain(knock.call.argv).collect();
        let start = Start {
            program,
            argv,
            folder: "/".into(),
            umask: 0o077,
            descriptors: knock.descriptors,
            service: None,
        };
        self.shared.run_beside(
            Order { grants, known: true, direct: true, ..Order::default() },
            start,
            knock.gate,
        )
    }

    fn is_gits_ssh_call(&self, mut words: &[&str]) -> bool {
        let mut port = None;
        loop {
            words = match words {
                ["-4" | "-6" | "--" | "-oSendEnv=GIT_PROTOCOL", rest @ ..]
                | ["-o", "SendEnv=GIT_PROTOCOL", rest @ ..] => rest,
                ["-p", number, rest @ ..] => {
                    port = Some(*number);
                    rest
                }
                [destination, command] => {
                    return self.is_approved(destination, port) && is_remote_program(command);
                }
                _ => return false,
            };
        }
    }

    fn is_approved(&self, destination: &str, port: Option<&str>) -> bool {
        let (user, host) = destination
            .rsplit_once('@')
            .map_or((None, destination), |(user, host)| (Some(user), host));
        let (Ok(host), Ok(port)) = (host.parse::<HostPattern>(), port.map(str::parse).transpose())
        else {
            return false;
        };
        !destination.starts_with('-')
            && self.remotes.contains(&(user.map(Into::into), host.with_port(port)))
    }

    fn ssh_grants(&self, network: bool) -> Grants {
        let keys = self.home().join(".ssh");
        let mut grants =
            Grants::from([Grant::Write(keys.join("known_hosts").into()), Grant::Read(keys.into())]);
        if let Some(agent) = self.variable("SSH_AUTH_SOCK") {
            grants.extend(
                "SSH_AUTH_SOCK"
                    .parse()
                    .map(Grant::Env)
                    .into_iter()
                    .chain([Grant::Socket(Utf8PathBuf::from(agent).into())]),
            );
        }
        grants.extend(network.then_some(Grant::Network));
        grants
    }

    /// What the signing program needs, if these are the arguments with which git has it sign.
    fn signing_grants(&self, signing: &Signing, words: &[&str]) -> Option<Grants> {
        let is_scratch = |file: &str| Utf8Path::new(file).parent() == Some(pari_paths::TMP.into());
        let is_key = |file: &str| {
            is_scratch(file)
                || signing.key.as_ref().is_some_and(|key| expand_path(key, self.home()) == file)
        };
        match (signing.format, words) {
            (
                SigningFormat::Ssh,
                ["-Y", "sign", "-n", "git", "-f", key, "-U", data]
                | ["-Y", "sign", "-n", "git", "-f", key, data],
            ) => (is_key(key) && is_scratch(data)).then(|| self.ssh_grants(false)),
            (SigningFormat::OpenPgp | SigningFormat::X509, ["--status-fd=2", "-bsau", _]) => {
                let keyring = self
                    .variable("GNUPGHOME")
                    .map_or_else(|| self.home().join(".gnupg"), Into::into);
                let runtime = pari_paths::lossy(pari_sandbox::runtime_folder()).join("gnupg");
                let sockets = [keyring.join("S.*"), runtime.join("S.*")]
                    .map(|pattern| Grant::Socket(pattern.into()));
                Some(sockets.into_iter().chain([Grant::Write(keyring.into())]).collect())
            }
            _ => None,
        }
    }

    fn home(&self) -> &Utf8Path {
        &self.shared.engine.project.roots.home
    }

    fn variable(&self, name: &str) -> Option<&str> {
        variable(&self.shared.engine.project.surroundings.variables, name)
    }
}

/// Whether the far side's shell would run one of git's programs, and nothing else.
fn is_remote_program(command: &str) -> bool {
    pari_bash::split(command).is_some_and(|words| {
        words.first().is_some_and(|program| REMOTE_PROGRAMS.contains(&program.as_str()))
    })
}
