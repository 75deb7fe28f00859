//! Gemini's policies for its shell, and the commands that its settings exclude.

use serde_json::Value;

use super::Effect;
use super::ranked::Ranked;
use crate::setup::GEMINI_PRIORITY;

const SHELL: &str = "run_shell_command";

pub(super) fn read(file: &Value) -> Vec<Ranked> {
    let policies = file["rule"].as_array().into_iter().flatten().flat_map(policy);
    let excluded = texts(&file["tools"]["exclude"]).chain(texts(&file["excludeTools"]));
    let excluded = excluded.filter_map(|entry| {
        let (tool, prefix) = entry.strip_suffix(')')?.split_once('(')?;
        [SHELL, "ShellTool"].contains(&tool).then(|| Ranked {
            source: format!("exclude {entry}"),
            effect: Effect::Deny,
            line: Some(starting(prefix)),
            has_condition: false,
        })
    });
    policies.chain(excluded).collect()
}

fn policy(rule: &Value) -> Vec<Ranked> {
    let decision = rule["decision"].as_str().unwrap_or_default();
    let effect = match decision {
        "allow" => Effect::Allow,
        "ask_user" => Effect::Ask,
        _ => Effect::Deny,
    };
    let has_condition = ["interactive", "modes", "subagent"].iter().any(|it| !rule[it].is_null());
    let ranked = |text: &str, line| Ranked {
        source: format!("{decision} {text}"),
        effect,
        line,
        has_condition,
    };
    let is_shell = rule["mcpName"].is_null()
        && texts(&rule["toolName"]).any(|tool| [SHELL, "*"].contains(&tool));
    let regex = rule["commandRegex"].as_str().or(rule["argsPattern"].as_str().filter(|_| is_shell));
    match (&rule["commandPrefix"], regex) {
        (Value::Null, Some(regex)) => vec![ranked(&format!("/{regex}/"), None)],
        // It is for every command and outranks pari's policy, so it still holds.
        (Value::Null, None) if rule["priority"].as_u64() > Some(GEMINI_PRIORITY) => Vec::new(),
        (Value::Null, None) => Vec::from_iter(is_shell.then(|| ranked(SHELL, Some("*".into())))),
        (prefixes, _) => texts(prefixes).map(|it| ranked(it, Some(starting(it)))).collect(),
    }
}

fn starting(prefix: &str) -> String {
    format!("{} *", prefix.trim_end().trim_end_matches(" *"))
}

/// A text, or those in a list.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    list.iter().filter_map(Value::as_str)
}
