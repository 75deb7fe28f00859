//! Gemini CLI.

use crate::home_path::Base;
use crate::keys::{KeyRule, Schema};
use crate::launch::{Conversations, Launch, Naming};
use crate::providers::{self, Provider};
use crate::record::{ProjectPath, Record};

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
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    settings: &[
        HOME.join(".gemini/.env"),
        HOME.join(".gemini/GEMINI.md"),
        HOME.join(".gemini/agents"),
        HOME.join(".gemini/commands"),
        HOME.join(".gemini/extensions"),
        HOME.join(".gemini/hooks"),
        HOME.join(".gemini/keybindings.json"),
        HOME.join(".gemini/policies"),
        HOME.join(".gemini/skills"),
        HOME.join(".gemini/trustedFolders.json"),
    ],
    saved_settings: &[HOME
        .join(".gemini/settings.json")
        .keys(&["security.auth.selectedType", "ui.theme"])],
    logins: &[
        HOME.join(".gemini/oauth_creds.json").keys(providers::OAUTH_TOKEN),
        HOME.join(".gemini/google_accounts.json").keys(&["active"]),
    ],
    conversations: Conversations::ByProject {
        parent: HOME.join(".gemini/tmp"),
        naming: Naming::Marker(".project_root"),
        inner: "chats",
    },
    own_providers: &[
        &providers::GOOGLE,
        &Provider::new(
            &[],
            &["CODE_ASSIST_ENDPOINT"],
            &[
                "aiplatform.googleapis.com",
                "cloudcode-pa.googleapis.com",
                "oauth2.googleapis.com",
                "www.googleapis.com",
            ],
        ),
    ],
    silent_hosts: &["api.github.com", "github.com", "play.googleapis.com"],
    // It calls no hook in a folder that it does not trust.
    variables: &[("GEMINI_CLI_TRUST_WORKSPACE", "true"), ("GEMINI_SANDBOX", "false")],
    ..Launch::EMPTY
};

pub(crate) const SETTINGS: Schema = Schema::json(&[
    KeyRule::off_unless(true, &["hooksConfig.enabled", "hooks.enabled", "tools.enableHooks"]),
    KeyRule::harmless(&["hooksConfig.notifications"]),
    KeyRule::off(&["hooksConfig", "hooks.disabled"]),
    KeyRule::harmless(&["general.vimMode", "model", "output", "theme", "ui.theme"]),
]);
