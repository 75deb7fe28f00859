//! Programs that run the command that their words name.

use super::common::{CODE, HANDS_ON};
use super::hooks::BEHIND_RUNNER;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::*;
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "direnv" => &[CODE, Then(|builder| after_word(builder, "exec", 1))],
        "hatch" | "devbox" => &[CODE, Then(|builder| after_word(builder, "run", 0))],
        "rbenv" | "pyenv" | "nodenv" => &[CODE, Then(|builder| after_word(builder, "exec", 0))],
        "dotenv" | "dotenvx" | "doppler" | "infisical" => &[CODE, AFTER_DASHES],
        _ => return None,
    })
}

/// The operand names a script or program, and every later word is that one's.
pub(super) const RUNS: Facts =
    &[BEHIND_RUNNER, Sub("*", &[StartsCommand, Like(HANDS_ON)]), Else(&[CODE])];

/// The command follows a `--`.
pub(super) const AFTER_DASHES: Fact = Then(|builder| after_word(builder, "--", 0));

/// The value is a line for a shell.
pub(super) const SHELL_LINE: Facts =
    &[Like(PROGRAM), Parse(|builder, line| builder.profile.shell_line = Some(line.to_word()))];

/// Notes that a command starts after the first `word`, and `skipped` more words.
pub(super) fn after_word(builder: &mut ProfileBuilder<'_>, word: &str, skipped: usize) {
    if let Some(at) = builder.argv.iter().position(|it| it.literal() == Some(word)) {
        builder.profile.command_starts.push(at + 1 + skipped);
    }
}
