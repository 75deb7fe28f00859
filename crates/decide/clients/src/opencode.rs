//! OpenCode.

use crate::home_path::Base;
use crate::keys::{Effect, KeyRule, Schema};
use crate::launch::Launch;
use crate::providers::{self, Provider};
use crate::record::{ProjectPath, Record};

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
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    state_folders: &[Base::XDG_DATA.join("opencode")],
    settings: &[
        Base::XDG_CONFIG.join("opencode/AGENTS.md"),
        Base::XDG_CONFIG.join("opencode/agent"),
        Base::XDG_CONFIG.join("opencode/agents"),
        Base::XDG_CONFIG.join("opencode/command"),
        Base::XDG_CONFIG.join("opencode/commands"),
        Base::XDG_CONFIG.join("opencode/plugin"),
        Base::XDG_CONFIG.join("opencode/plugins"),
        Base::XDG_CONFIG.join("opencode/skill"),
        Base::XDG_CONFIG.join("opencode/skills"),
        Base::XDG_CONFIG.join("opencode/themes"),
        Base::XDG_CONFIG.join("opencode/tool"),
        Base::XDG_CONFIG.join("opencode/tools"),
        Base::XDG_CONFIG.join("opencode/tui.json"),
    ],
    saved_settings: &[
        Base::XDG_CONFIG.join("opencode/config.json").keys(&[]),
        Base::XDG_CONFIG.join("opencode/opencode.json").keys(&[]),
        Base::XDG_CONFIG.join("opencode/opencode.jsonc").keys(&[]),
        Base::XDG_CONFIG.join("opencode/package.json").keys(&[]),
    ],
    logins: &[Base::XDG_DATA.join("opencode/auth.json").keys(providers::LOGIN_FOR_EACH)],
    own_providers: &[&Provider::new(
        &[],
        &[],
        &["models.dev", "models.opencode.ai", "opencode.ai"],
    )],
    other_providers: providers::WELL_KNOWN,
    silent_hosts: &["api.github.com"],
    variables: &[("OPENCODE_DISABLE_AUTOUPDATE", "1")],
    removed_variables: &["GITHUB_TOKEN"],
    hookless_options: &["--pure"],
    kept_project_keys: KEPT_PROJECT_KEYS,
    writes_project_folder: Some(&["plans"]),
    ..Launch::EMPTY
};

pub(crate) const KEPT_PROJECT_KEYS: &[&str] = &["agent", "mode", "permission", "plugin"];

pub(crate) const SETTINGS: Schema = Schema::json(&[
    KeyRule::off(&["shell", "permission", "plugin", "agent.*.permission", "mode.*.permission"]),
    KeyRule::harmless(&["keybinds", "model", "small_model", "theme", "tui", "username"]),
    // The agent adds its own package by itself, as a plain version.
    KeyRule {
        keys: &["dependencies.@opencode-ai/plugin", "dependencies.@kilocode/plugin"],
        effect: Effect::PackageVersion,
    },
]);
