//! The gate that stands in for git's signing program.
//!
//! The real program gets the text on stdin and answers on stdout. It is never given the name of a
//! file that a command could have chosen or linked.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::sync::Arc;

use pari_credentials::{Signing, SigningFormat};
use pari_git::variable;
use pari_grant::Grant;
use pari_init::SIGNER;
use pari_init::gate::Answer;

use super::Scene;
use super::keys::AGENTS;
use crate::outfit::Order;
use crate::shared::Shared;
use crate::stage::Knock;
use crate::{Error, Exit};

/// Run where git is, so that its files are opened with no more than its own rights.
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
pub(super) struct Signer {
    signing: Signing,
    /// The approved words, which may name another key.
    words: Vec<String>,
}

impl Signer {
    pub(super) fn offer(scene: &Scene<'_>, order: &mut Order<'_>) -> Option<Self> {
        let signing = match scene.is_projects() {
            true => Signing::of(&scene.config),
            false => Signing::of(&scene.config.without_local()),
        };
        let asked = match &scene.judged.git {
            Some(target) if scene.is_git => target.call.signs,
            // A script with a git write may commit, as `npm version` does.
            _ if order.grants.contains(&Grant::GitWrite) => pari_needs::Signing::IfConfigured,
            _ => pari_needs::Signing::Never,
        };
        let signs = match asked {
            pari_needs::Signing::Never => false,
            pari_needs::Signing::IfConfigured => signing.commits || signing.tags,
            pari_needs::Signing::Always => true,
        };
        signs.then(|| {
            order.git.set(signing.format.program_key(), SIGNER);
            Self { signing, words: scene.judged.argv.clone() }
        })
    }

    pub(super) fn answer(
        &self,
        shared: &Arc<Shared>,
        words: &[&str],
        knock: Knock<'_>,
    ) -> Result<Answer, Error> {
        let program = self.signing.program.as_str();
        let in_place =
            |words: &[&str]| Ok(Answer::RunInPlace(words.iter().map(OsString::from).collect()));
        let (order, script, arguments) = match (self.signing.format, words) {
            (SigningFormat::Ssh, &["-Y", "sign", "-n", "git", "-f", key, .., text]) => {
                return in_place(&["sh", "-c", THROUGH_STREAMS, SIGNER, key, text]);
            }
            (SigningFormat::Ssh, &["-Y", "sign", "-n", "git", "-f", key]) => {
                let mut order = shared.with_ssh_keys(Grant::Read);
                let key = self.ssh_key(key, &mut order);
                (order, SIGN_WITH_SSH.to_owned(), [&words[..5], &[key]].concat())
            }
            (SigningFormat::OpenPgp | SigningFormat::X509, ["--status-fd=2", "-bsau", _]) => {
                let (order, script) = with_gpg_keys(shared);
                (order, script, words.to_vec())
            }
            // Checking a signature needs no key.
            _ => return in_place(&[&[program], words].concat()),
        };
        shared.vouch_for(program)?;
        let answer =
            shared.run_with_keys(order, &script, &[&[program], &arguments[..]].concat(), knock)?;
        if !matches!(answer, Answer::Ended(Exit::Code(0))) {
            shared.report().tell(ADVICE.to_owned());
        }
        Ok(answer)
    }

    /// The key that the approved words name, if the gate asks for that one. Else the usual one.
    fn ssh_key<'a>(&'a self, asked: &'a str, order: &mut Order<'_>) -> &'a str {
        let is_named = asked.starts_with('/')
            && self.words.iter().any(|word| {
                ["", "-S", "-u", "--gpg-sign=", "--local-user="]
                    .iter()
                    .any(|it| word.strip_prefix(it) == Some(asked))
            });
        let key = if is_named { asked } else { self.signing.key.as_deref().unwrap_or_default() };
        match key.strip_prefix("key::").or(key.starts_with("ssh-").then_some(key)) {
            Some(public) => {
                order.files.push((PUBLIC_KEY.into(), public.into()));
                PUBLIC_KEY
            }
            None => key,
        }
    }
}

/// A sandbox with the keyring, and its script. Without the host's agent gpg starts its own there.
fn with_gpg_keys(shared: &Shared) -> (Order<'static>, String) {
    let project = &shared.engine.project;
    let variables = &project.surroundings.variables;
    let keyring = project.roots.home.join(variable(variables, "GNUPGHOME").unwrap_or(".gnupg"));
    let (mut order, mut script) = (Order::default(), String::new());
    order.grants.insert(Grant::Write(keyring.into()));

    let listing = shared.engine.trusted_program("gpgconf").and_then(|gpgconf| {
        let mut command = Command::new(gpgconf);
        command.arg("--list-dirs").current_dir("/").env_clear().envs(variables);
        command.stdin(Stdio::null()).output().ok()
    });
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    for (name, socket) in
        String::from_utf8_lossy(&listing).lines().filter_map(|line| line.split_once(':'))
    {
        if GPG_SOCKETS.contains(&name) && order.lend_socket(name, socket.as_ref()).is_some() {
            // The sandbox has a runtime folder, so gpg looks there even if the host has none.
            script += &format!("ln -s {AGENTS}/{name} \"$(gpgconf --list-dirs {name})\"; ");
        }
    }
    (order, script + r#"exec "$@""#)
}
