//! The options that all commands share, and the project and engine that they lead to.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::{Args, ValueHint};
use pari_engine::{Engine, Error, Options, Project, SessionName, Surroundings};
use pari_grant::{Approval, Tier};
use pari_rules::Rule;

use super::OneOf;
use crate::print;

/// The options of every command that judges.
#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// How much a command has with no rule.
    #[arg(long, global = true, value_name = "TIER", value_parser = OneOf(Tier::ALL))]
    profile: Option<Tier>,
    /// What becomes of questions.
    #[arg(long, global = true, value_name = "POLICY", value_parser = OneOf(Approval::ALL))]
    approval: Option<Approval>,
    /// Answer every question with "once". Denies and the sandbox still hold.
    #[arg(long, global = true, conflicts_with = "approval")]
    pub yes: bool,
    /// Count the project's own rules, for this run.
    #[arg(long, global = true)]
    trust: bool,
    /// Count none of the project's widening rules, for this run.
    #[arg(long, global = true, conflicts_with = "trust")]
    no_trust: bool,
    /// Allow commands that start with these words, for this run.
    #[arg(long, global = true, value_name = "PREFIX")]
    allow_shell_command: Vec<String>,
    /// The project's folder, in place of the enclosing one.
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub project: Option<Utf8PathBuf>,
    /// Work in this folder too, as in the project's own.
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    add_dir: Vec<Utf8PathBuf>,
    /// Share a sandbox with other calls that give this name. [env: PARI_SESSION]
    #[arg(long, global = true, value_name = "NAME")]
    session: Option<SessionName>,
    /// Keep the log here.
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub session_dir: Option<Utf8PathBuf>,
}

impl Shared {
    pub fn surroundings() -> Result<Surroundings> {
        Ok(Surroundings::current(
            std::env::current_exe().context("cannot find pari's own binary")?,
        )?)
    }

    pub fn project(&self) -> Result<Arc<Project>> {
        Ok(Project::find(
            Self::surroundings()?,
            self.project.as_deref(),
            self.session_dir.as_deref(),
        )?
        .into())
    }

    /// The project of a client that is started here, if that is only a part of `whole`.
    pub fn project_here(&self, whole: &Project) -> Option<Project> {
        let here =
            Some(whole.start()).filter(|&it| self.project.is_none() && it != whole.root())?;
        Project::find(Self::surroundings().ok()?, Some(here), self.session_dir.as_deref()).ok()
    }

    /// `None` in a folder that cannot be a project, such as the home.
    pub fn project_if_any(&self) -> Result<Option<Arc<Project>>> {
        match self.project() {
            Err(error) if matches!(error.downcast_ref(), Some(Error::NotAProject(..))) => Ok(None),
            project => project.map(Some),
        }
    }

    /// A project's rules, or without one those that hold for all.
    pub fn rules(&self, project: Option<&Project>) -> Result<pari_store::Loaded> {
        Ok(match project {
            Some(project) => project.store().load(self.trust())?,
            None => Self::surroundings()?.user_store()?.load(None)?,
        })
    }

    /// The log, which needs no project.
    pub fn log(&self) -> Result<pari_store::Log> {
        let surroundings = Self::surroundings()?;
        let session_dir = self.session_dir.as_ref().map(|folder| surroundings.folder.join(folder));
        Ok(pari_store::Log::new(&surroundings.pari_home()?, session_dir.as_deref()))
    }

    pub fn trust(&self) -> Option<bool> {
        // Both can be given, one on each side of the command.
        (self.trust || self.no_trust).then_some(!self.no_trust)
    }

    pub fn options(&self) -> Result<Options> {
        let named = std::env::var("PARI_SESSION")
            .ok()
            .filter(|name| !name.is_empty() && self.session.is_none());
        let named = named
            .map(|name| name.parse().map_err(|why| anyhow!("$PARI_SESSION: {why}")))
            .transpose()?;
        let rules = self.allow_shell_command.iter().map(|prefix| Rule::allow_prefix(prefix));
        let mut rules: Vec<Rule> = rules.collect::<Result<_, _>>()?;
        for folder in &self.add_dir {
            rules.push(Rule::AllowWrite(further_root(folder)?.into()));
        }
        Ok(Options {
            tier: self.profile,
            approval: self.approval.or(self.yes.then_some(Approval::Auto)),
            trust: self.trust(),
            rules,
            session: self.session.clone().or(named),
        })
    }

    /// The engine for one call. What it has to warn of goes to stderr.
    pub fn engine(&self) -> Result<Engine> {
        let engine = Engine::new(self.project()?, self.options()?)?;
        engine.warnings().for_each(|warning| print::note(&warning));
        Ok(engine)
    }
}

/// The real path of a folder that `--add-dir` names.
fn further_root(named: &Utf8Path) -> Result<Utf8PathBuf> {
    let real = named.canonicalize_utf8().with_context(|| format!("--add-dir {named}"))?;
    ensure!(real.is_dir(), "--add-dir {named}: this is not a folder");
    // In a rule, a star would be a wildcard.
    ensure!(!real.as_str().contains('*'), "--add-dir {named}: a folder's name cannot hold a `*`");
    Ok(real)
}
