//! The agents that pari knows, and where each keeps its files.

use std::fmt;
use std::str::FromStr;

use camino::Utf8PathBuf;
use pari_engine::Surroundings;
use pari_git::variable;

use crate::Error;

/// A coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    OpenCode,
}

impl Client {
    /// Every one.
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// As its command is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// The release that `cargo xtask clients` runs.
    pub fn tested_version(self) -> &'static str {
        match self {
            Self::Claude => "2.1.358",
            Self::Codex => "0.177.4",
            Self::Gemini => "0.72.0",
            Self::OpenCode => "1.19.5",
        }
    }

    /// The folder of its settings in a project.
    pub(crate) fn project_folder(self) -> String {
        format!(".{self}")
    }

    /// The folder of the user's settings, spelt as the client would.
    pub(crate) fn user_folder(self, surroundings: &Surroundings) -> Result<Utf8PathBuf, Error> {
        let named = |name| named_folder(surroundings, name);
        let home = named("HOME").ok_or(pari_engine::Error::BadPath("$HOME"))?;
        Ok(match self {
            Self::Claude => named("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")),
            Self::Codex => named("CODEX_HOME")
                .map_or(home.join(".codex"), |it| it.canonicalize_utf8().unwrap_or(it)),
            Self::Gemini => named("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini"),
            Self::OpenCode => {
                named("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode")
            }
        })
    }
}

/// The folder that a variable names, if it is set to an absolute path.
pub(crate) fn named_folder(surroundings: &Surroundings, name: &str) -> Option<Utf8PathBuf> {
    variable(&surroundings.variables, name).map(Utf8PathBuf::from).filter(|it| it.is_absolute())
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Client {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|client| name.eq_ignore_ascii_case(client.name()));
        found.ok_or("the clients are claude, codex, gemini and opencode; others can use `pari mcp`")
    }
}
