//! Writing each decision to the log.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use pari_history::{Checkpoint, LineId};
use pari_policy::Decision;
use pari_project::{Answer, Context, Error, suggested_rules};
use pari_store::{Changed, Entry};
use pari_supervisor::Summary;

/// Acts on a verdict and its answer, and logs the call if it is refused.
pub(crate) fn settle(
    context: &Context,
    text: &str,
    decision: &Decision,
    answer: Option<Answer>,
) -> Result<(), Error> {
    let settled = context.settle(decision, answer);
    if settled.is_err() {
        // The refusal matters more than a log that cannot be written.
        let _ = context.project.store().log().append(entry(context, text, decision, answer));
    }
    settled
}

/// The log's entry for a decision, before anything has run.
pub(crate) fn entry(
    context: &Context,
    text: &str,
    decision: &Decision,
    answer: Option<Answer>,
) -> Entry {
    let mut deciding = decision.parts.iter().filter(|part| part.verdict() == decision.verdict);
    let rule = deciding.find_map(|part| part.rule());
    let command = pari_secrets::mask(text).into_owned();
    Entry {
        id: LineId::random().to_string(),
        session: context.options.session.as_ref().map(ToString::to_string),
        answer: match answer {
            Some(Answer::Once) => Some(pari_store::Answer::Once),
            Some(Answer::ThisRepo | Answer::Trust) => Some(pari_store::Answer::ThisRepo),
            Some(Answer::No) => Some(pari_store::Answer::No),
            Some(Answer::Nobody) => Some(pari_store::Answer::Nobody),
            None if decision.was_answered_by_auto() => Some(pari_store::Answer::Auto),
            None => None,
        },
        rule: rule.map_or_else(|| "built-in".to_owned(), |sourced| sourced.rule.to_string()),
        suggested: suggested_rules(decision),
        ..Entry::new(SystemTime::now(), context.project.root().into(), command, decision.verdict)
    }
}

/// Makes a checkpoint, whose changes `pari undo` will know by the entry's id.
pub(crate) fn checkpoint(
    context: &Arc<Context>,
    entry: &mut Entry,
    file: Option<&Path>,
) -> Result<Checkpoint, Error> {
    let id = LineId::random();
    entry.id = id.to_string();
    Checkpoint::begin(context.clone(), id, &entry.command, file)
}

/// Logs a line that has run, with what it used.
pub(crate) fn finished(
    context: &Context,
    mut entry: Entry,
    summary: Summary,
    changed: Option<Changed>,
) -> Result<(), Error> {
    entry.changed = changed;
    entry.grants = summary.grants.iter().map(ToString::to_string).collect();
    entry.hosts = summary.hosts.iter().map(ToString::to_string).collect();
    entry.suggested.extend(summary.suggested);
    entry.exit = Some(summary.exit.code());
    Ok(context.project.store().log().append(entry)?)
}
