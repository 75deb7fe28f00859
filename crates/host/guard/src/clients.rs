//! What a change to an agent's settings file can do, judged by the keys in `pari_clients`.

use std::collections::BTreeSet;

use pari_clients::{Effect, Harm, Schema, Syntax};
use serde_json_lenient::Value;

/// The worst that the settings in `new` but not in `old` can do, and their keys.
/// None if `new` cannot be read for certain.
pub(crate) fn added_harm(schema: &Schema, old: &[u8], new: &[u8]) -> Option<(Harm, Vec<String>)> {
    let old = versions(schema.syntax, old).unwrap_or_default();
    let new = versions(schema.syntax, new)?;
    let known: BTreeSet<_> =
        old.iter().flat_map(leaves).map(|(key, value)| (key, value.to_string())).collect();
    let mut worst = Harm::None;
    let mut keys = BTreeSet::new();
    for (key, value) in new.iter().flat_map(leaves) {
        if known.contains(&(key.clone(), value.to_string())) {
            continue;
        }
        let harm = harm_of(schema.effect(&key), value);
        if harm > worst {
            worst = harm;
            keys.clear();
        }
        if harm == worst {
            keys.insert(key[..key.len().min(2)].join("."));
        }
    }
    Some((worst, keys.into_iter().collect()))
}

fn harm_of(effect: Effect, value: &Value) -> Harm {
    match effect {
        Effect::Always(harm) => harm,
        Effect::OffUnless(stays_on) if value == stays_on => Harm::None,
        Effect::OffUnless(_) => Harm::SwitchesOff,
        Effect::ToolHook if matches_no_shell_tool(value) => Harm::RunsProgram,
        Effect::ToolHook => Harm::SwitchesOff,
        Effect::PackageVersion if value.as_str().is_some_and(is_plain_version) => Harm::None,
        Effect::PackageVersion => Harm::RunsProgram,
    }
}

/// A `matcher` is a regular expression, so only a list of plain names is known to miss the shell.
fn matches_no_shell_tool(hook: &Value) -> bool {
    let is_other_tool = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !pari_clients::shell_tools().any(|tool| tool.contains(name))
    };
    hook["matcher"].as_str().is_some_and(|matcher| matcher.split('|').all(is_other_tool))
}

fn is_plain_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(['/', ':'])
}

/// The settings, or both sides' where a merge has left a conflict in them.
fn versions(syntax: Syntax, content: &[u8]) -> Option<Vec<Value>> {
    match parse(syntax, content) {
        Some(whole) => Some(vec![whole]),
        None => crate::conflict::sides(content).iter().map(|side| parse(syntax, side)).collect(),
    }
}

fn parse(syntax: Syntax, content: &[u8]) -> Option<Value> {
    let text = str::from_utf8(content).ok()?.trim_start_matches('\u{feff}');
    // Parsers differ on whether these end a comment.
    if text.replace("\r\n", "").contains(['\r', '\u{2028}', '\u{2029}']) {
        return None;
    }
    if text.trim().is_empty() {
        return Some(Value::Null);
    }
    match syntax {
        Syntax::Toml => toml::from_str(text).ok(),
        Syntax::Json => serde_json_lenient::from_str_lenient(text).ok().filter(Value::is_object),
    }
}

/// Each value with the names that lead to it. A list's members count one by one.
fn leaves(settings: &Value) -> Vec<(Vec<&str>, &Value)> {
    let mut leaves = Vec::new();
    let mut pending = vec![(Vec::new(), settings)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(map) => {
                pending.extend(
                    map.iter().map(|(name, inner)| ([&key[..], &[name.as_str()]].concat(), inner)),
                );
            }
            Value::Array(list) => leaves.extend(list.iter().map(|member| (key.clone(), member))),
            Value::Null if key.is_empty() => {}
            _ => leaves.push((key, value)),
        }
    }
    leaves
}
