//! Holding a line to the client's own rules and mode, which see only the wrapper.
//!
//! They are read anew for each call, so they hold in every project and need no import.

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_engine::Access;
use pari_grant::{normalize, wildcard};
use pari_parts::{Kind, Line, Part};
use pari_rules::{Pattern, Rule};
use serde_json::json;

use super::request::Request;
use crate::client_rule::{ClientRule, Effect, Limits, Mode, Subject};
use crate::document::read_text;
use crate::error::Error;
use crate::import::sandbox_rules;

/// Clients apply their path rules to the arguments of such commands, and not to other programs.
const READ_THEIR_ARGUMENTS: &[&str] = &[
    "awk", "base64", "cat", "cp", "cut", "diff", "grep", "head", "hexdump", "jq", "less", "more",
    "nl", "od", "rg", "sed", "sort", "strings", "tac", "tail", "uniq", "wc", "xxd",
];
const WRITE_THEIR_ARGUMENTS: &[&str] = &["mv", "rm", "rmdir", "tee", "touch", "truncate"];

/// Commands that clients run without any allow rule, as in `cd web && npm test | tail`.
const ALWAYS_ALLOWED: &[&str] =
    &["cat", "cd", "echo", "grep", "head", "ls", "pwd", "tail", "true", "wc"];

/// What the client's limits make of a line.
#[derive(Default)]
pub(super) struct Narrowing {
    /// The rules to run it under. None of them widens.
    pub(super) rules: Vec<Rule>,
    /// Why the client would have refused it. `rules` then deny it too.
    pub(super) refusal: Option<String>,
}

/// The limits in force for this call, in the project at `root`.
pub(super) fn gather(request: &Request<'_>, root: &Utf8Path) -> Result<Limits, Error> {
    let Request { adapter, host, call, .. } = request;
    let mut limits = Limits::default();
    for file in [adapter.rule_files(host, None), adapter.rule_files(host, Some(root))].concat() {
        let Some(text) = read_text(&file)? else { continue };
        match adapter.read_rules(&file, &text) {
            // The client cannot apply such a file either, and a merge conflict in it must not stop
            // the commands that would mend it.
            Err(Error::Syntax(..)) => log::debug!("{file} does not parse, and gives no rules"),
            rules => limits.rules.extend(rules?),
        }
    }
    adapter.add_limits(host, call, &mut limits)?;
    Ok(limits)
}

/// Judges the line `text`, which has been parsed as `line`.
pub(super) fn apply(limits: &Limits, text: &str, line: &Line, roots: Roots<'_>) -> Narrowing {
    let mut narrowing = Narrowing { rules: sandbox_rules(limits), refusal: None };
    let mut is_all_allowed = !writes_a_file(line);
    for part in &line.parts {
        let deciding = deciding_rule(&limits.rules, text, part);
        let refusing = deciding.filter(|rule| rule.effect == Effect::Deny);
        if let Some(rule) = refusing.or_else(|| rule_on_arguments(limits, part, roots)) {
            return refused(rule, Rule::DenyCommand(pattern_of(part)));
        }
        // A question about every command is the one that the sandbox makes needless.
        if deciding.is_some_and(|rule| rule.effect == Effect::Ask && !rule.is_catch_all()) {
            narrowing.rules.push(Rule::AskCommand(pattern_of(part)));
        }
        is_all_allowed &= deciding.is_some_and(|rule| rule.effect == Effect::Allow)
            || part.kind == Kind::Wrapper
            || ALWAYS_ALLOWED.contains(&program(part));
    }
    for redirect in &line.redirects {
        let access = if redirect.writes { Access::Write } else { Access::Read };
        if let Some(path) = resolve(&redirect.target, redirect.folder.as_deref())
            && let Some(rule) = rule_on_path(limits, access, &path, roots)
        {
            let deny = if redirect.writes { Rule::DenyWrite } else { Rule::DenyRead };
            return refused(rule, deny(path.into()));
        }
    }
    match limits.mode {
        Mode::Ordinary => {}
        Mode::AllowedOnly if is_all_allowed => {}
        Mode::AllowedOnly | Mode::ReadOnly => narrowing.rules.push(Rule::ReadOnly),
    }
    narrowing
}

fn refused(rule: &ClientRule, deny: Rule) -> Narrowing {
    Narrowing { rules: vec![deny], refusal: Some(rule.source.clone()) }
}

fn writes_a_file(line: &Line) -> bool {
    let mut written = line.redirects.iter().filter(|redirect| redirect.writes);
    written.any(|redirect| redirect.target.literal() != Some("/dev/null"))
}

/// The client's rule that decides about one part of the line `text`.
fn deciding_rule<'a>(rules: &'a [ClientRule], text: &str, part: &Part) -> Option<&'a ClientRule> {
    let words: Vec<_> = part
        .argv
        .iter()
        .map(|it| it.literal().map_or_else(|| it.to_string(), Into::into))
        .collect();
    let command = words.join(" ");
    let matches = |rule: &&ClientRule| {
        // An allow must not reach further than it does in the client. A limit may.
        if rule.effect == Effect::Allow {
            return !rule.has_condition && matches_command(&rule.subject, &words, &command);
        }
        // No client counts `cd` as a command that a list of allowed ones has to name.
        if rule.is_catch_all() {
            return !rule.has_condition && program(part) != "cd";
        }
        let is_one_command = !text.contains(['|', '&', ';', '\n']);
        let is_about_lines = rule.rank.is_none() || is_one_command || spans_commands(&rule.subject);
        matches_command(&rule.subject, &words, &command)
            || (is_about_lines && matches_command(&rule.subject, &[], text.trim()))
    };
    rules.iter().filter(matches).max_by_key(|rule| (rule.rank, rule.effect))
}

/// Whether a rule may be meant for a whole line, as `curl * | sh` is.
fn spans_commands(subject: &Subject) -> bool {
    match subject {
        Subject::Command(pattern) => pattern.contains(['|', '&', ';', '>']),
        other => matches!(other, Subject::Regex(_)),
    }
}

fn matches_command(subject: &Subject, words: &[String], command: &str) -> bool {
    match subject {
        // `git *` also covers a bare `git`.
        Subject::Command(pattern) => {
            wildcard::matches(pattern, command)
                || pattern.strip_suffix(" *").is_some_and(|start| wildcard::matches(start, command))
        }
        Subject::Prefix(prefix) => words.starts_with(prefix),
        Subject::Regex(pattern) => regex_automata::meta::Regex::new(pattern)
            .is_ok_and(|regex| regex.is_match(&json!({"command": command}).to_string())),
        _ => false,
    }
}

/// The pattern of pari's that covers this part: its words, as far as they are known.
pub(super) fn pattern_of(part: &Part) -> Pattern {
    Pattern::literal(part.argv.iter().map_while(Word::literal)).with_rest()
}

fn program(part: &Part) -> &str {
    part.argv[0].literal().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
}

/// What the `~` and the relative paths of a client's rules start from.
#[derive(Clone, Copy)]
pub(super) struct Roots<'a> {
    pub(super) home: &'a Utf8Path,
    pub(super) project: &'a Utf8Path,
}

fn rule_on_arguments<'a>(limits: &'a Limits, part: &Part, at: Roots<'_>) -> Option<&'a ClientRule> {
    let access = match program(part) {
        name if READ_THEIR_ARGUMENTS.contains(&name) => Access::Read,
        name if WRITE_THEIR_ARGUMENTS.contains(&name) => Access::Write,
        _ => return None,
    };
    let paths = part.argv[1..].iter().filter_map(|word| resolve(word, part.folder.as_deref()));
    // A word that names no file, such as the pattern in `grep token`, is no path to be read.
    let mut paths = paths.filter(|path| access == Access::Write || path.exists());
    paths.find_map(|path| rule_on_path(limits, access, &path, at))
}

fn resolve(word: &Word, folder: Option<&Utf8Path>) -> Option<Utf8PathBuf> {
    let path = word.literal().filter(|text| !text.starts_with('-'))?;
    let path = normalize(&folder.map_or(path.into(), |folder| folder.join(path)));
    Some(path).filter(|path| path.is_absolute())
}

fn rule_on_path<'a>(
    limits: &'a Limits,
    access: Access,
    path: &Utf8Path,
    roots: Roots<'_>,
) -> Option<&'a ClientRule> {
    limits.rules.iter().find(|rule| match &rule.subject {
        Subject::Path(denied, pattern) => *denied == access && covers(pattern, path, roots),
        _ => false,
    })
}

/// Whether a pattern in the style of `.gitignore` covers `path` or a folder above it.
fn covers(pattern: &str, path: &Utf8Path, roots: Roots<'_>) -> bool {
    let pattern = pattern.trim_end_matches('/');
    let (base, pattern) = if let Some(rest) = pattern.strip_prefix("//") {
        (Utf8Path::new("/"), rest.to_owned())
    } else if let Some(rest) = pattern.strip_prefix("~/") {
        (roots.home, rest.to_owned())
    } else if pattern.contains('/') {
        (roots.project, pattern.trim_start_matches("./").trim_start_matches('/').to_owned())
    } else {
        (roots.project, format!("**/{pattern}"))
    };
    let Ok(inside) = path.strip_prefix(base) else { return false };
    let mut above = inside.ancestors().filter(|it| *it != "");
    above.any(|candidate| wildcard::matches_shell_path(&pattern, candidate.as_str()))
}
