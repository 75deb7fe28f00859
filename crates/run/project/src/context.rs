//! The rules and facts in force for one call.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Approval, Grant, Grants, Tier};
use pari_home::{Home, HomeState};
use pari_monitor::Monitor;
use pari_parts::{Line, Start};
use pari_paths::{Paths, Roots};
use pari_policy::Policy;
use pari_rules::{Origin, Rule, SourcedRule};
use pari_sandbox::SessionName;
use pari_store::{Loaded, Trust};

use crate::agent::Agent;
use crate::error::Error;
use crate::further_roots;
use crate::monitor::monitor;
use crate::project::Project;

/// What one call chooses for itself. Nothing of it is saved, or shared with a session.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The tier, in place of the settings'.
    pub tier: Option<Tier>,
    /// The approval policy, in place of the settings'.
    pub approval: Option<Approval>,
    /// Whether the project's widening rules count, in place of the saved decision.
    pub trust: Option<bool>,
    /// More rules.
    pub rules: Vec<Rule>,
    /// The named session to run in.
    pub session: Option<SessionName>,
}

/// A project with its rules as they stood when this was made.
pub struct Context {
    /// The project.
    pub project: Arc<Project>,
    /// The call's own choices.
    pub options: Options,
    /// The stored settings and trust. The rules have moved into `policy`.
    pub loaded: Loaded,
    /// The rules, the tier and the approval policy.
    pub policy: Policy,
    /// The machine's paths as the project's commands see them.
    pub paths: Paths,
    /// Set if the call runs an agent, and not a command.
    pub agent: Option<Arc<dyn Agent>>,
    /// The way to the project's monitor.
    pub monitor: Monitor,
    home: HomeState,
}

impl Context {
    /// Reads the rules and settings. A bad one stops everything.
    pub fn load(project: Arc<Project>, options: Options) -> Result<Self, Error> {
        let loaded = project.store().load(options.trust)?;
        Self::with_loaded(project, options, loaded)
    }

    /// Leaves out the project's own `.pari`, so that the user can undo what has broken it. No command
    /// may run in such a context, since it may lack a deny.
    pub fn load_without_project_files(
        project: Arc<Project>,
        options: Options,
    ) -> Result<Self, Error> {
        let loaded = project.store().load_without_project_files(options.trust)?;
        Self::with_loaded(project, options, loaded)
    }

    fn with_loaded(
        project: Arc<Project>,
        options: Options,
        mut loaded: Loaded,
    ) -> Result<Self, Error> {
        let mut rules = std::mem::take(&mut loaded.rules);
        for rule in &options.rules {
            rules.push(SourcedRule { rule: rule.clone(), origin: Origin::CommandLine });
        }
        let granted = path_grants(&rules);

        let tier = options.tier.unwrap_or(loaded.tier.value);
        let approval = match (options.approval, loaded.approval.value) {
            (Some(chosen), _) => chosen,
            // Without a sandbox, only the person at the keyboard may switch the questions off.
            (None, Approval::Auto) if tier == Tier::Full => Approval::default(),
            (None, saved) => saved,
        };
        log::debug!(
            "project {}: {} rules, tier {tier}, approval {approval}",
            project.root(),
            rules.len()
        );
        let policy = Policy::new(rules, tier, approval, &project.roots.home, project.root());

        let mut roots: Roots = project.roots.clone();
        if policy.tier() == Tier::Full {
            roots.tmp = None;
        }
        let mut paths = Paths::new(roots, &project.surroundings.variables, &granted);
        further_roots::add(&project, policy.everywhere(), &mut paths);
        let home = project.private_home();
        let monitor = monitor(&project, &paths, policy.limits(), loaded.undo);
        Ok(Self { project, options, loaded, policy, paths, agent: None, monitor, home })
    }

    /// The same call, for running this agent.
    pub fn for_agent(self, agent: Arc<dyn Agent>) -> Self {
        let state = agent.state_folder();
        Self { home: HomeState::new(state.into(), state.into()), agent: Some(agent), ..self }
    }

    /// The home that the project's commands have.
    pub fn private_home(&self) -> Home<'_> {
        Home {
            state: &self.home,
            paths: &self.paths,
            variables: &self.project.surroundings.variables,
        }
    }

    /// The same call with the rules as they are now.
    pub fn reload(&self) -> Result<Self, Error> {
        Self::load(self.project.clone(), self.options.clone())
    }

    /// Whether the project's rule file has changes that nobody has accepted.
    pub fn has_pending(&self) -> bool {
        !self.loaded.pending.is_empty() && self.loaded.trust.trust != Trust::Distrusted
    }

    /// Refuses a project that lies in the deny set. It is a step of its own, since a call that only
    /// judges does not need to resolve the deny set.
    pub fn ensure_project_is_no_credential(&self) -> Result<(), Error> {
        let root = self.project.root();
        if self.paths.is_credential(root.as_ref()) {
            return Err(Error::NotAProject(root.into(), "credentials"));
        }
        Ok(())
    }

    /// Splits a line that starts in `folder` into its parts.
    pub fn parse(&self, text: &str, folder: &Utf8Path) -> Result<Line, Error> {
        let start = Start { home: &self.project.roots.home, folder };
        Line::parse(text, start).map_err(|error| Error::Syntax(error.render(text)))
    }

    /// `folder` with its symlinks resolved, if a line can start there. It may have been removed or
    /// hidden since the last line ended in it.
    pub fn folder_to_start_in(&self, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        if !folder.is_absolute() {
            return None;
        }
        let chain = self.paths.follow(folder.as_ref());
        let real = Utf8Path::from_path(&chain.real)?.to_owned();
        let is_hidden = self.paths.leads_to_deny_set(&chain)
            || self.policy.limits().unreadable.iter().any(|denied| denied.covers(&real));
        // Looking up `.` fails in a folder that cannot be entered.
        let private = self.private_home().private_copy(real.as_ref());
        let private = private.filter(|_| self.policy.tier() != Tier::Full);
        let on_host = private.unwrap_or_else(|| self.paths.on_host(real.as_ref()));
        let can_enter = on_host.join(".").is_dir() && !self.lacks(&real);
        if can_enter && !is_hidden { Some(real) } else { None }
    }

    /// Whether the host has this path, and a command with no grant of its own does not.
    fn lacks(&self, real: &Utf8Path) -> bool {
        let is_shown =
            |grant: &Grant| matches!(grant, Grant::Read(it) | Grant::Write(it) if it.covers(real));
        self.policy.tier() != Tier::Full
            && !self.project.root().starts_with(real)
            && !self.policy.everywhere().iter().any(is_shown)
            && self.private_home().is_unseen(real.as_ref())
    }
}

/// Each path that some rule opens to some command.
fn path_grants(rules: &[SourcedRule]) -> Grants {
    let mut granted = Grants::new();
    for sourced in rules {
        match &sourced.rule {
            Rule::AllowRead(path) => granted.extend([Grant::Read(path.clone())]),
            Rule::AllowWrite(path) => granted.extend([Grant::Write(path.clone())]),
            Rule::AllowCommand { grants: Some(grants), .. } => {
                let paths =
                    grants.iter().filter(|it| matches!(it, Grant::Read(_) | Grant::Write(_)));
                granted.extend(paths.cloned());
            }
            _ => {}
        }
    }
    granted
}
