//! Gemini's policies for its shell, and the commands that its settings exclude.

use camino::Utf8Path;
use serde_json::Value;

use crate::client_rule::{ClientRule, Effect, Subject};
use crate::document::strings;

const SHELL: &str = "run_shell_command";

/// The priority of pari's policy, which allows wrapped commands.
pub(super) const WRAPPER_PRIORITY: u64 = 100;

/// An administrator's policies are in here, and outrank all others.
pub(super) const SYSTEM_FOLDER: &str = "/etc/gemini-cli";

/// Above every priority that a policy can have.
const SYSTEM_RANK: u64 = 1000;

pub(super) fn read(file: &Utf8Path, data: &Value) -> Vec<ClientRule> {
    let tier = if file.starts_with(SYSTEM_FOLDER) { SYSTEM_RANK } else { 0 };
    let policies = data["rule"].as_array().into_iter().flatten();
    let mut rules: Vec<_> = policies.flat_map(|policy| read_policy(policy, tier)).collect();
    for entry in strings(&data["tools"]["exclude"]).chain(strings(&data["excludeTools"])) {
        let call = entry.strip_suffix(')').and_then(|entry| entry.split_once('('));
        if let Some((SHELL | "ShellTool", prefix)) = call {
            let rule = ClientRule::new(format!("exclude {entry}"), Effect::Deny, starting(prefix));
            rules.push(ClientRule { rank: Some(u64::MAX), ..rule });
        }
    }
    rules
}

fn read_policy(policy: &Value, tier: u64) -> Vec<ClientRule> {
    let decision = policy["decision"].as_str().unwrap_or_default();
    let effect = match decision {
        "allow" => Effect::Allow,
        "ask_user" => Effect::Ask,
        _ => Effect::Deny,
    };
    let priority = policy["priority"].as_u64().unwrap_or(0);
    let rule = |text: &str, subject| ClientRule {
        rank: Some(tier + priority.min(SYSTEM_RANK - 1)),
        has_condition: ["interactive", "modes", "subagent"].iter().any(|it| !policy[it].is_null()),
        ..ClientRule::new(format!("{decision} {text}"), effect, subject)
    };
    let is_shell = policy["mcpName"].is_null()
        && strings(&policy["toolName"]).any(|tool| [SHELL, "*"].contains(&tool));

    if !policy["commandPrefix"].is_null() {
        strings(&policy["commandPrefix"]).map(|prefix| rule(prefix, starting(prefix))).collect()
    } else if let Some(regex) = policy["commandRegex"].as_str() {
        vec![rule(&format!("/{regex}/"), Subject::Regex(format!("\"command\":\"{regex}")))]
    } else if !is_shell {
        Vec::new()
    } else if let Some(regex) = policy["argsPattern"].as_str() {
        vec![rule(&format!("/{regex}/"), Subject::Regex(regex.to_owned()))]
    } else if priority > WRAPPER_PRIORITY {
        // It is for every command and outranks pari's policy, so Gemini still applies it.
        Vec::new()
    } else {
        vec![rule(SHELL, Subject::Command("*".into()))]
    }
}

fn starting(prefix: &str) -> Subject {
    Subject::Command(format!("{} *", prefix.trim_end().trim_end_matches(" *")))
}
