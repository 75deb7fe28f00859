//! The gates in place of git's ssh and its signing program, which get the keys while git's hooks
//! do not.
//!
//! A hook can call these gates too. So they take only the arguments that git itself would give, and
//! a hook can do no more through them than the approved command does anyway.

use pari_grant::Grants;
use pari_init::gate::Subject;
use pari_init::message::Variables;
use pari_project::{Context, Error};

use crate::context::GitContext;
use crate::keys::KeyAction;
use crate::setup::GitSetup;
use crate::signer::SignerGate;
use crate::ssh::SshGate;

/// The gates of one git command.
pub struct KeyGates {
    ssh: Option<SshGate>,
    signer: Option<SignerGate>,
}

impl KeyGates {
    /// Points git at the gates that it needs. `None` if it needs neither.
    pub(crate) fn install(
        git: &GitContext<'_>,
        setup: &mut GitSetup,
        grants: &Grants,
    ) -> Option<Self> {
        let ssh = SshGate::install(git, setup, grants);
        let signer = SignerGate::install(git, setup, grants);
        if ssh.is_none() && signer.is_none() {
            return None;
        }
        Some(Self { ssh, signer })
    }

    /// Decides what to do about a gate's request, which has these words and variables.
    pub fn answer(
        &self,
        context: &Context,
        subject: Subject,
        words: &[String],
        variables: &Variables,
    ) -> Result<KeyAction, Error> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (subject, &self.ssh, &self.signer) {
            (Subject::Ssh, Some(ssh), _) => ssh.answer(context, &words, variables),
            (Subject::Signer, _, Some(signer)) => signer.answer(context, &words),
            _ => Err(Error::Forged("this command was lent no such key")),
        }
    }
}
