//! The `permission` for `bash` in OpenCode's settings. The last rule that matches decides.

use serde_json::Value;

use crate::client_rule::{ClientRule, Effect, Subject};

/// The rules in a settings file, for an import. Their order is lost, and an import needs none.
pub(super) fn in_settings(settings: &Value) -> Vec<ClientRule> {
    let permission = &settings["permission"];
    // Without rules of its own, `bash` has the one for all tools.
    let for_all = if permission.is_string() { permission } else { &permission["*"] };
    let mut rules = in_table(permission.get("bash").unwrap_or(for_all));
    for (name, agent) in settings["agent"].as_object().into_iter().flatten() {
        for rule in in_table(&agent["permission"]["bash"]) {
            // An agent's rules outrank the plugin's, so OpenCode still applies one for every command.
            if !rule.is_catch_all() {
                let source = format!("{} for {name}", rule.source);
                rules.push(ClientRule { source, is_for_one_agent: true, ..rule });
            }
        }
    }
    rules
}

/// The rules that the plugin sends: a list of objects with a `pattern` and an `action`.
pub(super) fn in_order(list: &Value) -> Vec<ClientRule> {
    let entries = (0..).zip(list.as_array().into_iter().flatten());
    entries.filter_map(|(rank, it)| rule(it["pattern"].as_str()?, &it["action"], rank)).collect()
}

/// An action for every command, or one for each pattern.
fn in_table(table: &Value) -> Vec<ClientRule> {
    match table.as_object() {
        Some(patterns) => patterns.iter().filter_map(|(it, action)| rule(it, action, 0)).collect(),
        None => Vec::from_iter(rule("*", table, 0)),
    }
}

fn rule(pattern: &str, action: &Value, rank: u64) -> Option<ClientRule> {
    let action = action.as_str()?;
    let effect = match action {
        "allow" => Effect::Allow,
        "ask" => Effect::Ask,
        _ => Effect::Deny,
    };
    // A `?` is any one character. A limit may come out wider, but an allow must not.
    let text = if effect == Effect::Allow { pattern.into() } else { pattern.replace('?', "*") };
    let rule = ClientRule::new(format!("{action} {pattern}"), effect, Subject::Command(text));
    Some(ClientRule { rank: Some(rank), ..rule })
}
