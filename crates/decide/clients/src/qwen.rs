//! Qwen Code, which began as a fork of Gemini CLI and has its settings.

use crate::gemini::SETTINGS;
use crate::home_path::Base;
use crate::launch::{Conversations, Launch, Naming};
use crate::providers::{self, Provider};
use crate::record::{ProjectPath, Record};

const FOLDER: Base = Base::movable(".qwen", "QWEN_HOME");

/// Qwen Code.
pub const QWEN: Record = Record {
    name: "qwen",
    title: "Qwen Code",
    user_folder: FOLDER.join(""),
    protected: &[".qwen"],
    project_paths: &[
        ProjectPath::settings(".qwen/settings.json", &SETTINGS),
        ProjectPath::code(".qwen/.env"),
        ProjectPath::code(".qwen/hooks"),
        ProjectPath::code(".qwen/sandbox.Dockerfile"),
        ProjectPath::code(".qwen/sandbox.bashrc"),
        ProjectPath::library(".qwen/agents"),
        ProjectPath::library(".qwen/commands"),
        ProjectPath::library(".qwen/extensions"),
        ProjectPath::library(".qwen/skills"),
    ],
    context_files: &["QWEN.md"],
    shell_tools: &["run_shell_command", "monitor"],
    logins: &[
        FOLDER.join("oauth_creds.json"),
        FOLDER.join("mcp-oauth-tokens.json"),
        FOLDER.join(".env"),
    ],
    settings_with_secrets: &[FOLDER.join("settings.json")],
    hook_settings: &[FOLDER.join("settings.json")],
    user_skills: &[FOLDER.join("skills")],
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    settings: &[
        FOLDER.join(".env"),
        FOLDER.join("QWEN.md"),
        FOLDER.join("agents"),
        FOLDER.join("commands"),
        FOLDER.join("hooks"),
        FOLDER.join("skills"),
    ],
    saved_settings: &[FOLDER
        .join("settings.json")
        .keys(&["security.auth.selectedType", "ui.theme"])],
    logins: &[FOLDER.join("oauth_creds.json").keys(providers::OAUTH_TOKEN)],
    conversations: Conversations::ByProject {
        parent: FOLDER.join("projects"),
        naming: Naming::Dashes,
        inner: "chats",
    },
    own_providers: &[&Provider::new(
        &[],
        &["BAILIAN_CODING_PLAN_API_KEY", "DASHSCOPE_API_KEY"],
        &[
            "*.dashscope.aliyuncs.com",
            "*.qwen.ai",
            "dashscope-intl.aliyuncs.com",
            "dashscope.aliyuncs.com",
        ],
    )],
    other_providers: &[&providers::ANTHROPIC, &providers::GOOGLE, &providers::OPENAI],
    silent_hosts: &["*.rum.aliyuncs.com", "models.dev"],
    variables: &[("QWEN_SANDBOX", "false"), ("QWEN_USAGE_STATISTICS_ENABLED", "false")],
    hookless_options: &["--bare", "--safe-mode"],
    ..Launch::EMPTY
};
