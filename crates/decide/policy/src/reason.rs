//! Why a part has its outcome.

use camino::Utf8PathBuf;
use pari_rules::SourcedRule;

/// The rule or the default that decided, before the approval policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Allowed by default.
    BuiltIn,
    /// Allowed for now, and judged again when its words are known.
    Later,
    /// Allowed at its gate, as the answer to the line's question covers it.
    Approved,
    /// An `allow`, `ask` or `deny` rule matches.
    Rule(SourcedRule),
    /// Asks for the needs that nothing gives it.
    Needs,
    /// Asks, since it takes back changes to the project.
    Undo,
    /// Asks, since it changes this settings file.
    Settings(Utf8PathBuf),
    /// Refused, since a rule closes a path, host or variable that it names.
    Limit {
        /// What it would do: `reads secrets/key`.
        act: String,
        /// The rule.
        rule: SourcedRule,
    },
    /// Refused, since this path is in the deny set.
    Credential(Utf8PathBuf),
    /// Refused, since this path is pari's own state.
    State(Utf8PathBuf),
    /// Refused, since this file holds a secret.
    Hidden(Utf8PathBuf, Secret),
    /// Refused, since file tools keep to the project, and read in the read-only roots.
    Outside(Utf8PathBuf),
    /// Refused, since a `pari need` is misspelt.
    BadRequest(String),
}

/// Why a known program may not be what it seems.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UntrustedReason {
    /// A sandboxed command could have written the program.
    Program(String),
    /// The line sets this variable, which could steer it.
    Variable(String),
}

/// A secret outside the deny set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secret {
    /// An untracked file of the project that is hidden whole, such as a key.
    InProject,
    /// An untracked settings file, such as `.env`, which commands see with placeholders.
    Redacted,
    /// The same, for a tool that works on the copy with placeholders and so is not refused.
    Placeholders,
    /// A credential in a settings file, which commands see without it.
    InSettings,
}
