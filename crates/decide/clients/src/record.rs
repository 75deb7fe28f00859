//! The shape of what pari knows about one agent.

use crate::keys::{Harm, Schema};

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

/// A folder in the home that a variable may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Base {
    /// Its usual place, relative to the home. Empty for the home itself.
    pub folder: &'static str,
    /// The variable that names another place for it.
    pub variable: Option<&'static str>,
}

impl Base {
    pub(crate) const HOME: Self = Self { folder: "", variable: None };
    pub(crate) const XDG_CONFIG: Self = Self::movable(".config", "XDG_CONFIG_HOME");
    pub(crate) const XDG_DATA: Self = Self::movable(".local/share", "XDG_DATA_HOME");

    pub(crate) const fn movable(folder: &'static str, variable: &'static str) -> Self {
        Self { folder, variable: Some(variable) }
    }

    pub(crate) const fn join(self, path: &'static str) -> HomePath {
        HomePath { base: self, path }
    }
}

/// A file or folder that an agent keeps for its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HomePath {
    /// The folder that holds it.
    pub base: Base,
    /// Relative to `base`. Empty for that folder itself.
    pub path: &'static str,
}

impl HomePath {
    /// Its usual place, relative to the home.
    pub fn in_home(&self) -> String {
        join(self.base.folder, self.path)
    }

    /// The absolute path that the agent uses, given the home and a way to look up a variable.
    pub fn locate(&self, home: &str, variable: &dyn Fn(&str) -> Option<String>) -> String {
        match self.base.variable.and_then(variable) {
            Some(moved) if moved.starts_with('/') => join(&moved, self.path),
            _ => join(home, &self.in_home()),
        }
    }

    /// The usual absolute path, and then the one in use if a variable has moved it. An agent that
    /// was started without that variable uses the first.
    pub fn places(&self, home: &str, variable: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
        let mut places = vec![join(home, &self.in_home()), self.locate(home, variable)];
        places.dedup();
        places
    }
}

fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.is_empty() {
        return format!("{folder}{path}");
    }
    format!("{}/{path}", folder.trim_end_matches('/'))
}
