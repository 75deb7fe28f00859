//! Claude Code.

use crate::keys::{KeyRule, Schema};
use crate::record::{Base, ProjectPath, Record};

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
