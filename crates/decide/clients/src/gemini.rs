//! Gemini CLI.

use crate::keys::{KeyRule, Schema};
use crate::record::{Base, ProjectPath, Record};

/// The variable takes the place of the home, and not of the folder in it.
const HOME: Base = Base::movable("", "GEMINI_CLI_HOME");

/// Gemini CLI.
pub const GEMINI: Record = Record {
    name: "gemini",
    title: "Gemini CLI",
    user_folder: HOME.join(".gemini"),
    protected: &[".gemini"],
    project_paths: &[
        ProjectPath::settings(".gemini/settings.json", &SETTINGS),
        ProjectPath::code(".gemini/.env"),
        ProjectPath::code(".gemini/hooks"),
        ProjectPath::code(".gemini/policies"),
        ProjectPath::code(".gemini/sandbox.Dockerfile"),
        ProjectPath::code(".gemini/sandbox.bashrc"),
        ProjectPath::library(".gemini/agents"),
        ProjectPath::library(".gemini/commands"),
        ProjectPath::library(".gemini/extensions"),
        ProjectPath::library(".gemini/skills"),
    ],
    context_files: &["GEMINI.md"],
    shell_tools: &["run_shell_command"],
    logins: &[
        HOME.join(".gemini/oauth_creds.json"),
        HOME.join(".gemini/mcp-oauth-tokens.json"),
        HOME.join(".gemini/.env"),
    ],
    settings_with_secrets: &[HOME.join(".gemini/settings.json")],
    hook_settings: &[HOME.join(".gemini/policies"), HOME.join(".gemini/settings.json")],
    user_skills: &[HOME.join(".gemini/skills")],
};

pub(crate) const SETTINGS: Schema = Schema::json(&[
    KeyRule::off_unless(true, &["hooksConfig.enabled", "hooks.enabled", "tools.enableHooks"]),
    KeyRule::harmless(&["hooksConfig.notifications"]),
    KeyRule::off(&["hooksConfig", "hooks.disabled"]),
    KeyRule::harmless(&["general.vimMode", "model", "output", "theme", "ui.theme"]),
]);
