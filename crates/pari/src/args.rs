//! The commands and their options.

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use camino::Utf8PathBuf;
use clap::{Args, Parser, Subcommand};
use pari_engine::{Engine, Options, Project, SessionName, Surroundings};
use pari_grant::{Approval, Tier};
use pari_rules::Rule;

use crate::print;

/// The permission layer for coding agents: allows, asks about or refuses each command, and runs
/// what it allows with only the access that it needs.
#[derive(Parser)]
#[command(version, arg_required_else_help = true, after_help = EXAMPLES)]
pub struct Arguments {
    /// Run this line, as a shell would.
    #[arg(short = 'c', value_name = "LINE", allow_hyphen_values = true)]
    pub line: Option<String>,
    /// Accepted for callers that start a login shell.
    #[arg(short = 'l', hide = true)]
    login: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub shared: Shared,
}

const EXAMPLES: &str = "\
Examples:
  pari run 'cargo test && git commit -am fix'
  pari check 'git push --force'
  pari rules add 'allow bash git commit'";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Judge a bash line, ask if needed, and run it. Exits 126 on a refusal, 125 on an error.
    Run(crate::run::Run),
    /// Judge a line and run nothing. Exits 0 for allow, 10 for ask, 11 for deny.
    Check(Check),
    /// Read, write, edit, list and search files. Exits 126 on a refusal, 125 on an error.
    File(crate::file::File),
    /// Run lines in one session, typed or from a pipe.
    Shell,
    /// Show the context files, skills and servers that this project offers an agent.
    Resources {
        /// Answer in JSON.
        #[arg(long)]
        json: bool,
    },
    /// Start a trusted project's server from .mcp.json, in the sandbox.
    Server {
        /// The server.
        name: String,
    },
    /// List, add, remove, check and import rules.
    #[command(subcommand)]
    Rules(Rules),
    /// Decide whether this project's own rules count.
    #[command(subcommand)]
    Trust(Trust),
    /// List and stop this project's named sessions.
    #[command(subcommand)]
    Session(Session),
    /// End this project's sessions, and empty its private /tmp and caches.
    Clean,
    /// Show past decisions, and the hosts that were reached.
    Log(crate::log::Log),
    /// Check the machine, and print the fix for what is missing. Exits 1 if pari cannot work.
    Doctor,
    /// Put pari under a coding agent, or take it out again with --remove.
    Setup(crate::setup::Setup),
    /// Answer an agent's hook: an event on stdin, the reply on stdout. Exits 2 on an error.
    Hook(crate::hook::Hook),
    /// Offer bash and the file tools to an MCP client, on stdin and stdout.
    Mcp,
    /// As a part of a line, ask for a grant: pari run 'pari need network -- python x.py'
    Need {
        /// The grants, then `--`, then the command.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
}

/// Where a line comes from.
#[derive(Args)]
#[group(id = "source", multiple = false)]
pub struct Source {
    /// One bash line, in quotes.
    line: Option<String>,
    /// Read the line from a file.
    #[arg(long, value_name = "FILE")]
    file: Option<Utf8PathBuf>,
    /// A program and its arguments, as plain words.
    #[arg(last = true, value_name = "WORDS")]
    pub words: Vec<String>,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub source: Source,
    /// Answer in JSON.
    #[arg(long)]
    pub json: bool,
    /// Read {"command": ...} lines on stdin, and answer each with a line of JSON.
    #[arg(long, conflicts_with = "source")]
    pub batch: bool,
}

#[derive(Subcommand)]
pub enum Rules {
    /// Show each rule, where it stands, and whether it is in force.
    List,
    /// Save a rule: pari rules add 'allow bash git push'
    Add(Edit),
    /// Remove a rule.
    Remove(Edit),
    /// Find rules that never apply, repeat another, or are wider than they look. Exits 1 if any.
    Lint,
    /// Carry over Claude Code's or Codex's rules, and list those that cannot be.
    Import(crate::import::Import),
}

#[derive(Args)]
pub struct Edit {
    /// The rule, in quotes.
    pub rule: String,
    /// Use the home's file, which holds for every project.
    #[arg(long)]
    pub user: bool,
}

#[derive(Subcommand)]
pub enum Trust {
    /// Show the decision, its source, and the changes that wait to be accepted.
    Status,
    /// Trust the project, and accept its rules and settings as they are now.
    On,
    /// Distrust the project.
    Off,
    /// Forget the decision.
    Forget,
    /// Show the decisions for all projects.
    List,
}

#[derive(Subcommand)]
pub enum Session {
    /// Show the sessions that are up.
    List,
    /// End a session with all its processes.
    Stop {
        /// The session.
        name: SessionName,
    },
}

/// The options of every command that judges.
#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// The tier: guarded, workspace or full.
    #[arg(long, global = true, value_name = "TIER")]
    profile: Option<Tier>,
    /// What becomes of questions: on-ask, always, never or auto.
    #[arg(long, global = true, value_name = "POLICY")]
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
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<Utf8PathBuf>,
    /// Share a sandbox with other calls that give this name. [env: PARI_SESSION]
    #[arg(long, global = true, value_name = "NAME")]
    session: Option<SessionName>,
    /// Keep the log here.
    #[arg(long, global = true, value_name = "DIR")]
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

    /// The log, which needs no project.
    pub fn log(&self) -> Result<pari_store::Log> {
        let surroundings = Self::surroundings()?;
        let session_dir = self.session_dir.as_ref().map(|folder| surroundings.folder.join(folder));
        Ok(pari_store::Log::new(&surroundings.pari_home()?, session_dir.as_deref()))
    }

    pub fn trust(&self) -> Option<bool> {
        (self.trust || self.no_trust).then_some(self.trust)
    }

    pub fn options(&self) -> Result<Options> {
        let named = std::env::var("PARI_SESSION")
            .ok()
            .filter(|name| !name.is_empty() && self.session.is_none());
        let named = named
            .map(|name| name.parse().map_err(|why| anyhow!("$PARI_SESSION: {why}")))
            .transpose()?;
        let rules = self.allow_shell_command.iter().map(|prefix| Rule::allow_prefix(prefix));
        Ok(Options {
            tier: self.profile,
            approval: self.approval.or(self.yes.then_some(Approval::Auto)),
            trust: self.trust(),
            rules: rules.collect::<Result<_, _>>()?,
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

impl Source {
    pub fn read(self) -> Result<String> {
        match self {
            Self { line: Some(line), .. } => Ok(line),
            Self { file: Some(file), .. } => {
                // One byte past the limit is enough for the grammar to name it.
                let mut bytes = Vec::new();
                let limit = pari_bash::MAX_LENGTH as u64 + 1;
                let read = std::fs::File::open(&file)
                    .and_then(|file| file.take(limit).read_to_end(&mut bytes));
                if read.with_context(|| format!("cannot read {file}"))? as u64 == limit {
                    bail!(
                        "{file} is longer than the limit of {} MiB for a line",
                        pari_bash::MAX_LENGTH >> 20
                    );
                }
                let text = String::from_utf8(bytes)
                    .with_context(|| format!("{file} is not UTF-8 text"))?;
                Ok(as_saved_on_unix(&text))
            }
            Self { words, .. } if !words.is_empty() => Ok(pari_bash::join(&words)),
            _ => bail!("give a line in quotes, `--file FILE`, or `-- PROGRAM ARGUMENTS`"),
        }
    }
}

/// Without a byte-order mark, and without CRLF if that is how every line ends.
fn as_saved_on_unix(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    match text.matches('\n').count() == text.matches("\r\n").count() {
        true => text.replace("\r\n", "\n"),
        false => text.to_owned(),
    }
}
