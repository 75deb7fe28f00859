//! What the keys of an agent's settings file can do.

use pari_grant::wildcard;

/// The worst that a setting or a script can do, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// Nothing that concerns pari.
    None,
    /// It may make the agent run a program outside the sandbox.
    RunsProgram,
    /// It may keep the agent's commands from reaching pari.
    SwitchesOff,
}

/// The format of a settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// JSON, perhaps with comments and trailing commas.
    Json,
    /// TOML.
    Toml,
}

/// How to judge the value of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Every value does this.
    Always(Harm),
    /// Every value but this one switches pari off.
    OffUnless(bool),
    /// A hook before tool calls. If its `matcher` covers a shell tool it can replace pari's
    /// rewrite, and otherwise it only runs a program.
    ToolHook,
    /// A package that the agent installs. A plain version is harmless, and a path or URL is not.
    PackageVersion,
}

/// Some keys, and what their values can do.
#[derive(Clone, Copy, Debug)]
pub struct KeyRule {
    /// Dotted names, each of which also covers the keys below it. A `*` stands for any text
    /// within one name.
    pub keys: &'static [&'static str],
    /// How to judge their values.
    pub effect: Effect,
}

impl KeyRule {
    pub(crate) const fn harmless(keys: &'static [&'static str]) -> Self {
        Self { keys, effect: Effect::Always(Harm::None) }
    }

    pub(crate) const fn off(keys: &'static [&'static str]) -> Self {
        Self { keys, effect: Effect::Always(Harm::SwitchesOff) }
    }

    pub(crate) const fn off_unless(value: bool, keys: &'static [&'static str]) -> Self {
        Self { keys, effect: Effect::OffUnless(value) }
    }
}

/// Whether one of the dotted `patterns` names `key`, or a key above it. A `*` stands for any text
/// within one name.
pub fn covers_key(patterns: &[&str], key: &[impl AsRef<str>]) -> bool {
    patterns.iter().any(|pattern| {
        pattern.split('.').enumerate().all(|(depth, wanted)| {
            key.get(depth).is_some_and(|name| wildcard::matches(wanted, name.as_ref()))
        })
    })
}

/// The keys of one kind of settings file.
#[derive(Debug)]
pub struct Schema {
    /// The file's format.
    pub syntax: Syntax,
    /// The first rule that covers a key decides.
    pub(crate) rules: &'static [KeyRule],
}

/// Agents copy these keys from each other, and read each other's files.
const IN_EVERY_FILE: &[KeyRule] = &[
    KeyRule::harmless(&["$schema", "version"]),
    KeyRule::off_unless(false, &["disableAllHooks"]),
    KeyRule {
        keys: &["hooks.PreToolUse", "hooks.preToolUse", "hooks.BeforeTool"],
        effect: Effect::ToolHook,
    },
    // A project's server takes the place of the user's one of the same name.
    KeyRule::off(&["mcpServers.pari", "mcp_servers.pari", "mcp.pari"]),
];

impl Schema {
    /// A JSON file with no harmless keys of its own, such as a list of hooks or of servers.
    pub(crate) const PLAIN: Self = Self::json(&[]);

    pub(crate) const fn json(rules: &'static [KeyRule]) -> Self {
        Self { syntax: Syntax::Json, rules }
    }

    /// How to judge the value that these names lead to. A key that is not listed may run a program.
    pub fn effect(&self, key: &[&str]) -> Effect {
        // Such a key is not what it seems: agents fill in `{env:...}` before they parse.
        if key.iter().any(|name| name.contains('{') || *name == "__proto__") {
            return Effect::Always(Harm::SwitchesOff);
        }
        let rule = self.rules.iter().chain(IN_EVERY_FILE).find(|rule| covers_key(rule.keys, key));
        rule.map_or(Effect::Always(Harm::RunsProgram), |rule| rule.effect)
    }
}
