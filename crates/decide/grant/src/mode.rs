//! How much is sandboxed, what is decided, and how questions are answered.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::invalid::Misspelt;

/// How much a command has with no rule. A later tier is wider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Sandboxed, without network.
    #[default]
    Guarded,
    /// Sandboxed, with network.
    Workspace,
    /// No sandbox.
    Full,
}

/// What becomes of a question. A later policy lets more run unasked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Approval {
    /// Every question becomes a refusal.
    Never,
    /// Every call that no rule denies is asked.
    Always,
    /// Asked when a rule or a default says so.
    #[default]
    OnAsk,
    /// Every question is answered "once".
    Auto,
}

/// What happens to a command. A later verdict is stricter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It runs.
    Allow,
    /// It runs if a person agrees.
    Ask,
    /// It does not run.
    #[default]
    Deny,
}

macro_rules! named_values {
    ($type:ident, $expected:literal, $($variant:ident = $name:literal),+) => {
        impl $type {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $name),+ })
            }
        }

        impl FromStr for $type {
            type Err = Misspelt;

            fn from_str(text: &str) -> Result<Self, Misspelt> {
                match text.to_ascii_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(Misspelt::new(text, $expected)),
                }
            }
        }
    };
}

named_values! {
    Tier, "a tier: `guarded`, `workspace` or `full`",
    Guarded = "guarded", Workspace = "workspace", Full = "full"
}
named_values! {
    Approval, "an approval policy: `on-ask`, `always`, `never` or `auto`",
    OnAsk = "on-ask", Always = "always", Never = "never", Auto = "auto"
}
named_values! {
    Verdict, "a verdict: `allow`, `ask` or `deny`",
    Allow = "allow", Ask = "ask", Deny = "deny"
}
