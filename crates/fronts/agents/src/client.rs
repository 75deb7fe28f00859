//! The list of the agents that pari can be set up for.

use std::fmt;
use std::str::FromStr;

use pari_engine::Surroundings;

use crate::adapter::Adapter;
use crate::clients::{claude, codex, copilot, gemini, kilo, opencode, pi, qwen};
use crate::error::Error;
use crate::host::Host;

/// Declares the enum, the list of its values and the way to each one's adapter from one table.
macro_rules! clients {
    ($($(#[$doc:meta])* $variant:ident => $adapter:expr,)*) => {
        /// A coding agent.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Client {
            $($(#[$doc])* $variant,)*
        }

        impl Client {
            /// Every one.
            pub const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant),*];

            pub(crate) fn adapter(self) -> &'static dyn Adapter {
                match self {
                    $(Self::$variant => &$adapter,)*
                }
            }
        }
    };
}

clients! {
    /// Claude Code.
    Claude => claude::Claude,
    /// Codex.
    Codex => codex::Codex,
    /// Gemini CLI.
    Gemini => gemini::Gemini,
    /// OpenCode.
    OpenCode => opencode::OPENCODE,
    /// GitHub Copilot CLI.
    Copilot => copilot::Copilot,
    /// pi.
    Pi => pi::Pi,
    /// Qwen Code.
    Qwen => qwen::Qwen,
    /// Kilo.
    Kilo => kilo::KILO,
}

impl Client {
    /// The name of its command.
    pub fn name(self) -> &'static str {
        self.adapter().record().name
    }

    /// Its paths, keys and hosts.
    pub fn record(self) -> &'static pari_clients::Record {
        self.adapter().record()
    }

    /// The release that `cargo xtask clients` runs.
    pub fn tested_version(self) -> &'static str {
        self.adapter().tested_version()
    }

    pub(crate) fn host(self, surroundings: &Surroundings) -> Result<Host<'_>, Error> {
        Host::new(self.adapter().record(), surroundings)
    }
}

/// Mends the environment of a hook or a wrapped command, for whichever client started it: a client
/// may have loaded variables from the project, or may supply a program that its commands count on.
pub fn restore_environment(surroundings: &mut Surroundings) {
    for client in Client::ALL {
        client.adapter().restore_environment(surroundings);
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Client {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|client| name.eq_ignore_ascii_case(client.name()));
        found.ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("the clients are {names}; others can use `pari mcp`")
        })
    }
}
