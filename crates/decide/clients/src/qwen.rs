//! Qwen Code, which began as a fork of Gemini CLI and has its settings.

use crate::gemini::SETTINGS;
use crate::record::{Base, ProjectPath, Record};

const FOLDER: Base = Base::movable(".qwen", "QWEN_HOME");

/// Qwen Code.
pub const QWEN: Record = Record {
    name: "qwen",
    title: "Qwen Code",
    user_folder: FOLDER.join(""),
    protected: &[".qwen"],
    project_paths: &[
        ProjectPath::settings(".qwen/settings.json", &SETTINGS),
        ProjectPath::code(".qwen/.env"),
        ProjectPath::code(".qwen/hooks"),
        ProjectPath::code(".qwen/sandbox.Dockerfile"),
        ProjectPath::code(".qwen/sandbox.bashrc"),
        ProjectPath::library(".qwen/agents"),
        ProjectPath::library(".qwen/commands"),
        ProjectPath::library(".qwen/extensions"),
        ProjectPath::library(".qwen/skills"),
    ],
    context_files: &["QWEN.md"],
    shell_tools: &["run_shell_command", "monitor"],
    logins: &[
        FOLDER.join("oauth_creds.json"),
        FOLDER.join("mcp-oauth-tokens.json"),
        FOLDER.join(".env"),
    ],
    settings_with_secrets: &[FOLDER.join("settings.json")],
    hook_settings: &[FOLDER.join("settings.json")],
    user_skills: &[FOLDER.join("skills")],
};
