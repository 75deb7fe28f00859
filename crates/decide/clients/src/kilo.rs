//! Kilo, which is built on OpenCode and has its settings.

use crate::home_path::Base;
use crate::launch::Launch;
use crate::opencode::{KEPT_PROJECT_KEYS, SETTINGS};
use crate::providers::{self, Provider};
use crate::record::{ProjectPath, Record};

/// Kilo.
pub const KILO: Record = Record {
    name: "kilo",
    title: "Kilo",
    user_folder: Base::XDG_CONFIG.join("kilo"),
    protected: &[".kilo", ".kilocode", "kilo.json", "kilo.jsonc"],
    project_paths: &[
        ProjectPath::settings(".kilo/kilo.json", &SETTINGS),
        ProjectPath::settings(".kilo/kilo.jsonc", &SETTINGS),
        ProjectPath::settings(".kilo/opencode.json", &SETTINGS),
        ProjectPath::settings(".kilo/opencode.jsonc", &SETTINGS),
        ProjectPath::settings(".kilo/package.json", &SETTINGS),
        ProjectPath::settings(".kilo/mcp.json", &SETTINGS),
        ProjectPath::plugins(".kilo/plugin"),
        ProjectPath::plugins(".kilo/plugins"),
        ProjectPath::code(".kilo/tool"),
        ProjectPath::code(".kilo/tools"),
        ProjectPath::library(".kilo/agent"),
        ProjectPath::library(".kilo/agents"),
        ProjectPath::library(".kilo/command"),
        ProjectPath::library(".kilo/commands"),
        ProjectPath::code(".kilo/setup-script"),
        // The folder's older name is still read.
        ProjectPath::settings(".kilocode/kilo.json", &SETTINGS),
        ProjectPath::settings(".kilocode/kilo.jsonc", &SETTINGS),
        ProjectPath::settings(".kilocode/opencode.json", &SETTINGS),
        ProjectPath::settings(".kilocode/opencode.jsonc", &SETTINGS),
        ProjectPath::settings(".kilocode/package.json", &SETTINGS),
        ProjectPath::settings(".kilocode/mcp.json", &SETTINGS),
        ProjectPath::plugins(".kilocode/plugin"),
        ProjectPath::plugins(".kilocode/plugins"),
        ProjectPath::code(".kilocode/tool"),
        ProjectPath::code(".kilocode/tools"),
        ProjectPath::library(".kilocode/agent"),
        ProjectPath::library(".kilocode/agents"),
        ProjectPath::library(".kilocode/command"),
        ProjectPath::library(".kilocode/commands"),
        ProjectPath::code(".kilocode/setup-script"),
        ProjectPath::settings("kilo.json", &SETTINGS),
        ProjectPath::settings("kilo.jsonc", &SETTINGS),
    ],
    context_files: &["CONTEXT.md"],
    shell_tools: &["bash"],
    logins: &[Base::XDG_DATA.join("kilo/auth.json"), Base::XDG_DATA.join("kilo/mcp-auth.json")],
    settings_with_secrets: &[
        Base::XDG_CONFIG.join("kilo/kilo.json"),
        Base::XDG_CONFIG.join("kilo/kilo.jsonc"),
    ],
    hook_settings: &[Base::XDG_CONFIG.join("kilo/plugins")],
    user_skills: &[Base::XDG_CONFIG.join("kilo/skills"), Base::HOME.join(".kilo/skills")],
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    state_folders: &[Base::XDG_DATA.join("kilo")],
    settings: &[
        Base::XDG_CONFIG.join("kilo/AGENTS.md"),
        Base::XDG_CONFIG.join("kilo/agent"),
        Base::XDG_CONFIG.join("kilo/agents"),
        Base::XDG_CONFIG.join("kilo/command"),
        Base::XDG_CONFIG.join("kilo/commands"),
        Base::XDG_CONFIG.join("kilo/plugin"),
        Base::XDG_CONFIG.join("kilo/plugins"),
        Base::XDG_CONFIG.join("kilo/skill"),
        Base::XDG_CONFIG.join("kilo/skills"),
        Base::XDG_CONFIG.join("kilo/themes"),
        Base::XDG_CONFIG.join("kilo/tool"),
        Base::XDG_CONFIG.join("kilo/tools"),
        Base::XDG_CONFIG.join("kilo/tui.json"),
    ],
    saved_settings: &[
        Base::XDG_CONFIG.join("kilo/config.json").keys(&[]),
        Base::XDG_CONFIG.join("kilo/kilo.json").keys(&[]),
        Base::XDG_CONFIG.join("kilo/kilo.jsonc").keys(&[]),
        Base::XDG_CONFIG.join("kilo/package.json").keys(&[]),
    ],
    logins: &[Base::XDG_DATA.join("kilo/auth.json").keys(providers::LOGIN_FOR_EACH)],
    own_providers: &[&Provider::new(&["kilo"], &["KILO_API_KEY"], &["api.kilo.ai", "models.dev"])],
    other_providers: providers::WELL_KNOWN,
    silent_hosts: &["*.posthog.com", "api.github.com"],
    variables: &[("KILO_DISABLE_AUTOUPDATE", "1"), ("KILO_TELEMETRY_LEVEL", "off")],
    removed_variables: &["GITHUB_TOKEN"],
    hookless_options: &["--pure"],
    kept_project_keys: KEPT_PROJECT_KEYS,
    writes_project_folder: Some(&["plans"]),
    ..Launch::EMPTY
};
