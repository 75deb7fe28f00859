//! OpenCode.

use crate::keys::{Effect, KeyRule, Schema};
use crate::record::{Base, ProjectPath, Record};

/// OpenCode.
pub const OPENCODE: Record = Record {
    name: "opencode",
    title: "OpenCode",
    user_folder: Base::XDG_CONFIG.join("opencode"),
    protected: &[".opencode", "opencode.json", "opencode.jsonc"],
    project_paths: &[
        ProjectPath::settings(".opencode/opencode.json", &SETTINGS),
        ProjectPath::settings(".opencode/opencode.jsonc", &SETTINGS),
        ProjectPath::settings(".opencode/package.json", &SETTINGS),
        ProjectPath::plugins(".opencode/plugin"),
        ProjectPath::plugins(".opencode/plugins"),
        ProjectPath::code(".opencode/tool"),
        ProjectPath::code(".opencode/tools"),
        ProjectPath::library(".opencode/agent"),
        ProjectPath::library(".opencode/agents"),
        ProjectPath::library(".opencode/command"),
        ProjectPath::library(".opencode/commands"),
        ProjectPath::settings("opencode.json", &SETTINGS),
        ProjectPath::settings("opencode.jsonc", &SETTINGS),
    ],
    context_files: &["CONTEXT.md"],
    shell_tools: &["bash"],
    logins: &[
        Base::XDG_DATA.join("opencode/auth.json"),
        Base::XDG_DATA.join("opencode/mcp-auth.json"),
    ],
    settings_with_secrets: &[
        Base::XDG_CONFIG.join("opencode/opencode.json"),
        Base::XDG_CONFIG.join("opencode/opencode.jsonc"),
    ],
    hook_settings: &[Base::XDG_CONFIG.join("opencode/plugins")],
    user_skills: &[
        Base::XDG_CONFIG.join("opencode/skill"),
        Base::XDG_CONFIG.join("opencode/skills"),
    ],
};

pub(crate) const SETTINGS: Schema = Schema::json(&[
    KeyRule::off(&["shell", "permission", "plugin", "agent.*.permission", "mode.*.permission"]),
    KeyRule::harmless(&["keybinds", "model", "small_model", "theme", "tui", "username"]),
    // The agent adds its own package by itself, as a plain version.
    KeyRule {
        keys: &["dependencies.@opencode-ai/plugin", "dependencies.@kilocode/plugin"],
        effect: Effect::PackageVersion,
    },
]);
