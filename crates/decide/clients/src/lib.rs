//! One record for each coding agent: its paths, keys and hosts.
//!
//! The rest of pari learns from here which files of a project steer an agent, where an agent keeps
//! its login, and what each of its settings can do. A new agent is one file that fills in a
//! [`Record`], and its line in [`ALL`]. The crate is only data: it opens no file.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod home_path;
mod keys;
mod kilo;
mod launch;
mod opencode;
mod others;
mod pi;
mod providers;
mod qwen;
mod record;

use std::collections::BTreeSet;

pub use claude::CLAUDE;
pub use codex::CODEX;
pub use copilot::COPILOT;
pub use gemini::GEMINI;
pub use home_path::{Base, HomePath};
pub use keys::{Effect, Harm, KeyRule, Schema, Syntax, covers_key};
pub use kilo::KILO;
pub use launch::{Conversations, HeldRecord, JsonKeys, Launch, Naming};
pub use opencode::OPENCODE;
pub use pi::PI;
pub use providers::Provider;
pub use qwen::QWEN;
pub use record::{Kind, ProjectPath, Record};

/// Every agent whose files pari protects. Only some of them can be set up to call pari.
pub const ALL: &[&Record] = &[
    &CLAUDE,
    &CODEX,
    &GEMINI,
    &OPENCODE,
    &COPILOT,
    &PI,
    &QWEN,
    &KILO,
    &others::AIDER,
    &others::AMP,
    &others::CLINE,
    &others::CRUSH,
    &others::CURSOR,
    &others::VS_CODE,
];

/// pari's own folder in a project, which is protected like an agent's.
pub const PARI_FOLDER: &str = ".pari";

/// The files and folders, relative to a project, that can switch pari off or make an agent run a
/// program. A folder stands for everything in it. [`PARI_FOLDER`] is one of them.
pub fn protected() -> impl Iterator<Item = &'static str> {
    sorted(|record| record.protected, &[PARI_FOLDER])
}

/// What agents read in and among the [`protected`] paths, and how they use each.
pub fn project_paths() -> impl Iterator<Item = &'static ProjectPath> {
    ALL.iter().flat_map(|record| record.project_paths)
}

/// How an agent uses the file at `path`, which is relative to the folder that it is started in.
pub fn kind_of(path: &str) -> Option<Kind> {
    project_paths().find(|known| known.covers(path)).map(|known| known.kind)
}

/// The files and folders in the home that hold an agent's login. They belong to the deny set.
pub fn logins() -> impl Iterator<Item = &'static HomePath> {
    ALL.iter().flat_map(|record| record.logins)
}

/// The settings files in the home that may hold keys for servers, and so are shown redacted.
pub fn settings_with_secrets() -> impl Iterator<Item = &'static HomePath> {
    ALL.iter().flat_map(|record| record.settings_with_secrets)
}

/// The files and folders in the home that keep an agent under pari. No command may write them.
pub fn hook_settings() -> impl Iterator<Item = &'static HomePath> {
    ALL.iter().flat_map(|record| record.hook_settings)
}

/// The folders in the home that hold the user's skills, whose scripts commands have to read.
pub fn user_skills() -> impl Iterator<Item = &'static HomePath> {
    ALL.iter().flat_map(|record| record.user_skills)
}

/// The folders of a project in which pari itself looks for skills, in that order.
pub const SERVED_SKILLS: [&str; 3] = [".pari/skills", ".agents/skills", claude::SKILLS];

/// The context files of a project that pari itself offers to an agent.
pub const SERVED_CONTEXT: [&str; 2] = ["AGENTS.md", claude::CONTEXT];

/// The files that some agent reads by itself and sends to the model. Agents read each other's.
pub fn context_files() -> impl Iterator<Item = &'static str> {
    sorted(|record| record.context_files, &["AGENTS.md"])
}

/// The names of the tools by which agents run a command.
pub fn shell_tools() -> impl Iterator<Item = &'static str> {
    sorted(|record| record.shell_tools, &[])
}

fn sorted(
    field: fn(&Record) -> &'static [&'static str],
    more: &'static [&'static str],
) -> impl Iterator<Item = &'static str> {
    let names = ALL.iter().flat_map(|record| field(record)).chain(more);
    names.copied().collect::<BTreeSet<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_agent_reads_is_protected_and_what_is_protected_is_described() {
        for record in ALL {
            let is_in = |path: &str, top: &str| format!("{path}/").starts_with(&format!("{top}/"));
            for known in record.project_paths {
                assert!(record.protected.iter().any(|top| is_in(known.path, top)), "{known:?}");
            }
            for top in record.protected {
                assert!(record.project_paths.iter().any(|known| is_in(known.path, top)), "{top}");
            }
        }
    }

    #[test]
    fn a_folder_covers_what_is_in_it_and_a_settings_file_only_itself() {
        assert!(matches!(kind_of(".claude/settings.json"), Some(Kind::Settings(_))));
        assert!(matches!(kind_of(".claude/skills/x/SKILL.md"), Some(Kind::Library)));
        assert!(matches!(kind_of(".pi/extensions/a.js"), Some(Kind::Code(Harm::SwitchesOff))));
        for path in [".claude/settings.json/x", ".claude/skillset", ".claude/worktrees/a", "a"] {
            assert!(kind_of(path).is_none(), "{path}");
        }
    }

    #[test]
    fn a_variable_moves_a_folder_and_the_usual_place_still_counts() {
        let variable = |name: &str| (name == "CODEX_HOME").then(|| "/opt/c".to_owned());
        let login = CODEX.logins[0];
        assert_eq!(login.locate("/h", &variable), "/opt/c/auth.json");
        assert_eq!(login.places("/h", &variable), ["/h/.codex/auth.json", "/opt/c/auth.json"]);
        assert_eq!(login.places("/h", &|_| Some("relative".into())), ["/h/.codex/auth.json"]);
    }
}
