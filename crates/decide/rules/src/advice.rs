//! What people write in place of a rule, and what to tell them.

use std::ops::Range;

use pari_grant::{HostPattern, Misspelt};

use crate::error::LineError;
use crate::keyword::{KINDS, Kind, VERBS, Verb, example};
use crate::rule::Rule;
use crate::token::{Token, Tokens};

pub(crate) const A_RULE: &str = "a rule looks like `allow bash git push` or `deny read secrets/**`";

/// What other tools call pari's keywords.
const SYNONYMS: [(&str, &str); 12] = [
    ("permit", "allow"),
    ("prompt", "ask"),
    ("block", "deny"),
    ("forbid", "deny"),
    ("disallow", "deny"),
    ("shell", "bash"),
    ("command", "bash"),
    ("edit", "write"),
    ("host", "net"),
    ("domain", "net"),
    ("webfetch", "net"),
    ("port", "publish"),
];

/// The keyword that `word` is a typo or a synonym of.
pub(crate) fn nearest_keyword(
    word: &str,
    keywords: impl Iterator<Item = &'static str>,
) -> Option<&'static str> {
    let word = word.to_ascii_lowercase();
    let distance = |keyword: &str| {
        if SYNONYMS.contains(&(&word, keyword)) {
            0
        } else if word.len() > 2 * keyword.len() {
            usize::MAX
        } else {
            strsim::osa_distance(&word, keyword)
        }
    };
    let near = keywords.filter(|keyword| distance(keyword) <= keyword.len().div_ceil(5));
    near.min_by_key(|keyword| distance(keyword))
}

pub(crate) fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|(name, _)| *name)
}

pub(crate) fn no_verb(word: &Token<'_>, line: &str) -> LineError {
    let verbs = VERBS.iter().map(|(name, _)| *name).chain(["read-only"]);
    let advice = match nearest_keyword(word.source, verbs) {
        Some(verb) => format!("did you mean `{verb}`?"),
        None if kinds().any(|kind| word.is(kind)) => {
            format!("start with `allow`, `ask` or `deny`: `allow {}`", line.trim())
        }
        None => A_RULE.to_owned(),
    };
    LineError::new(word.span(), format!("`{}` does not start a rule", word.source), advice)
}

pub(crate) fn no_tool(verb: &Token<'_>, word: &Token<'_>, line: &str) -> LineError {
    let advice = match nearest_keyword(word.source, kinds()) {
        Some(kind) => format!("did you mean `{kind}`?"),
        None => {
            format!("the tool comes first: `{} bash {}`", verb.source, line[word.start..].trim())
        }
    };
    LineError::new(word.span(), format!("`{}` is not a tool", word.source), advice)
}

pub(crate) fn no_grant(word: &Token<'_>) -> LineError {
    let advice = match nearest_keyword(word.source, kinds().filter(|&kind| kind != "bash")) {
        _ if word.is("settings") => "a person is asked each time that settings change".to_owned(),
        Some(kind) => format!("did you mean `{kind}`?"),
        None => "use network, net HOST, git-write, github, read PATH, write PATH, env NAME, \
                 secret NAME HOST, login HOST, publish PORT or socket PATH"
            .to_owned(),
    };
    LineError::new(word.span(), format!("`{}` is not a grant", word.source), advice)
}

pub(crate) fn no_value(keyword: &Token<'_>, kind: Kind) -> LineError {
    let name = keyword.source;
    let example = example(kind).unwrap_or_default();
    let advice = format!("for example `{name} {example}`");
    LineError::new(keyword.span(), format!("`{name}` needs a value"), advice)
}

pub(crate) fn misspelt(word: &Token<'_>, misspelt: &Misspelt) -> LineError {
    let authority = misspelt.text.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    let advice = match authority.and_then(|host| host.parse::<HostPattern>().ok()) {
        Some(host) => format!("name the host alone: `{host}`"),
        None => format!("expected {}", misspelt.expected),
    };
    let what = misspelt.expected.split(',').next().unwrap_or_default();
    LineError::new(word.span(), format!("`{}` is not {what}", word.source), advice)
}

pub(crate) fn misplaced_arrow(arrow: Range<usize>) -> LineError {
    let advice = "remove `->` and what follows, or give those grants in an `allow bash` rule";
    LineError::new(arrow, "only `allow bash` gives grants", advice)
}

pub(crate) fn extra(rule: &Rule, word: &Token<'_>) -> LineError {
    let advice = match rule {
        _ if word.source == "->" => return misplaced_arrow(word.span()),
        Rule::ReadOnly => {
            "`read-only` covers the whole project; for one path use `deny write PATH`"
        }
        Rule::DenyPackageNetwork => "to refuse one host use `deny net HOST`",
        _ => "write one rule a line, and quote a path that holds a space",
    };
    LineError::new(word.span(), format!("`{}` follows a complete rule", word.source), advice)
}

pub(crate) fn unenforceable(
    verb: Verb,
    kind: Kind,
    span: Range<usize>,
    tokens: &Tokens<'_>,
) -> LineError {
    let rule = &tokens.line[span.clone()];
    let access = tokens.line[span.start..].split_once([' ', '\t']).map_or("", |(_, it)| it.trim());
    let advice = match (verb, kind) {
        (Verb::Ask, Kind::Read | Kind::Write | Kind::Env | Kind::Net) => {
            format!("only commands are asked about: write `deny {access}` or `ask bash COMMAND`")
        }
        (Verb::Allow, Kind::Network) => {
            "write `allow bash COMMAND -> network`, or choose the `workspace` tier".to_owned()
        }
        (Verb::Allow, _) => format!("give it to one command: `allow bash COMMAND -> {access}`"),
        (Verb::Deny, Kind::Network) => {
            "write `deny net HOST`, `deny package-network` or `deny bash COMMAND`".to_owned()
        }
        (Verb::Deny, Kind::Secret) => "write `deny env NAME` or `deny net HOST`".to_owned(),
        (Verb::Deny, _) => "name the command instead: `deny bash COMMAND`".to_owned(),
        (Verb::Ask, _) => "name the command instead: `ask bash COMMAND`".to_owned(),
    };
    LineError::new(span, format!("`{rule}` cannot be enforced"), advice)
}
