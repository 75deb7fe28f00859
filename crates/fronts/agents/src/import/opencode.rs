//! The `permission` for `bash` in OpenCode's settings.

use serde_json::Value;

use super::Effect;
use super::ranked::Ranked;

pub(super) fn read(settings: &Value) -> Vec<Ranked> {
    let permission = &settings["permission"];
    // Without rules of its own, `bash` has the one for all tools.
    let bash = permission.get("bash").or(permission.get("*"));
    let bash = bash.or(permission.is_string().then_some(permission));
    let mut all = rules(bash.unwrap_or(&Value::Null), "");
    for (name, agent) in settings["agent"].as_object().into_iter().flatten() {
        // An agent's rules outrank the plugin's, so one for every command still holds. The others
        // would bind every agent in pari.
        let own = rules(&agent["permission"]["bash"], &format!(" for {name}")).into_iter();
        let own = own.filter(|rule| rule.line.as_deref() != Some("*"));
        all.extend(own.map(|rule| Ranked { line: None, ..rule }));
    }
    all
}

/// An action for every command, or one for each pattern.
fn rules(rules: &Value, whose: &str) -> Vec<Ranked> {
    let rule = |pattern: &str, action: &Value| {
        let action = action.as_str()?;
        let effect = match action {
            "allow" => Effect::Allow,
            "ask" => Effect::Ask,
            _ => Effect::Deny,
        };
        let (source, line) = (format!("{action} {pattern}{whose}"), pattern.replace('?', "*"));
        Some(Ranked { source, effect, line: Some(line), has_condition: false })
    };
    match rules.as_object() {
        Some(patterns) => patterns.iter().filter_map(|(it, action)| rule(it, action)).collect(),
        None => Vec::from_iter(rule("*", rules)),
    }
}
