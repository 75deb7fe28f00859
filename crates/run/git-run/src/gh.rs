//! The gate in place of gh's git.
//!
//! gh has GitHub's whole API, and git runs what a project chooses: hooks, filters and fsmonitor. So
//! gh's git runs as it would on the line, with only those of gh's grants that it needs.

use std::ffi::OsString;
use std::path::Path;

use pari_bash::Word;
use pari_grant::{Grant, Grants};
use pari_init::GIT;
use pari_init::gate::Subject;
use pari_policy::{PartDecision, RunPlan};
use pari_project::variables::{self, Changes};
use pari_project::{Context, Error};
use pari_sandbox::Command;

use crate::context::GitContext;
use crate::setup::GitSetup;

/// Judges the git commands that one approved gh starts.
pub struct GhGate {
    gh: RunPlan,
    /// What the line did to gh's environment, which its git gets too.
    pub changes: Changes,
}

impl GhGate {
    /// Puts the gate first on gh's `PATH`, and takes away the grants that only its git needs.
    pub(crate) fn install(
        git: &GitContext<'_>,
        changes: &Changes,
        setup: &mut GitSetup,
        grants: &mut Grants,
    ) -> Self {
        grants.retain(|grant| !matches!(grant, Grant::GitWrite | Grant::SshKey));
        setup.git_is_gate = true;
        // Anything else that gh starts, such as a browser or a pager, is the host's own.
        let mut path = OsString::from(Path::new(GIT).with_file_name(":"));
        path.push(variables::trusted_path(git.line.context));
        setup.export("PATH", path);
        Self { gh: git.part.clone(), changes: changes.clone() }
    }

    /// Judges a call of git, and completes `command` so that it starts the host's git.
    pub fn judge(
        &self,
        context: &Context,
        subject: Subject,
        command: &mut Command,
    ) -> Result<PartDecision, Error> {
        if subject != Subject::Git {
            return Err(Error::Forged("gh's gate serves only its git"));
        }
        let Some(program) = context.trusted_program("git") else {
            return Err(Error::Unsafe("gh may start only a git that the host has"));
        };
        command.program = Some(program);
        command.argv.insert(0, "git".into());
        let words: Vec<Word> = command.words().into_iter().map(Word::from).collect();
        Ok(context.policy.decide_below(&words, &command.folder, &self.gh, context))
    }
}
