//! The `permissions` and `sandbox` of Claude Code's settings. Other clients copy the first.

use camino::Utf8Path;
use pari_engine::Access;
use pari_grant::PathPattern;
use pari_rules::Rule;
use serde_json::Value;

use crate::client_rule::{ClientRule, Effect, Subject};
use crate::document::strings;
use crate::error::Error;

/// The places that pari's private home hides anyway, less the project and the toolchains.
const AROUND_HOME: [&str; 5] = ["", "~", "/home", "/root", "/Users"];

/// How the rule ends that set-up adds for wrapped commands.
pub(super) const WRAPPER_RULE_END: &str = " run --ticket *)";

pub(super) fn read(file: &Utf8Path, settings: &Value) -> Result<Vec<ClientRule>, Error> {
    let mut rules = permissions(file, settings, subject)?;
    for folder in strings(&settings["permissions"]["additionalDirectories"]) {
        let subject =
            path(folder).map_or(Subject::OtherTool, |it| Subject::Exact(Rule::AllowWrite(it)));
        let source = format!("additionalDirectories {folder}");
        rules.push(ClientRule::new(source, Effect::Allow, subject));
    }
    rules.extend(sandbox(&settings["sandbox"]));
    Ok(rules)
}

/// Reads the lists `deny`, `ask` and `allow`, whose entries are `Tool` or `Tool(argument)`.
pub(crate) fn permissions(
    file: &Utf8Path,
    settings: &Value,
    subject: impl Fn(Effect, &str, Option<&str>) -> Subject,
) -> Result<Vec<ClientRule>, Error> {
    let mut rules = Vec::new();
    for (name, effect) in [("deny", Effect::Deny), ("ask", Effect::Ask), ("allow", Effect::Allow)] {
        let entries = match &settings["permissions"][name] {
            Value::Null => Vec::new(),
            list => serde_json::from_value::<Vec<String>>(list.clone()).map_err(|_| {
                Error::Syntax(file.into(), format!("permissions.{name} is not a list of rules"))
            })?,
        };
        for entry in entries.iter().filter(|entry| !entry.ends_with(WRAPPER_RULE_END)) {
            let (tool, argument) = split_entry(entry);
            let subject = subject(effect, tool, argument);
            rules.push(ClientRule::new(format!("{name} {entry}"), effect, subject));
        }
    }
    Ok(rules)
}

/// The rules in the values of an option such as `--disallowedTools`.
pub(super) fn from_option(effect: Effect, values: &[&str]) -> Vec<ClientRule> {
    let rule = |entry: &str| {
        let (tool, argument) = split_entry(entry);
        ClientRule::new(entry.to_owned(), effect, subject(effect, tool, argument))
    };
    entries(values).map(rule).collect()
}

/// Splits an option's values at the commas and blanks that are outside parentheses.
pub(crate) fn entries<'a>(values: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let split = |value: &&'a str| {
        let mut depth = 0_usize;
        value.split(move |c| {
            match c {
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && (c == ',' || c == ' ')
        })
    };
    values.iter().flat_map(split).filter(|entry| !entry.is_empty())
}

/// The tool and the argument of `Tool(argument)`.
pub(crate) fn split_entry(entry: &str) -> (&str, Option<&str>) {
    let entry = entry.trim();
    match entry.strip_suffix(')').and_then(|entry| entry.split_once('(')) {
        Some((tool, argument)) => (tool, Some(argument)),
        None => (entry, None),
    }
}

pub(crate) fn subject(effect: Effect, tool: &str, argument: Option<&str>) -> Subject {
    match (tool, argument, effect) {
        ("Bash", ..) => {
            let text = argument.unwrap_or("*").replace(r"\(", "(").replace(r"\)", ")");
            match text.strip_suffix(":*") {
                Some(start) => Subject::Command(format!("{start} *")),
                None => Subject::Command(text),
            }
        }
        ("Read", Some(path), Effect::Deny) => Subject::Path(Access::Read, path.to_owned()),
        ("Edit" | "Write", Some(path), Effect::Deny) => Subject::Path(Access::Write, path.into()),
        ("WebFetch", Some(site), Effect::Deny) => {
            let host = site.strip_prefix("domain:").and_then(|host| host.parse().ok());
            host.map_or(Subject::OtherTool, |host| Subject::Exact(Rule::DenyNet(host)))
        }
        _ => Subject::OtherTool,
    }
}

/// Turns an entry of one of the sandbox's lists into pari's rule.
type Translation = fn(&str) -> Option<Rule>;

/// Each list: its place, the field that an entry has if it is an object, and what it means.
#[rustfmt::skip]
const SANDBOX_LISTS: &[(&str, &str, Effect, Translation)] = &[
    ("/filesystem/denyRead", "", Effect::Deny, |it| path(it).map(Rule::DenyRead)),
    ("/filesystem/denyWrite", "", Effect::Deny, |it| path(it).map(Rule::DenyWrite)),
    ("/credentials/files", "path", Effect::Deny, |it| path(it).map(Rule::DenyRead)),
    ("/credentials/envVars", "name", Effect::Deny, |it| it.parse().ok().map(Rule::DenyEnv)),
    ("/network/deniedDomains", "", Effect::Deny, |it| it.parse().ok().map(Rule::DenyNet)),
    ("/filesystem/allowRead", "", Effect::Allow, |it| path(it).map(Rule::AllowRead)),
    ("/filesystem/allowWrite", "", Effect::Allow, |it| path(it).map(Rule::AllowWrite)),
    ("/network/allowedDomains", "", Effect::Allow, |it| it.parse().ok().map(Rule::AllowNet)),
];

fn sandbox(sandbox: &Value) -> Vec<ClientRule> {
    let mut rules = Vec::new();
    for &(place, field, effect, translate) in SANDBOX_LISTS {
        for entry in sandbox.pointer(place).and_then(Value::as_array).into_iter().flatten() {
            let text = entry.as_str().or(entry[field].as_str());
            let subject = match text {
                Some(text) if AROUND_HOME.contains(&trimmed(text)) => Subject::WholeHome,
                _ => text.and_then(translate).map_or(Subject::Unreadable, Subject::Sandbox),
            };
            let shown = text.map_or_else(|| entry.to_string(), str::to_owned);
            let source = format!("sandbox{} {shown}", place.replace('/', "."));
            rules.push(ClientRule::new(source, effect, subject));
        }
    }
    rules
}

/// Unlike in a permission rule, a single `/` here is the machine's root.
fn path(text: &str) -> Option<PathPattern> {
    let text = trimmed(text);
    if text.contains(['?', '[', '{']) {
        return None;
    }
    let text = if text.starts_with("//") { &text[1..] } else { text };
    text.strip_prefix("./").unwrap_or(text).parse().ok()
}

fn trimmed(path: &str) -> &str {
    path.trim().trim_end_matches("/**").trim_end_matches('/')
}
