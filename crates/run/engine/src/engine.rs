//! The engine, and the steps that run nothing: gathering the rules, and deciding.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Approval, Tier};
use pari_parts::Line;
use pari_policy::{Decision, Flaw};
use pari_project::{Context, Error, Options, Project};
use pari_rules::SourcedRule;
use pari_store::Trust;
use pari_supervisor::PlannedSandbox;

/// A project's rules as they stood when this was made. Make one for each call.
pub struct Engine {
    pub(crate) context: Arc<Context>,
}

impl Engine {
    /// Reads the rules and settings. A bad one stops everything.
    pub fn new(project: Arc<Project>, options: Options) -> Result<Self, Error> {
        match Context::load(project.clone(), options.clone()) {
            Ok(context) => Ok(Self { context: Arc::new(context) }),
            Err(error) => Err(pari_history::trace_broken_rules(project, options, error)),
        }
    }

    /// What `pari diff` and `pari undo` act with. Unlike an engine, it does without a project's
    /// broken rule file, which the user may be about to undo. `words` are for the log.
    pub fn user_invocation(
        project: Arc<Project>,
        options: Options,
        words: &[String],
    ) -> Result<pari_history::Invocation, Error> {
        let context = match Context::load(project.clone(), options.clone()) {
            Err(Error::Store(_)) => Context::load_without_project_files(project, options),
            loaded => loaded,
        };
        Self { context: Arc::new(context?) }.invocation(words)
    }

    /// The project.
    pub fn project(&self) -> &Arc<Project> {
        &self.context.project
    }

    /// The tier in force.
    pub fn tier(&self) -> Tier {
        self.context.policy.tier()
    }

    /// The approval policy in force.
    pub fn approval(&self) -> Approval {
        self.context.policy.approval()
    }

    /// The trust decision in force.
    pub fn trust(&self) -> Trust {
        self.context.loaded.trust.trust
    }

    /// Whether the project's rule file has changes that nobody has accepted.
    pub fn has_pending(&self) -> bool {
        self.context.has_pending()
    }

    /// Settings that do less than they say.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let Context { loaded, policy, options, .. } = &*self.context;
        let mut warnings: Vec<_> = loaded.warnings.iter().map(ToString::to_string).collect();
        if let Some(rule) = policy.narrowed_by() {
            warnings.push(format!(
                "the tier is `workspace`, not `full`, because only a sandbox can enforce {rule}"
            ));
        }
        if let Some(origin) = &loaded.approval.origin
            && options.approval.is_none()
            && loaded.approval.value != self.approval()
        {
            warnings.push(format!(
                "{origin}: `auto` from a file does nothing under `full`; `--yes` does"
            ));
        }
        warnings.into_iter()
    }

    /// Each rule in force that does less, or more, than it seems to.
    pub fn lint(&self) -> Vec<(&SourcedRule, Flaw)> {
        self.context.policy.lint(&*self.context)
    }

    /// One line for each registry that every command may download from, with what makes it one.
    pub fn registries(&self) -> Vec<String> {
        pari_supervisor::describe_registries(self.context.clone())
    }

    /// Judges a line that starts in `folder`, and runs nothing.
    pub fn check(&self, text: &str, folder: &Utf8Path) -> Result<Decision, Error> {
        self.judge(text, folder).map(|(_, decision)| decision)
    }

    /// What each sandbox of a line would read, write and reach, once its questions are answered
    /// with yes. Nothing runs.
    pub fn plan(&self, text: &str, folder: &Utf8Path) -> Result<Vec<PlannedSandbox>, Error> {
        self.context.ensure_project_is_no_credential()?;
        pari_supervisor::plan(self.context.clone(), text, folder, &self.check(text, folder)?)
    }

    /// `folder` with its symlinks resolved, if a line can start there. It may have been removed or
    /// hidden since the last line ended in it.
    pub fn folder_to_start_in(&self, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        self.context.folder_to_start_in(folder)
    }

    pub(crate) fn judge(&self, text: &str, folder: &Utf8Path) -> Result<(Line, Decision), Error> {
        let line = self.context.parse(text, folder)?;
        let decision = self.context.policy.decide(&line, &*self.context);
        Ok((line, decision))
    }
}
