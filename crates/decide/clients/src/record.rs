//! The shape of what pari knows about one agent.

use crate::home_path::{Base, HomePath};
use crate::keys::{Harm, Schema};
use crate::launch::Launch;

/// Where one agent keeps its files, and what they can do.
#[derive(Debug)]
pub struct Record {
    /// The name of its command.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// The folder of the user's settings.
    pub user_folder: HomePath,
    /// The files and folders of a project that no command may change. If the agent has a folder
    /// of its own, that comes first.
    pub protected: &'static [&'static str],
    /// What it reads there.
    pub project_paths: &'static [ProjectPath],
    /// The files that it reads from a project's folders and sends to the model, besides `AGENTS.md`.
    pub context_files: &'static [&'static str],
    /// The names of its tools that run a command.
    pub shell_tools: &'static [&'static str],
    /// Where it keeps its login.
    pub logins: &'static [HomePath],
    /// Its settings files that may hold keys for servers.
    pub settings_with_secrets: &'static [HomePath],
    /// Its settings that make it call pari.
    pub hook_settings: &'static [HomePath],
    /// The folders of the user's skills.
    pub user_skills: &'static [HomePath],
    /// What it needs under `pari launch`.
    pub launch: &'static Launch,
}

impl Record {
    /// The start of a record that leaves some lists empty.
    pub(crate) const EMPTY: Self = Self {
        name: "",
        title: "",
        user_folder: Base::HOME.join(""),
        protected: &[],
        project_paths: &[],
        context_files: &[],
        shell_tools: &[],
        logins: &[],
        settings_with_secrets: &[],
        hook_settings: &[],
        user_skills: &[],
        launch: &Launch::EMPTY,
    };
}

/// A file or folder that an agent reads from a project.
#[derive(Clone, Copy, Debug)]
pub struct ProjectPath {
    /// Relative to the folder that the agent is started in.
    pub path: &'static str,
    /// How the agent uses it.
    pub kind: Kind,
}

/// How an agent uses a file or folder of a project.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A settings file, in which each key has to be judged.
    Settings(&'static Schema),
    /// A script or a folder of them, and the worst that any of them can do.
    Code(Harm),
    /// A folder of skills, commands or sub-agents, which can run programs and may be large.
    Library,
}

impl ProjectPath {
    pub(crate) const fn settings(path: &'static str, schema: &'static Schema) -> Self {
        Self { path, kind: Kind::Settings(schema) }
    }

    pub(crate) const fn code(path: &'static str) -> Self {
        Self { path, kind: Kind::Code(Harm::RunsProgram) }
    }

    /// Code that runs in the agent after pari's own, and so can undo pari's rewrite of a command.
    pub(crate) const fn plugins(path: &'static str) -> Self {
        Self { path, kind: Kind::Code(Harm::SwitchesOff) }
    }

    pub(crate) const fn library(path: &'static str) -> Self {
        Self { path, kind: Kind::Library }
    }

    /// Whether `path` is this file, or lies in this folder.
    pub fn covers(&self, path: &str) -> bool {
        match path.strip_prefix(self.path) {
            Some("") => true,
            Some(rest) => rest.starts_with('/') && !matches!(self.kind, Kind::Settings(_)),
            None => false,
        }
    }
}
