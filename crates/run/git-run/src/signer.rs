//! The gate in place of git's signing program.
//!
//! The real program gets the text on stdin and answers on stdout. It is never given the name of a
//! file that a command could have chosen or replaced by a symlink.

use std::process::{Command, Stdio};

use camino::Utf8Path;
use pari_credentials::{Signing, SigningFormat};
use pari_git::variable;
use pari_grant::{Grant, Grants};
use pari_init::SIGNER;
use pari_init::message::Exit;
use pari_project::{Context, Error};

use crate::context::GitContext;
use crate::keys::{KeyAction, KeyCommand, ensure_not_sandbox_writable};
use crate::setup::{AGENT_SOCKETS, GitSetup};

/// This runs in git's own sandbox, so that git's files are opened with no more than git's rights.
const THROUGH_STREAMS: &str = r#"exec "$0" -Y sign -n git -f "$1" < "$2" > "$2.sig""#;

/// Other signers than ssh-keygen, such as password managers', want a file.
const SIGN_WITH_SSH: &str =
    r#"cat > "$TMPDIR/text" && "$@" "$TMPDIR/text" >&2 && cat "$TMPDIR/text.sig""#;

/// Where the signer has a public key that git's settings spell out.
const PUBLIC_KEY: &str = "/run/pari/key.pub";

/// gpgconf's names for the sockets of the programs that hold gpg's keys.
const GPG_SOCKETS: [&str; 2] = ["agent-socket", "keyboxd-socket"];

const ADVICE: &str = "signing failed. Behind pari nothing asks for a passphrase on the terminal: \
    if the key has one, the user can unlock it in ssh-agent or gpg-agent";

/// How one git command may sign.
pub(crate) struct SignerGate {
    signing: Signing,
    /// The approved words, which may name another key.
    words: Vec<String>,
}

impl SignerGate {
    pub(crate) fn install(
        git: &GitContext<'_>,
        setup: &mut GitSetup,
        grants: &Grants,
    ) -> Option<Self> {
        let signing = if git.is_in_project_repository() {
            Signing::of(&git.config)
        } else {
            Signing::of(&git.config.without_local())
        };
        let asked = match &git.part.git {
            Some(target) if git.is_git() => target.call.signs,
            // A script with a git write may commit, as `npm version` does.
            _ if grants.contains(&Grant::GitWrite) => pari_needs::Signing::IfConfigured,
            _ => pari_needs::Signing::Never,
        };
        let signs = match asked {
            pari_needs::Signing::Never => false,
            pari_needs::Signing::IfConfigured => signing.commits || signing.tags,
            pari_needs::Signing::Always => true,
        };
        if !signs {
            return None;
        }
        setup.set_config(signing.format.program_key(), SIGNER);
        Some(Self { signing, words: git.words.clone() })
    }

    pub(crate) fn answer(&self, context: &Context, words: &[&str]) -> Result<KeyAction, Error> {
        let program = self.signing.program.as_str();
        let mut signer =
            KeyCommand::new(
                context,
                |exit| if exit == Exit::Code(0) { None } else { Some(ADVICE) },
            );
        match (self.signing.format, words) {
            (SigningFormat::Ssh, &["-Y", "sign", "-n", "git", "-f", key, .., text]) => {
                Ok(in_place(&["sh", "-c", THROUGH_STREAMS, SIGNER, key, text]))
            }
            (SigningFormat::Ssh, &["-Y", "sign", "-n", "git", "-f", key]) => {
                ensure_not_sandbox_writable(context, program)?;
                signer.add_ssh_keys(context, Grant::Read);
                let key = self.ssh_key(key, &mut signer.setup);
                // ssh-keygen finds either half of a key beside the other.
                let private = key.strip_suffix(".pub").unwrap_or(key);
                add_reads(context, &mut signer, &[program, private, &format!("{private}.pub")]);
                Ok(signer.with_script(SIGN_WITH_SSH, &[&[program], &words[..5], &[key]].concat()))
            }
            (SigningFormat::OpenPgp | SigningFormat::X509, ["--status-fd=2", "-bsau", _]) => {
                ensure_not_sandbox_writable(context, program)?;
                add_reads(context, &mut signer, &[program]);
                let script = add_gpg_keys(context, &mut signer);
                Ok(signer.with_script(&script, &[&[program], words].concat()))
            }
            // Checking a signature needs no key.
            _ => Ok(in_place(&[&[program], words].concat())),
        }
    }

    /// The key that the approved words name, if the gate asks for that one. Else the usual one.
    fn ssh_key<'a>(&'a self, asked: &'a str, setup: &mut GitSetup) -> &'a str {
        let is_named = asked.starts_with('/')
            && self.words.iter().any(|word| {
                ["", "-S", "-u", "--gpg-sign=", "--local-user="]
                    .iter()
                    .any(|it| word.strip_prefix(it) == Some(asked))
            });
        let key = if is_named { asked } else { self.signing.key.as_deref().unwrap_or_default() };
        if !key.starts_with("key::") && !key.starts_with("ssh-") {
            return key;
        }
        // The setting holds the public key itself, and ssh-keygen wants a file.
        setup.files.push((PUBLIC_KEY.into(), key.strip_prefix("key::").unwrap_or(key).into()));
        PUBLIC_KEY
    }
}

/// Shows the signer those of `files` that are the user's own and out of a command's sight.
fn add_reads(context: &Context, signer: &mut KeyCommand, files: &[&str]) {
    for file in files.iter().filter(|file| file.starts_with('/')).map(Utf8Path::new) {
        if context.private_home().is_unseen(&context.paths.follow(file.as_ref()).real) {
            signer.grants.insert(Grant::Read(file.to_owned().into()));
        }
    }
}

fn in_place(words: &[&str]) -> KeyAction {
    KeyAction::RunInPlace(words.iter().map(Into::into).collect())
}

/// Opens the keyring and adds the sockets of the host's agents, and returns the script to run.
/// Where the host has no agent, gpg starts its own in the sandbox.
fn add_gpg_keys(context: &Context, signer: &mut KeyCommand) -> String {
    let project = &context.project;
    let named = variable(&project.surroundings.variables, "GNUPGHOME");
    signer.grants.insert(Grant::Write(project.roots.home.join(named.unwrap_or(".gnupg")).into()));

    let mut script = String::new();
    let listing = gpg_folders(context).unwrap_or_default();
    for (name, socket) in listing.lines().filter_map(|line| line.split_once(':')) {
        if GPG_SOCKETS.contains(&name) && signer.setup.add_socket(name, socket.as_ref()).is_some() {
            // The sandbox has XDG_RUNTIME_DIR, so gpg looks there even if the host's does not.
            script += &format!("ln -s {AGENT_SOCKETS}/{name} \"$(gpgconf --list-dirs {name})\"; ");
        }
    }
    script + r#"exec "$@""#
}

/// The output of the host's `gpgconf --list-dirs`.
fn gpg_folders(context: &Context) -> Option<String> {
    let output = Command::new(context.trusted_program("gpgconf")?)
        .arg("--list-dirs")
        .current_dir("/")
        .env_clear()
        .envs(&context.project.surroundings.variables)
        .stdin(Stdio::null())
        .output();
    Some(String::from_utf8_lossy(&output.ok()?.stdout).into_owned())
}
