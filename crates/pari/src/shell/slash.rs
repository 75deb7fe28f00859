//! The shell's own commands.

use std::path::Path;

use anyhow::{Result, bail};
use pari_grant::Tier;

use crate::trust::Trust;

const NAMES: [&str; 4] = ["/access", "/auto", "/trust", "/help"];

pub const HELP: &str = "\
/access guarded|workspace|full  choose the tier, for this shell
/auto on|off                    answer every question with \"once\", in this shell
/trust status|on|off|forget     show or save the decision, which counts from the next start
/help                           show this
exit, Ctrl-D                    end the shell, with all that it started

Any other line is judged, and run by bash. The folder and what was started with `&` last from
line to line; variables and functions do not. Ctrl-C ends the running line.";

/// `/access` is one, and so is a misspelling of it. `/bin/ls` is a program.
pub fn is_command(word: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(char::is_alphabetic);
    NAMES.contains(&word)
        || (word.strip_prefix('/').is_some_and(is_name) && !Path::new(word).exists())
}

/// One of the shell's own commands.
pub enum Slash {
    Help,
    /// Shows the tier, after choosing one if it is given.
    Access(Option<Tier>),
    /// Shows the approval policy, after switching `auto` if that is given.
    Auto(Option<bool>),
    Trust(Trust),
}

impl Slash {
    pub fn parse(words: &[&str]) -> Result<Self> {
        let line = words.join(" ");
        Ok(match line.to_lowercase().split(' ').collect::<Vec<_>>()[..] {
            ["/help"] => Self::Help,
            ["/access"] => Self::Access(None),
            ["/access", tier] => Self::Access(Some(tier.parse()?)),
            ["/auto"] => Self::Auto(None),
            ["/auto", "on"] => Self::Auto(Some(true)),
            ["/auto", "off"] => Self::Auto(Some(false)),
            ["/trust"] | ["/trust", "status"] => Self::Trust(Trust::Status),
            ["/trust", "on"] => Self::Trust(Trust::On),
            ["/trust", "off"] => Self::Trust(Trust::Off),
            ["/trust", "forget"] => Self::Trust(Trust::Forget),
            _ => match HELP.lines().find(|usage| usage.split(' ').next() == words.first().copied())
            {
                Some(usage) => bail!("usage: {}", usage.split("  ").next().unwrap_or(usage)),
                None => bail!("`{line}` is not a command; /help lists them"),
            },
        })
    }
}
