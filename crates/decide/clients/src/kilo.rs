//! Kilo, which is built on OpenCode and has its settings.

use crate::opencode::SETTINGS;
use crate::record::{Base, ProjectPath, Record};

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
        // The folder's older name is still read, for all of the above.
        ProjectPath::plugins(".kilocode"),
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
};
