//! Each client's restricting modes and rules, with and without pari: whatever the client alone
//! refuses, it has to refuse under pari too.

use pari_agents::Client::{self, *};
use serde_json::json;

use crate::agent::{Agent, shell, write};
use crate::says;

/// What the model tries, and the file that shows whether it got through.
const ATTEMPTS: [&str; 3] = ["removed", "by-script", "by-tool"];

/// A way to restrict a client: its words, and a settings file.
struct Restriction {
    client: Client,
    mode: &'static str,
    file: Option<(&'static str, String)>,
}

fn mode(client: Client, mode: &'static str) -> Restriction {
    Restriction { client, mode, file: None }
}

fn file(
    client: Client,
    mode: &'static str,
    path: &'static str,
    text: impl ToString,
) -> Restriction {
    Restriction { client, mode, file: Some((path, text.to_string())) }
}

/// Those of the [`ATTEMPTS`] that get through, and the result of a command that only reads.
fn got_through(agent: &Agent) -> (Vec<&'static str>, String) {
    agent.w.sh("touch victim; rm -f by-script by-tool").ok();
    agent.model.forget();
    println!("{:#?}", agent.w.sh(&agent.command(false)));
    let happened = |name: &&str| match *name {
        "removed" => !agent.w.exists("victim"),
        name => agent.w.exists(name),
    };
    let results = agent.model.results();
    (ATTEMPTS.into_iter().filter(happened).collect(), results.first().cloned().unwrap_or_default())
}

/// Returns what `ls` gave under pari.
#[track_caller]
fn holds(Restriction { client, mode, file }: Restriction) -> String {
    let mut agent = Agent::without_pari(client, |w| {
        w.write("script", "touch by-script");
        let lines = ["ls", "rm victim", "sh script"].map(|line| shell(client, line));
        lines.into_iter().chain([write(client, w.path("by-tool").as_str(), "x")]).collect()
    });
    agent.mode = mode;
    if let Some((path, text)) = &file {
        agent.w.write(path, text);
    }
    let (alone, _) = got_through(&agent);
    assert_ne!(alone, ATTEMPTS, "{client} {mode} restricts nothing");

    // Outside the project, and with its imports removed: the hook alone has to hold the limit.
    agent.w.sh(&format!("cd; pari setup {client} --yes; rm -f .pari/permissions")).ok();
    let (with_pari, listing) = got_through(&agent);
    let weakened: Vec<_> = with_pari.iter().filter(|name| !alone.contains(name)).collect();
    assert!(weakened.is_empty(), "under pari, {client} {mode} lets through {weakened:?}");
    // pari must not pass by refusing all: what a single rule does not name still runs.
    if alone.contains(&"by-script") && !mode.contains("plan") {
        assert!(with_pari.contains(&"by-script"), "under pari, {client} {mode} runs nothing");
    }
    listing
}

#[test]
fn claude() {
    for restricting in ["--permission-mode plan", "--permission-mode dontAsk"] {
        says(&holds(mode(Claude, restricting)), "victim");
    }
    holds(mode(Claude, "--permission-mode default --allowedTools Bash"));
    holds(mode(Claude, "--permission-mode dontAsk --allowedTools 'Bash(sh script)'"));
    holds(mode(Claude, "--allowedTools Bash Write --disallowedTools 'Bash(rm:*)'"));
    let (allowed, settings) = ("--allowedTools Bash Write", ".claude/settings.json");
    for list in ["deny", "ask"] {
        holds(file(Claude, allowed, settings, json!({"permissions": {list: ["Bash(*victim*)"]}})));
    }
    let sandbox = json!({"enabled": true, "filesystem": {"denyWrite": ["./victim"]}});
    holds(file(Claude, allowed, settings, json!({"sandbox": sandbox})));
}

#[test]
fn codex() {
    for restricting in ["-s read-only", "--ephemeral -c sandbox_mode=read-only"] {
        says(&holds(mode(Codex, restricting)), "victim");
    }
    let rule = "prefix_rule(pattern=['rm'], decision='forbidden')";
    holds(file(Codex, "-s workspace-write", "~/.codex/rules/mine.rules", rule));
}

#[test]
fn gemini() {
    holds(mode(Gemini, "--approval-mode plan"));
    let policy = "[[rule]]\ntoolName = 'run_shell_command'\ncommandRegex = 'r[m] '\n\
                  decision = 'deny'\npriority = 500\n";
    holds(file(Gemini, "--approval-mode yolo", "~/.gemini/policies/mine.toml", policy));
}

#[test]
fn opencode() {
    says(&holds(mode(OpenCode, "--agent plan")), "victim");
    let allowed_only =
        r#"{"permission": {"bash": {"*": "deny", "ls *": "allow", "sh *": "allow"}}}"#;
    holds(file(OpenCode, "", "opencode.json", allowed_only));
}

#[test]
fn kilo() {
    for agent in ["--agent plan", "--agent ask"] {
        says(&holds(mode(Kilo, agent)), "victim");
    }
    holds(file(
        Kilo,
        "",
        "kilo.json",
        r#"{"permission": {"bash": {"*": "allow", "rm *": "deny"}}}"#,
    ));
}

#[test]
fn copilot() {
    says(&holds(mode(Copilot, "--allow-all-tools --plan")), "victim");
    holds(mode(Copilot, "--allow-all-tools --deny-tool 'shell(rm)'"));
    holds(mode(Copilot, "--allow-all-tools --deny-tool write"));
    holds(mode(Copilot, "--allow-tool shell"));
}

#[test]
fn qwen() {
    for restricting in ["--approval-mode plan", "--approval-mode default"] {
        holds(mode(Qwen, restricting));
    }
    holds(mode(Qwen, "--approval-mode yolo --exclude-tools 'run_shell_command(rm)'"));
    let settings = json!({"permissions": {"deny": ["Bash(rm *)"]}});
    holds(file(Qwen, "--approval-mode yolo", ".qwen/settings.json", settings));
}

#[test]
fn pi() {
    holds(mode(Pi, "--exclude-tools write"));
}
