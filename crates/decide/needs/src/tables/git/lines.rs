//! The commands that git is told to run: by `rebase --exec`, `bisect run` and `submodule foreach`.

use std::ops::Range;

use pari_bash::Word;
use pari_options::Value;

use crate::builder::ProfileBuilder;
use crate::profile::{GitLine, LineOwner};

pub(super) fn of_rebase<'a>(builder: &mut ProfileBuilder<'a>, script: Value<'a>) {
    let at = builder.option_index;
    builder.git().lines.push(GitLine {
        owner: LineOwner::Rebase,
        words: at..at + 1,
        offset: script.offset(),
        text: script.literal().map(str::to_owned),
    });
}

/// Every word after `run` is the command's, even a `--`.
pub(super) fn of_bisect(builder: &mut ProfileBuilder<'_>) {
    let words = builder.profile.subcommand.end..builder.argv.len();
    let text = joined(&builder.argv[words.clone()]);
    add(builder, LineOwner::Bisect, words, text);
}

/// The first operand is shell text, and any others are its arguments.
pub(super) fn of_foreach(builder: &mut ProfileBuilder<'_>) {
    let end = builder.profile.subcommand.end;
    let Some(&start) = builder.profile.operands.iter().find(|&&at| at >= end) else { return };
    let text = match (builder.argv[start].literal(), joined(&builder.argv[start + 1..])) {
        (Some(script), Some(arguments)) if arguments.is_empty() => Some(script.to_owned()),
        (Some(script), Some(arguments)) => Some(format!("{script} {arguments}")),
        _ => None,
    };
    add(builder, LineOwner::Foreach, start..builder.argv.len(), text);
}

fn add(
    builder: &mut ProfileBuilder<'_>,
    owner: LineOwner,
    words: Range<usize>,
    text: Option<String>,
) {
    if !words.is_empty() {
        builder.git().lines.push(GitLine { owner, words, offset: 0, text });
    }
}

fn joined(words: &[Word]) -> Option<String> {
    let texts = words.iter().map(Word::literal).collect::<Option<Vec<_>>>()?;
    Some(pari_bash::join(&texts))
}
