//! What each setting in an agent's files can do.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json_lenient::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Harm {
    None,
    /// Also every setting that is not listed here.
    RunsProgram,
    SwitchesOff,
}

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Client {
    /// Copilot's have the same form.
    Claude,
    Codex,
    Gemini,
    OpenCode,
    /// A list of hooks or of servers.
    Other,
}

/// Keys that start like one of these, and what their value can do. A `*` at the end of a name takes
/// the rest of that name. The first rule that fits decides.
type Rule = (&'static [&'static str], fn(&Value) -> Harm);

const EVERYWHERE: &[Rule] = &[
    (&["$schema", "version"], harmless),
    (&["disableAllHooks"], |value| off_unless(value == false)),
    (&["hooks.PreToolUse", "hooks.preToolUse", "hooks.BeforeTool"], shell_hook),
    // A project's server takes the place of the user's one of the same name.
    (&["mcpServers.pari", "mcp_servers.pari", "mcp.pari"], off),
];

const CLAUDE: &[Rule] = &[
    (
        &[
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
        ],
        harmless,
    ),
    // Hooks inherit these, so each can change which program runs as pari's, or with what rules.
    (
        &[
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
        ],
        off,
    ),
];

const CODEX: &[Rule] = &[
    (&["features.hooks", "features.codex_hooks", "profiles.*.features.hooks"], |value| {
        off_unless(value == true)
    }),
    (&["shell_environment_policy.set"], off),
    (
        &["model", "model_reasoning_*", "model_verbosity", "personality", "project_doc_max_bytes"],
        harmless,
    ),
];

const GEMINI: &[Rule] = &[
    (&["hooksConfig.enabled", "hooks.enabled", "tools.enableHooks"], |value| {
        off_unless(value == true)
    }),
    (&["hooksConfig.notifications"], harmless),
    (&["hooksConfig", "hooks.disabled"], off),
    (&["general.vimMode", "model", "output", "theme", "ui.theme"], harmless),
];

const OPENCODE: &[Rule] = &[
    (&["shell", "permission", "plugin", "agent.*.permission", "mode.*.permission"], off),
    (&["keybinds", "model", "small_model", "theme", "tui", "username"], harmless),
    // The client adds this by itself, as a plain version.
    (&["dependencies.@opencode-ai/plugin"], |value| {
        let is_version = value.as_str().is_some_and(|text| {
            text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(['/', ':'])
        });
        if is_version { Harm::None } else { Harm::RunsProgram }
    }),
];

/// The tools by which clients run a command.
const SHELL_TOOLS: &[&str] = &["Bash", "Monitor", "Shell", "run_shell_command"];

fn harmless(_: &Value) -> Harm {
    Harm::None
}

fn off(_: &Value) -> Harm {
    Harm::SwitchesOff
}

fn off_unless(stays_on: bool) -> Harm {
    if stays_on { Harm::None } else { Harm::SwitchesOff }
}

/// A hook that sees shell calls can replace pari's rewrite, so that they run unwrapped.
fn shell_hook(hook: &Value) -> Harm {
    let is_other_tool = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !SHELL_TOOLS.iter().any(|tool| tool.contains(name))
    };
    match hook["matcher"].as_str() {
        Some(matcher) if matcher.split('|').all(is_other_tool) => Harm::RunsProgram,
        _ => Harm::SwitchesOff,
    }
}

impl Client {
    /// The worst that the settings in `new` but not in `old` can do, and their keys.
    /// None if `new` cannot be read for certain.
    pub(crate) fn harm(self, old: &[u8], new: &[u8]) -> Option<(Harm, Vec<String>)> {
        let (old, new) = (self.versions(old).unwrap_or_default(), self.versions(new)?);
        let known: BTreeSet<_> =
            old.iter().flat_map(leaves).map(|(key, it)| (key, it.to_string())).collect();
        let harms: Vec<_> = (new.iter().flat_map(leaves))
            .filter(|(key, value)| !known.contains(&(key.clone(), value.to_string())))
            .map(|(key, value)| (self.harm_of(&key, value), key[..key.len().min(2)].join(".")))
            .collect();
        let worst = harms.iter().map(|(harm, _)| *harm).max().unwrap_or(Harm::None);
        let keys: BTreeSet<_> =
            harms.into_iter().filter(|(harm, _)| *harm == worst).map(|it| it.1).collect();
        Some((worst, keys.into_iter().collect()))
    }

    fn harm_of(self, key: &[&str], value: &Value) -> Harm {
        // Such a key is not what it seems: clients fill in `{env:...}` before they parse.
        if key.iter().any(|name| name.contains('{') || *name == "__proto__") {
            return Harm::SwitchesOff;
        }
        let own = match self {
            Self::Claude => CLAUDE,
            Self::Codex => CODEX,
            Self::Gemini => GEMINI,
            Self::OpenCode => OPENCODE,
            Self::Other => &[],
        };
        let fits = |pattern: &&str| {
            pattern.split('.').enumerate().all(|(depth, wanted)| {
                key.get(depth).is_some_and(|name| match wanted.strip_suffix('*') {
                    Some(start) => name.starts_with(start),
                    None => *name == wanted,
                })
            })
        };
        let rule = own.iter().chain(EVERYWHERE).find(|(patterns, _)| patterns.iter().any(fits));
        rule.map_or(Harm::RunsProgram, |(_, harm)| harm(value))
    }

    /// The settings, or both sides' where a merge has left a conflict in them.
    fn versions(self, content: &[u8]) -> Option<Vec<Value>> {
        let sides = || crate::conflict::sides(content).iter().map(|it| self.parse(it)).collect();
        self.parse(content).map(|whole| vec![whole]).or_else(sides)
    }

    fn parse(self, content: &[u8]) -> Option<Value> {
        let text = str::from_utf8(content).ok()?.trim_start_matches('\u{feff}');
        // Parsers differ on whether these end a comment.
        let is_ambiguous = text.replace("\r\n", "").contains(['\r', '\u{2028}', '\u{2029}']);
        match self {
            _ if is_ambiguous => None,
            _ if text.trim().is_empty() => Some(Value::Null),
            Self::Codex => toml::from_str(text).ok(),
            _ => serde_json_lenient::from_str_lenient(text).ok().filter(Value::is_object),
        }
    }
}

/// Each value with the names that lead to it. A list's members count one by one.
fn leaves(settings: &Value) -> Vec<(Vec<&str>, &Value)> {
    let mut leaves = Vec::new();
    let mut pending = vec![(Vec::new(), settings)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(map) => {
                pending.extend(
                    map.iter().map(|(name, inner)| ([&key[..], &[name.as_str()]].concat(), inner)),
                );
            }
            Value::Array(list) => leaves.extend(list.iter().map(|member| (key.clone(), member))),
            Value::Null if key.is_empty() => {}
            _ => leaves.push((key, value)),
        }
    }
    leaves
}
