//! The rules and facts in force for one call.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Approval, Grant, Grants, Place, Tier};
use pari_parts::{Line, Start};
use pari_paths::{Paths, Roots};
use pari_policy::{Decision, Policy};
use pari_rules::{Origin, Rule, SourcedRule};
use pari_sandbox::SessionName;
use pari_store::{Loaded, Trust};

use crate::{Error, Project};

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

/// A project's rules as they stood when this was made. Make one for each call.
pub struct Engine {
    pub(crate) project: Arc<Project>,
    pub(crate) options: Options,
    /// Without its rules, which are the policy's now.
    pub(crate) loaded: Loaded,
    pub(crate) policy: Policy,
    pub(crate) paths: Paths,
    /// Where `cd -` leads.
    pub(crate) last_folder: Option<Utf8PathBuf>,
}

impl Engine {
    /// Reads the rules and settings. A bad one stops everything.
    pub fn new(project: Arc<Project>, options: Options) -> Result<Self, Error> {
        let mut loaded = project.store().load(options.trust)?;
        let mut rules = std::mem::take(&mut loaded.rules);
        rules.extend(
            options
                .rules
                .iter()
                .cloned()
                .map(|rule| SourcedRule { rule, origin: Origin::CommandLine }),
        );
        let granted = path_grants(&rules);

        let tier = options.tier.unwrap_or(loaded.tier.value);
        // Without a sandbox, only the person at the keyboard may switch the questions off.
        let saved = Some(loaded.approval.value)
            .filter(|&saved| (tier, saved) != (Tier::Full, Approval::Auto));
        let approval = options.approval.or(saved).unwrap_or_default();
        let Roots { home, project: root, .. } = &project.roots;
        let policy = Policy::new(rules, tier, approval, home, root);

        let tmp = project.roots.tmp.clone().filter(|_| policy.tier() != Tier::Full);
        let paths = Paths::new(
            Roots { tmp, ..project.roots.clone() },
            &project.surroundings.variables,
            &granted,
        );
        Ok(Self { project, options, loaded, policy, paths, last_folder: None })
    }

    /// The project.
    pub fn project(&self) -> &Arc<Project> {
        &self.project
    }

    /// The tier in force.
    pub fn tier(&self) -> Tier {
        self.policy.tier()
    }

    /// The approval policy in force.
    pub fn approval(&self) -> Approval {
        self.policy.approval()
    }

    /// The trust decision in force.
    pub fn trust(&self) -> Trust {
        self.loaded.trust.trust
    }

    /// Settings that do less than they say.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let narrowed = self.policy.narrowed_by().map(|rule| {
            format!(
                "the tier is `workspace`, not `full`, because only a sandbox can enforce {rule}"
            )
        });
        let is_overridden =
            self.options.approval.is_none() && self.loaded.approval.value != self.approval();
        let ignored =
            self.loaded.approval.origin.as_ref().filter(|_| is_overridden).map(|origin| {
                format!("{origin}: `auto` from a file does nothing under `full`; `--yes` does")
            });
        self.loaded.warnings.iter().map(ToString::to_string).chain(narrowed).chain(ignored)
    }

    /// Each rule in force that does less, or more, than it seems to.
    pub fn lint(&self) -> Vec<(&SourcedRule, pari_policy::Flaw)> {
        self.policy.lint(self)
    }

    /// Judges a line that starts in `folder`, and runs nothing.
    pub fn check(&self, text: &str, folder: &Utf8Path) -> Result<Decision, Error> {
        self.judge(text, folder).map(|(_, decision)| decision)
    }

    /// Asked before anything is opened. To judge alone, the deny set need not be resolved.
    pub(crate) fn refuse_secret_project(&self) -> Result<(), Error> {
        match self.paths.place(self.project.root().as_ref()) {
            Place::Credential(_) => {
                Err(Error::NotAProject(self.project.root().into(), "credentials"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn parse(&self, text: &str, folder: &Utf8Path) -> Result<Line, Error> {
        let start = Start { home: &self.project.roots.home, folder };
        Line::parse(text, start).map_err(|error| Error::Syntax(error.render(text)))
    }

    pub(crate) fn judge(&self, text: &str, folder: &Utf8Path) -> Result<(Line, Decision), Error> {
        let line = self.parse(text, folder)?;
        let decision = self.policy.decide(&line, self);
        Ok((line, decision))
    }
}

/// Each path that some rule opens to some command.
fn path_grants(rules: &[SourcedRule]) -> Grants {
    let mut granted = Grants::new();
    for stated in rules {
        match &stated.rule {
            Rule::AllowRead(path) => drop(granted.insert(Grant::Read(path.clone()))),
            Rule::AllowWrite(path) => drop(granted.insert(Grant::Write(path.clone()))),
            Rule::AllowCommand { grants: Some(grants), .. } => {
                granted.extend(
                    grants
                        .iter()
                        .filter(|grant| matches!(grant, Grant::Read(_) | Grant::Write(_)))
                        .cloned(),
                );
            }
            _ => {}
        }
    }
    granted
}
