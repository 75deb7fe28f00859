//! One granted command, from its plan to the work that is left when it has ended.

use std::path::PathBuf;
use std::sync::Arc;

use pari_grant::{Grant, Grants};
use pari_guard::{Purpose, Watch};
use pari_init::message::Exit;
use pari_needs::{GitPurpose, Tool};
use pari_policy::RunPlan;
use pari_project::Error;
use pari_project::variables::Changes;
use pari_sandbox::Command;

use crate::config_copies::ConfigDrafts;
use crate::context::{GitContext, LineFacts};
use crate::gh::GhGate;
use crate::key_gates::KeyGates;
use crate::lfs::{Checkout, LfsPull};
use crate::outside::OutsideChanges;
use crate::setup::GitSetup;
use crate::{hidden, lines, logins, pin, watch};

/// The preparations for one granted command. Dropping it undoes those that were not used.
#[derive(Default)]
pub struct GitRun<'a> {
    /// What its sandbox has for git's sake.
    pub setup: GitSetup,
    /// What a guard has to check when it has ended.
    pub watch: Option<Watch>,
    /// The gates that the command itself may call.
    pub gates: Option<GitGates>,
    /// The commands that git may have run through a gate, each as a line of its own.
    pub lines: Vec<String>,
    /// `None` if the command has nothing to do with git.
    git: Option<GitContext<'a>>,
    outside: OutsideChanges,
    drafts: Option<(Arc<ConfigDrafts>, Purpose)>,
    checkout: Option<Checkout>,
}

/// The gates of a granted git or gh.
pub enum GitGates {
    /// git's ssh and its signing program.
    Keys(KeyGates),
    /// The git that gh starts.
    Gh(Box<GhGate>),
}

/// How a granted command ended, once pari has done what it could not do from inside.
pub struct GitOutcome {
    /// The status to report.
    pub exit: Exit,
    /// What the user should be told.
    pub notices: Vec<String>,
    /// The download that completes a checkout.
    pub pull: Option<LfsPull>,
    /// The work tree's folder that git failed to remove, and pari then did.
    pub removed: Option<PathBuf>,
}

impl<'a> GitRun<'a> {
    /// Works out what the command needs, and changes nothing on the machine. `changes` are what the
    /// line did to its environment. The grants and the command's words may be adjusted.
    pub fn plan(
        line: LineFacts<'a>,
        part: &'a RunPlan,
        changes: &Changes,
        grants: &mut Grants,
        command: &mut Command,
    ) -> Result<Self, Error> {
        let mut run = Self::default();
        let writes = grants.contains(&Grant::GitWrite);
        let has_login = grants.iter().any(|grant| matches!(grant, Grant::Login(_)));
        let has_token = grants.contains(&Grant::Github);
        run.setup.checks_out = hidden::checks_out(part);
        if part.git.is_none() && !writes && !has_token && !has_login {
            return Ok(run);
        }

        let git = GitContext::new(line, part, command);
        if part.tool == Tool::Gh && part.known && has_token {
            let gate = GhGate::install(&git, changes, &mut run.setup, grants);
            run.gates = Some(GitGates::Gh(Box::new(gate)));
            run.git = Some(git);
            return Ok(run);
        }
        if let Some(target) = &part.git {
            if target.call.purpose == Some(GitPurpose::UserSettings) && part.unusual.is_some() {
                return Err(Error::Unsafe(
                    "this setting could make your own git run a program; the user can set it outside pari",
                ));
            }
            run.lines = lines::install(&git, &mut command.argv)?;
            pin::pin_repository(&git, target, changes, &mut run.setup, &mut command.argv);
            run.setup.purpose.clone_from(&target.call.purpose);
            if writes {
                run.setup.repositories = watch::written_repositories(&git, target);
            }
        }
        run.gates = KeyGates::install(&git, &mut run.setup, grants).map(GitGates::Keys);
        run.checkout = Checkout::prepare(&git, &mut run.setup, grants);
        git.add_remotes(&mut run.setup, grants);
        run.git = Some(git);
        Ok(run)
    }

    /// Makes the folders and drafts that the plan needs, and fetches the logins.
    pub fn prepare(&mut self, grants: &mut Grants) -> Result<(), Error> {
        let Some(git) = &self.git else { return Ok(()) };
        let context = git.line.context;
        if let Some(target) = &git.part.git {
            self.outside = OutsideChanges::prepare(git.line, target, &mut self.setup, grants)?;
        }
        if grants.contains(&Grant::GitWrite) {
            let purpose = watch::purpose_of(context, git.part);
            if !self.setup.repositories.is_empty() {
                let repositories = &self.setup.repositories;
                self.watch =
                    Some(watch::watch_repositories(context, repositories, purpose.clone()));
            }
            let drafts = Arc::new(ConfigDrafts::default());
            self.setup.drafts = Some(drafts.clone());
            self.drafts = Some((drafts, purpose));
        }
        logins::add_logins(git, &mut self.setup, grants)
    }

    /// Does what the command could not do from inside its sandbox.
    pub fn finish(self, exit: Exit) -> Result<GitOutcome, Error> {
        let mut outcome = GitOutcome { exit, notices: Vec::new(), pull: None, removed: None };
        let Some(git) = &self.git else { return Ok(outcome) };
        let context = git.line.context;
        if let Some((drafts, purpose)) = &self.drafts {
            outcome.notices = drafts.save(context, purpose);
        }
        if exit == Exit::Code(0) {
            self.outside.save_user_config()?;
        }
        self.outside.adopt_work_trees(context)?;
        outcome.removed = self.outside.remove_work_tree();
        if outcome.removed.is_some() {
            outcome.exit = Exit::Code(0);
            let notice = "the work tree is gone: pari removed the empty folder that git could not";
            outcome.notices.push(notice.to_owned());
        }
        if let Some(checkout) = self.checkout {
            outcome.pull = checkout.finish(context, outcome.exit);
        }
        Ok(outcome)
    }
}
