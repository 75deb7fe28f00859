//! From one of a client's rules to pari's.

use camino::Utf8PathBuf;
use pari_rules::{Pattern, Rule};

use super::command::command;
use super::skipped::{Outcome, Skipped};
use super::{paths, wildcards};
use crate::client_rule::{ClientRule, Effect, Limits, Subject};

/// What becomes of `rule`, which is one of `all`. `sources` are the project's source files.
pub(super) fn translate(
    rule: &ClientRule,
    all: &[ClientRule],
    sources: &[Utf8PathBuf],
) -> Vec<Outcome> {
    let skip = |why| vec![Err(why)];
    match &rule.subject {
        // Where a looser rule can win, an allow is mostly an exception to a deny.
        _ if rule.rank.is_some() && rule.effect == Effect::Allow => skip(Skipped::Needless),
        _ if rule.is_for_one_agent => skip(Skipped::HookOnly),
        Subject::Command(text) => command_text(rule, text, all),
        Subject::Prefix(words) => {
            let pattern = Pattern::literal(words.iter().map(String::as_str)).with_rest();
            vec![command(rule.effect, pattern, Some(words))]
        }
        Subject::Regex(pattern) if regex_automata::meta::Regex::new(pattern).is_ok() => {
            skip(Skipped::HookOnly)
        }
        Subject::Path(access, pattern) => paths::translate(*access, pattern, sources),
        Subject::Sandbox(rule) | Subject::Exact(rule) => vec![Ok(rule.clone())],
        Subject::OtherTool => skip(Skipped::Elsewhere),
        Subject::WholeHome | Subject::Unreadable if rule.effect == Effect::Allow => {
            skip(Skipped::Wider)
        }
        Subject::WholeHome => skip(Skipped::WholeHome),
        Subject::Regex(_) | Subject::Unreadable => skip(Skipped::Unenforced),
    }
}

fn command_text(rule: &ClientRule, text: &str, all: &[ClientRule]) -> Vec<Outcome> {
    let start = text.split('*').next().unwrap_or(text);
    let is_exception = |other: &ClientRule| {
        other.rank.is_some()
            && other.effect < rule.effect
            && matches!(&other.subject, Subject::Command(other) if other.starts_with(start))
    };
    let is_partial = rule.has_condition || all.iter().any(is_exception);
    if rule.is_catch_all() {
        // In pari these would outrank every allow, and the sandbox is there to spare the asking.
        if rule.effect == Effect::Ask || rule.has_condition {
            return vec![Err(Skipped::Fallback)];
        }
        if is_partial {
            return vec![Err(Skipped::HookOnly)];
        }
    }
    let mut outcomes = wildcards::translate(rule.effect, text);
    if is_partial && outcomes.iter().any(Result::is_ok) {
        outcomes.push(Err(Skipped::Stricter));
    }
    outcomes
}

/// The rules by which pari's sandbox holds a command to the client's denied hosts, and to all that
/// the client's own sandbox would have denied it.
pub(crate) fn sandbox_rules(limits: &Limits) -> Vec<Rule> {
    let mut rules = Vec::new();
    for rule in limits.rules.iter().filter(|rule| rule.effect == Effect::Deny) {
        match &rule.subject {
            Subject::Exact(rule) => rules.push(rule.clone()),
            Subject::Sandbox(rule) if limits.is_sandboxed => rules.push(rule.clone()),
            Subject::Path(access, pattern) if limits.is_sandboxed => {
                rules.extend(paths::translate(*access, pattern, &[]).into_iter().flatten());
            }
            _ => {}
        }
    }
    rules
}
