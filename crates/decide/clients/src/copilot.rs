//! GitHub Copilot CLI, whose settings have the form of Claude Code's.

use crate::claude::SETTINGS;
use crate::record::{Base, ProjectPath, Record};

const FOLDER: Base = Base::movable(".copilot", "COPILOT_HOME");

/// GitHub Copilot CLI.
pub const COPILOT: Record = Record {
    name: "copilot",
    title: "Copilot CLI",
    user_folder: FOLDER.join(""),
    protected: &[".github/copilot", ".github/hooks"],
    project_paths: &[
        ProjectPath::settings(".github/copilot/settings.json", &SETTINGS),
        ProjectPath::settings(".github/copilot/settings.local.json", &SETTINGS),
        ProjectPath::code(".github/hooks"),
    ],
    context_files: &[".github/copilot-instructions.md"],
    shell_tools: &["bash"],
    logins: &[FOLDER.join("config.json"), Base::XDG_CONFIG.join("github-copilot")],
    settings_with_secrets: &[FOLDER.join("mcp-config.json")],
    hook_settings: &[FOLDER.join("hooks"), FOLDER.join("settings.json")],
    user_skills: &[FOLDER.join("skills")],
};
