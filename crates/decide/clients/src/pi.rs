//! pi.

use crate::keys::{KeyRule, Schema};
use crate::record::{Base, ProjectPath, Record};

const FOLDER: Base = Base::movable(".pi/agent", "PI_CODING_AGENT_DIR");

/// pi.
pub const PI: Record = Record {
    name: "pi",
    title: "pi",
    user_folder: FOLDER.join(""),
    protected: &[".pi"],
    project_paths: &[
        ProjectPath::settings(".pi/settings.json", &SETTINGS),
        ProjectPath::plugins(".pi/extensions"),
        ProjectPath::library(".pi/git"),
        ProjectPath::library(".pi/npm"),
        ProjectPath::library(".pi/skills"),
    ],
    context_files: &[".pi/APPEND_SYSTEM.md", ".pi/SYSTEM.md"],
    shell_tools: &["bash"],
    logins: &[FOLDER.join("auth.json")],
    settings_with_secrets: &[FOLDER.join("models.json"), FOLDER.join("settings.json")],
    hook_settings: &[FOLDER.join("extensions"), FOLDER.join("settings.json")],
    user_skills: &[FOLDER.join("skills")],
};

const SETTINGS: Schema = Schema::json(&[
    KeyRule::off(&["extensions", "packages", "shellCommandPrefix", "shellPath"]),
    KeyRule::harmless(&["compaction", "defaultModel", "defaultThinkingLevel", "retry", "theme"]),
]);
