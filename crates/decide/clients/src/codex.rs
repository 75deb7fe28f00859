//! Codex.

use crate::home_path::Base;
use crate::keys::{KeyRule, Schema, Syntax};
use crate::launch::{Conversations, HeldRecord, Launch};
use crate::providers::{self, Provider};
use crate::record::{ProjectPath, Record};

const FOLDER: Base = Base::movable(".codex", "CODEX_HOME");

/// Codex.
pub const CODEX: Record = Record {
    name: "codex",
    title: "Codex",
    user_folder: FOLDER.join(""),
    protected: &[".codex"],
    project_paths: &[
        ProjectPath::settings(".codex/config.toml", &SETTINGS),
        ProjectPath::settings(".codex/hooks.json", &Schema::PLAIN),
        ProjectPath::code(".codex/hooks"),
        ProjectPath::code(".codex/rules"),
        ProjectPath::library(".codex/agents"),
        ProjectPath::library(".codex/skills"),
    ],
    context_files: &["AGENTS.override.md"],
    shell_tools: &["Bash"],
    logins: &[FOLDER.join("auth.json"), FOLDER.join(".credentials.json")],
    settings_with_secrets: &[FOLDER.join("config.toml")],
    hook_settings: &[FOLDER.join("config.toml"), FOLDER.join("hooks.json"), FOLDER.join("rules")],
    user_skills: &[FOLDER.join("skills"), Base::HOME.join(".agents/skills")],
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    settings: &[
        FOLDER.join("AGENTS.md"),
        FOLDER.join("AGENTS.override.md"),
        FOLDER.join("agents"),
        FOLDER.join("hooks"),
        FOLDER.join("hooks.json"),
        FOLDER.join("prompts"),
        FOLDER.join("rules"),
        FOLDER.join("skills"),
    ],
    saved_settings: &[FOLDER.join("config.toml").keys(&["notice", "projects.*.trust_level"])],
    logins: &[FOLDER.join("auth.json").keys(&[
        "OPENAI_API_KEY",
        "auth_mode",
        "last_refresh",
        "tokens",
    ])],
    conversations: Conversations::Together(FOLDER.join("sessions")),
    held_records: &[
        HeldRecord { pointer: "/type", kind: "turn_context", held_kind: "held_context" },
        HeldRecord {
            pointer: "/payload/type",
            kind: "thread_settings_applied",
            held_kind: "thread_settings_held",
        },
    ],
    own_providers: &[&providers::OPENAI, &Provider::new(&[], &["CODEX_API_KEY"], &[])],
    silent_hosts: &[
        "*.sentry.io",
        "ab.chatgpt.com",
        "api.github.com",
        "github.com",
        "raw.githubusercontent.com",
    ],
    hookless_options: &["--ignore-user-config"],
    starts_bubblewrap: true,
    ..Launch::EMPTY
};

const SETTINGS: Schema = Schema {
    syntax: Syntax::Toml,
    rules: &[
        KeyRule::off_unless(
            true,
            &["features.hooks", "features.codex_hooks", "profiles.*.features.hooks"],
        ),
        KeyRule::off(&["shell_environment_policy.set"]),
        KeyRule::harmless(&[
            "model",
            "model_reasoning_*",
            "model_verbosity",
            "personality",
            "project_doc_max_bytes",
        ]),
    ],
};
