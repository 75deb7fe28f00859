//! GitHub Copilot CLI, whose settings have the form of Claude Code's.

use crate::claude::SETTINGS;
use crate::home_path::Base;
use crate::launch::{Conversations, HeldRecord, Launch};
use crate::providers::{self, Provider};
use crate::record::{ProjectPath, Record};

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
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    settings: &[
        FOLDER.join("agents"),
        FOLDER.join("copilot-instructions.md"),
        FOLDER.join("hooks"),
        FOLDER.join("instructions"),
        FOLDER.join("lsp-config.json"),
        FOLDER.join("mcp-config.json"),
        FOLDER.join("skills"),
    ],
    saved_settings: &[FOLDER.join("settings.json").keys(&["model", "theme"])],
    logins: &[FOLDER.join("config.json").keys(&[
        "copilotTokens",
        "lastLoggedInUser",
        "loggedInUsers",
    ])],
    conversations: Conversations::Together(FOLDER.join("session-state")),
    held_records: &[HeldRecord {
        pointer: "/type",
        kind: "session.permissions_changed",
        held_kind: "session.permissions_held",
    }],
    own_providers: &[&providers::GITHUB_COPILOT, &Provider::new(&[], &["COPILOT_PROVIDER_*"], &[])],
    variables: &[("COPILOT_AUTO_UPDATE", "false")],
    removed_variables: &["GH_TOKEN", "GITHUB_TOKEN"],
    reads_claude_settings: true,
    ..Launch::EMPTY
};
