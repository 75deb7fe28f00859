//! Where a project keeps what steers pari and the agents that use it.

/// The files and folders, relative to a project, that can switch pari off or make a client run a
/// program. A folder stands for everything in it.
pub const SETTINGS: &[&str] = &[
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".github/copilot",
    ".github/hooks",
    ".mcp.json",
    ".opencode",
    ".pari",
    "opencode.json",
    "opencode.jsonc",
];
