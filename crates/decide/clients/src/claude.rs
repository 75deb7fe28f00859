//! Claude Code.

use crate::home_path::Base;
use crate::keys::{KeyRule, Schema};
use crate::launch::{Conversations, Launch, Naming};
use crate::providers::{self, Provider};
use crate::record::{ProjectPath, Record};

const FOLDER: Base = Base::movable(".claude", "CLAUDE_CONFIG_DIR");
pub(crate) const SKILLS: &str = ".claude/skills";
pub(crate) const CONTEXT: &str = "CLAUDE.md";

/// Claude Code.
pub const CLAUDE: Record = Record {
    name: "claude",
    title: "Claude Code",
    user_folder: FOLDER.join(""),
    protected: &[".claude", ".mcp.json"],
    project_paths: &[
        ProjectPath::settings(".claude/settings.json", &SETTINGS),
        ProjectPath::settings(".claude/settings.local.json", &SETTINGS),
        ProjectPath::code(".claude/hooks"),
        ProjectPath::library(".claude/agents"),
        ProjectPath::library(".claude/commands"),
        ProjectPath::library(SKILLS),
        ProjectPath::settings(".mcp.json", &Schema::PLAIN),
    ],
    context_files: &[".claude/CLAUDE.md", "CLAUDE.local.md", CONTEXT],
    shell_tools: &["Bash", "Monitor"],
    logins: &[
        Base::HOME.join(".claude.json"),
        Base::HOME.join(".claude.json.backup"),
        FOLDER.join(".credentials.json"),
        FOLDER.join(".claude.json"),
        FOLDER.join("backups"),
    ],
    settings_with_secrets: &[FOLDER.join("settings.json")],
    hook_settings: &[FOLDER.join("settings.json")],
    user_skills: &[FOLDER.join("skills"), FOLDER.join("plugins/cache")],
    launch: &LAUNCH,
};

const LAUNCH: Launch = Launch {
    settings: &[
        FOLDER.join("CLAUDE.md"),
        FOLDER.join("agents"),
        FOLDER.join("commands"),
        FOLDER.join("hooks"),
        FOLDER.join("keybindings.json"),
        FOLDER.join("output-styles"),
        FOLDER.join("plugins/cache"),
        FOLDER.join("plugins/installed_plugins.json"),
        FOLDER.join("plugins/known_marketplaces.json"),
        FOLDER.join("plugins/marketplaces"),
        FOLDER.join("rules"),
        FOLDER.join("settings.json"),
        FOLDER.join("skills"),
        FOLDER.join("statusline.sh"),
    ],
    logins: &[
        FOLDER.join(".credentials.json").keys(&["claudeAiOauth", "mcpOAuth"]),
        // This file also lists MCP servers and trusted folders, which never leave the sandbox.
        Base::movable("", "CLAUDE_CONFIG_DIR")
            .join(".claude.json")
            .keys(&["oauthAccount", "primaryApiKey"]),
    ],
    conversations: Conversations::ByProject {
        parent: FOLDER.join("projects"),
        naming: Naming::Dashes,
        inner: "",
    },
    own_providers: &[
        &providers::ANTHROPIC,
        &Provider::new(&[], &["CLAUDE_CODE_OAUTH_TOKEN"], &["mcp-proxy.anthropic.com"]),
    ],
    silent_hosts: &[
        "*.datadoghq.com",
        "*.sentry.io",
        "downloads.claude.ai",
        "raw.githubusercontent.com",
        "statsig.anthropic.com",
        "storage.googleapis.com",
    ],
    variables: &[
        ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("DISABLE_ERROR_REPORTING", "1"),
        ("DISABLE_INSTALLATION_CHECKS", "1"),
        ("DISABLE_TELEMETRY", "1"),
        // Without this it refuses to skip its prompts for root.
        ("IS_SANDBOX", "1"),
    ],
    hookless_options: &["--bare", "--safe-mode", "--setting-sources", "--strict-mcp-config"],
    ..Launch::EMPTY
};

pub(crate) const SETTINGS: Schema = Schema::json(&[
    KeyRule::harmless(&[
        "alwaysThinkingEnabled",
        "attribution",
        "autoMemoryEnabled",
        "cleanupPeriodDays",
        "companyAnnouncements",
        "disabledMcpjsonServers",
        "effortLevel",
        "fastMode",
        "includeCoAuthoredBy",
        "language",
        "model",
        "outputStyle",
        "permissions",
        "prefersReducedMotion",
        "respectGitignore",
        "show*",
        "spinner*",
        "theme",
        "verbose",
    ]),
    // Hooks inherit these, so each can change which program runs as pari's, or with what rules.
    KeyRule::off(&[
        "env.BASH_*",
        "env.CLAUDE_CODE_SHELL*",
        "env.CLAUDE_CODE_SIMPLE",
        "env.CLAUDE_CONFIG_DIR",
        "env.CLAUDE_ENV_FILE",
        "env.CLAUDE_PROJECT_DIR",
        "env.ENV",
        "env.HOME",
        "env.LD_*",
        "env.PARI_*",
        "env.PATH",
        "env.SHELL*",
        "env.ZDOTDIR",
        "allowManagedHooksOnly",
    ]),
]);
