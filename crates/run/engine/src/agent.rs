//! Approving a coding agent itself, which the user has asked to start.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use pari_grant::{Grant, Grants};
use pari_policy::{Decision, Verdict};
use pari_project::{Agent, Error};

use crate::approve::Approved;
use crate::engine::Engine;

impl Engine {
    /// The program of this name on the caller's `PATH` that no sandbox could have written.
    pub fn trusted_program(&self, name: &str) -> Option<PathBuf> {
        self.context.trusted_program(name)
    }

    /// Approves `words` as one command with these grants, in a sandbox of its own and in no session.
    ///
    /// Its arguments are a prompt and not paths, so they are not judged. A rule for `name` counts: a
    /// deny refuses it, and an allow adds its grants.
    pub fn approve_agent(
        self,
        name: &str,
        words: &[OsString],
        mut grants: Grants,
        agent: Arc<dyn Agent>,
    ) -> Result<Approved, Error> {
        self.context.ensure_project_is_no_credential()?;
        let folder = self.project().start().to_owned();
        let quoted: Vec<_> =
            words.iter().map(|it| pari_bash::quote_bytes(it.as_encoded_bytes())).collect();
        let text = quoted.join(" ");

        let (line, mut decision) = self.judge(&pari_bash::quote(name), &folder)?;
        decision.parts.retain(|part| part.rule().is_some() && part.verdict() != Verdict::Ask);
        if decision.verdict == Verdict::Deny && !decision.parts.is_empty() {
            return self.admit(&text, &folder, line, decision, None);
        }
        let ruled = decision.parts.iter().flat_map(|part| part.grants());
        grants.extend(ruled.filter(|grant| suits_an_agent(grant)).cloned());

        let mut context = self.context.reload()?.for_agent(agent);
        context.options.session = None;
        let line = context.parse(&text, &folder)?;
        let decision = Decision { verdict: Verdict::Allow, parts: Vec::new(), line_grants: grants };
        Self { context: context.into() }.admit(&text, &folder, line, decision, None)
    }
}

/// A git write or a token needs pari's work around one command, so those are left to its commands.
fn suits_an_agent(grant: &Grant) -> bool {
    use Grant::{Env, Net, Network, Publish, Read, Secret, Socket, Write};
    matches!(
        grant,
        Env(_) | Net(_) | Network | Publish(_) | Read(_) | Secret(..) | Socket(_) | Write(_)
    )
}
