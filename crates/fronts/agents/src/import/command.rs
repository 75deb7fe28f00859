//! The rule for a command's words, and what an allow may grant.

use pari_bash::Word;
use pari_grant::{Grant, Grants};
use pari_needs::Profile;
use pari_rules::{Pattern, Rule};

use super::skipped::{Outcome, Skipped};
use crate::client_rule::Effect;

/// The rule for commands that fit `pattern`, whose words are `words` if it has no wildcard in them.
pub(super) fn command(effect: Effect, pattern: Pattern, words: Option<&[String]>) -> Outcome {
    match effect {
        Effect::Deny => Ok(Rule::DenyCommand(pattern)),
        Effect::Ask => Ok(Rule::AskCommand(pattern)),
        Effect::Allow => allow(pattern, words.ok_or(Skipped::Needless)?),
    }
}

/// In a client, an allow only spares a prompt. In pari it grants, so it carries over only for a
/// program whose whole purpose is that grant.
fn allow(pattern: Pattern, words: &[String]) -> Outcome {
    let is_open = pattern.takes_rest();
    // With an operand, `git branch` writes and `curl` has somewhere to go.
    let operand = if is_open { Some("example.com") } else { None };
    let profile = profile(words, operand);
    let is_git = words.first().is_some_and(|program| program == "git" || program == "gh");
    let is_whole_program = is_git && is_open && profile.subcommand.end > words.len();
    let has_needs = !profile.needs.is_empty()
        || profile.git.as_ref().is_some_and(|git| !git.remotes.is_empty());
    if !is_whole_program && (!profile.known || profile.install || !has_needs) {
        Err(Skipped::Needless)
    } else if !is_git && profile.needs.iter().any(is_private) {
        Err(Skipped::OpensCredentials)
    } else if !is_open && profile.subcommand.end == words.len() {
        // Such a rule covers the subcommand with any ordinary arguments.
        Err(Skipped::Wider)
    } else {
        // What git and gh need depends on their arguments, and pari knows it.
        let grants = if is_git { None } else { Some(to_named_hosts(profile.needs, words)?.into()) };
        Ok(Rule::AllowCommand { pattern, grants })
    }
}

/// Words that spell out a host were not meant to open the whole network.
fn to_named_hosts(mut needs: Grants, words: &[String]) -> Result<Grants, Skipped> {
    let Profile { hosts, uses_proxy, .. } = profile(words, None);
    let is_address = |word: &String| word.contains("://") || word.contains("localhost");
    if (hosts.is_some() || words.iter().any(is_address)) && needs.remove(&Grant::Network) {
        for host in hosts.ok_or(Skipped::Wider)? {
            let serves = if host.is_localhost() { host.port().is_some() } else { uses_proxy };
            if !serves {
                return Err(Skipped::Wider);
            }
            needs.insert(Grant::Net(host));
        }
    }
    Ok(needs)
}

fn profile(words: &[String], operand: Option<&str>) -> Profile {
    let argv: Vec<_> = words.iter().map(String::as_str).chain(operand).map(Word::from).collect();
    pari_needs::profile(&argv)
}

fn is_private(grant: &Grant) -> bool {
    matches!(grant, Grant::Read(_) | Grant::Write(_) | Grant::Socket(_) | Grant::Env(_))
}
