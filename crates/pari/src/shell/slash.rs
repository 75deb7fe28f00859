//! The shell's own commands.

use std::path::Path;

use anyhow::{Result, bail};
use pari_grant::{Approval, Tier};

use super::{Shell, mode};
use crate::print::{self, say};
use crate::trust::{Trust, trust};

const NAMES: [&str; 4] = ["/access", "/auto", "/trust", "/help"];

const HELP: &str = "\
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

impl Shell<'_> {
    pub(super) fn slash(&mut self, words: &[&str]) -> Result<()> {
        match words.join(" ").to_lowercase().split(' ').collect::<Vec<_>>()[..] {
            ["/help"] => return Ok(say!("{HELP}")?),
            ["/access" | "/auto"] => {}
            ["/access", tier] => self.choose(tier.parse()?)?,
            ["/auto", "on"] => self.options.approval = Some(Approval::Auto),
            ["/auto", "off"] => {
                self.options.approval = self.shared.options()?.approval;
                if self.engine()?.approval() == Approval::Auto {
                    self.options.approval = Some(Approval::OnAsk);
                }
            }
            ["/trust"] | ["/trust", "status"] => return self.trust(Trust::Status),
            ["/trust", "on"] => return self.trust(Trust::On),
            ["/trust", "off"] => return self.trust(Trust::Off),
            ["/trust", "forget"] => return self.trust(Trust::Forget),
            _ => match HELP.lines().find(|usage| usage.split(' ').next() == words.first().copied())
            {
                Some(usage) => bail!("usage: {}", usage.split("  ").next().unwrap_or(usage)),
                None => bail!("`{}` is not a command; /help lists them", words.join(" ")),
            },
        }
        let engine = self.engine()?;
        match words[0].eq_ignore_ascii_case("/auto") {
            true => Ok(say!("approval is `{}`", engine.approval())?),
            false => Ok(say!("{}", mode(&engine))?),
        }
    }

    /// What was started under one tier must not go on under another.
    fn choose(&mut self, tier: Tier) -> Result<()> {
        let before = self.engine()?.tier();
        self.options.tier = Some(tier);
        if self.engine()?.tier() != before
            && let Some(own) = &self.own_session
        {
            let was_busy = self.project.sessions().contains(&(own.name.clone(), true));
            if self.project.stop_session(&own.name)? && was_busy {
                print::note(
                    "the tier has changed, so this shell's background processes were ended",
                );
            }
        }
        Ok(())
    }

    fn trust(&mut self, action: Trust) -> Result<()> {
        let is_change = !matches!(action, Trust::Status);
        trust(self.shared, action)?;
        let (now, next) = (self.engine()?.trust(), self.project.store().status(None)?.trust);
        if is_change || (now != next && self.options.trust.is_none()) {
            say!("that counts from the next start; in this shell the project is still {now}")?;
        }
        Ok(())
    }
}
