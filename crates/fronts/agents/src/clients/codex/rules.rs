//! Codex's `.rules` files, as far as they are calls of `prefix_rule` with literal arguments.

use serde_json::{Map, Value};
use winnow::Result;
use winnow::ascii::{multispace1, till_line_ending};
use winnow::combinator::{
    alt, delimited, opt, preceded, repeat, separated, separated_pair, terminated,
};
use winnow::prelude::*;
use winnow::token::{any, none_of, take_while};

use crate::client_rule::{ClientRule, Effect, Subject};

/// Each place in a pattern can list choices, and every combination is a rule.
const MOST_COMBINATIONS: usize = 1000;

pub(super) fn read(text: &str) -> Vec<ClientRule> {
    let mut rules = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    while blank(&mut rest).is_ok() && !rest.is_empty() {
        let start = rest;
        let found = call(&mut rest).ok().and_then(|arguments| prefixes(&arguments));
        let Some((name, effect, prefixes)) = found else {
            // The next statement starts in the first column.
            let mut lines = start.split_inclusive('\n');
            let first = lines.next().unwrap_or(start);
            let inner = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
            rest = &start[first.len() + inner.map(str::len).sum::<usize>()..];
            rules.push(ClientRule::new(first.trim().into(), Effect::Deny, Subject::Unreadable));
            continue;
        };
        for words in prefixes {
            let source = format!("{name} {}", pari_bash::join(&words));
            rules.push(ClientRule::new(source, effect, Subject::Prefix(words)));
        }
    }
    rules
}

fn prefixes(arguments: &Map<String, Value>) -> Option<(&'static str, Effect, Vec<Vec<String>>)> {
    let (name, effect) = match arguments.get("decision").map_or(Some("allow"), Value::as_str)? {
        "allow" => ("allow", Effect::Allow),
        "prompt" => ("prompt", Effect::Ask),
        "forbidden" => ("forbidden", Effect::Deny),
        _ => return None,
    };
    let mut prefixes = vec![Vec::new()];
    for place in arguments.get("pattern")?.as_array().filter(|places| !places.is_empty())? {
        let choices = place.as_array().map_or(std::slice::from_ref(place), Vec::as_slice);
        if prefixes.len() * choices.len() > MOST_COMBINATIONS {
            return None;
        }
        let longer = |prefix: &Vec<String>| {
            let with = |word: &Value| Some([&prefix[..], &[word.as_str()?.to_owned()]].concat());
            choices.iter().map(with).collect::<Vec<_>>()
        };
        prefixes = prefixes.iter().flat_map(longer).collect::<Option<_>>()?;
    }
    Some((name, effect, prefixes))
}

fn call(input: &mut &str) -> Result<Map<String, Value>> {
    let name = take_while(1.., ('a'..='z', '_')).map(str::to_owned);
    let argument = separated_pair(name, sign('='), list_of(list_of(text)));
    let arguments: Vec<_> =
        preceded("prefix_rule", between('(', argument, ')')).parse_next(input)?;
    Ok(arguments.into_iter().collect())
}

/// A string, or a list of `member`.
fn list_of<'a>(
    member: impl Parser<&'a str, Value, winnow::error::ContextError>,
) -> impl Parser<&'a str, Value, winnow::error::ContextError> {
    alt((text, between('[', member, ']').map(Value::Array)))
}

fn between<'a, T>(
    open: char,
    member: impl Parser<&'a str, T, winnow::error::ContextError>,
    close: char,
) -> impl Parser<&'a str, Vec<T>, winnow::error::ContextError> {
    let members = terminated(separated(0.., member, sign(',')), opt(sign(',')));
    delimited(sign(open), members, (blank, close))
}

fn text(input: &mut &str) -> Result<Value> {
    let quote = alt(('"', '\'')).parse_next(input)?;
    let escaped = any.verify_map(|c| match c {
        'n' => Some('\n'),
        't' => Some('\t'),
        '"' | '\'' | '\\' => Some(c),
        _ => None,
    });
    let character = alt((preceded('\\', escaped), none_of([quote, '\\', '\n'])));
    terminated(repeat(0.., character), quote).map(Value::String).parse_next(input)
}

fn sign<'a>(sign: char) -> impl Parser<&'a str, (), winnow::error::ContextError> {
    (blank, sign, blank).void()
}

fn blank(input: &mut &str) -> Result<()> {
    repeat(0.., alt((multispace1, preceded('#', till_line_ending)))).parse_next(input)
}
