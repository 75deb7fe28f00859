//! pi.

use crate::home_path::Base;
use crate::keys::{KeyRule, Schema};
use crate::launch::{Conversations, Launch, Naming};
use crate::providers;
use crate::record::{ProjectPath, Record};

const FOLDER: Base = Base::movable(".pi/agent", "PI_CODING_AGENT_DIR");

/// pi.
pub const PI: Record = Record {
    name: "pi",
    title: "pi",
    user_folder: FOLDER.join(""),
    protected: &[".pi"],
    project_paths: &[
        ProjectPath::settings(".pi/settings.json", &SETTINGS),
        ProjectPath::settings(".pi/mcp.json", &Schema::PLAIN),
        ProjectPath::plugins(".pi/extensions"),
        ProjectPath::library(".pi/git"),
        ProjectPath::library(".pi/npm"),
        ProjectPath::library(".pi/skills"),
    ],
    context_files: &[".pi/APPEND_SYSTEM.md", ".pi/SYSTEM.md"],
    shell_tools: &["bash"],
    logins: &[FOLDER.join("auth.json")],
    settings_with_secrets: &[
        FOLDER.join("mcp.json"),
        FOLDER.join("models.json"),
        FOLDER.join("settings.json"),
    ],
    hook_settings: &[FOLDER.join("extensions"), FOLDER.join("settings.json")],
    user_skills: &[FOLDER.join("skills")],
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    settings: &[
        FOLDER.join("AGENTS.md"),
        FOLDER.join("APPEND_SYSTEM.md"),
        FOLDER.join("SYSTEM.md"),
        FOLDER.join("bin"),
        FOLDER.join("extensions"),
        FOLDER.join("git"),
        FOLDER.join("keybindings.json"),
        FOLDER.join("mcp.json"),
        FOLDER.join("models.json"),
        FOLDER.join("npm"),
        FOLDER.join("prompts"),
        FOLDER.join("skills"),
        FOLDER.join("themes"),
    ],
    saved_settings: &[FOLDER.join("settings.json").keys(&[
        "defaultModel",
        "defaultProvider",
        "lastChangelogVersion",
        "theme",
    ])],
    logins: &[FOLDER.join("auth.json").keys(providers::LOGIN_FOR_EACH)],
    conversations: Conversations::ByProject {
        parent: FOLDER.join("sessions"),
        naming: Naming::Enclosed,
        inner: "",
    },
    other_providers: providers::WELL_KNOWN,
    silent_hosts: &["*.pi.dev", "api.github.com", "pi.dev"],
    variables: &[("PI_SKIP_VERSION_CHECK", "1")],
    removed_variables: &["GH_TOKEN", "GITHUB_TOKEN"],
    hookless_options: &["--no-extensions", "-ne"],
    kept_project_keys: &["extensions", "packages"],
    ..Launch::EMPTY
};

const SETTINGS: Schema = Schema::json(&[
    KeyRule::off(&["extensions", "packages", "shellCommandPrefix", "shellPath"]),
    KeyRule::harmless(&["compaction", "defaultModel", "defaultThinkingLevel", "retry", "theme"]),
]);
