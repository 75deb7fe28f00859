//! GitHub Copilot CLI. Its hook is a command, and its own prompt asks pari's questions.

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::Access::{self, Read, Write};
use pari_grant::wildcard;
use pari_rules::Rule;
use serde_json::{Value, json};

use super::claude::rules::{entries, split_entry};
use crate::adapter::Adapter;
use crate::client_rule::{ClientRule, Effect, Limits, Mode, Subject};
use crate::document::{Document, files_in, strings};
use crate::error::Error;
use crate::event::{Audience, Event, Outcome, ToolCall};
use crate::host::Host;
use crate::own_files::{Places, is_among};
use crate::setup::edit::{Edit, EditKind};
use crate::setup::recipe::{Content, Recipe, SECONDS_TO_ANSWER};
use crate::tool::{Files, Shell, Tool};
use crate::transcript;

pub(crate) struct Copilot;

/// `apply_patch` has no arguments but the patch itself, which gets this name inside pari.
const PATCH: &str = "patch text";

const TOOLS: &[(&str, Tool)] = &[
    ("bash", Tool::Shell(Shell::Here)),
    ("powershell", Tool::Unjudgeable),
    ("view", Tool::reads("path")),
    ("create", Tool::writes("path")),
    ("edit", Tool::writes("path")),
    ("grep", Tool::Files(Files::Grep("paths"))),
    ("rg", Tool::Files(Files::Grep("paths"))),
    ("glob", Tool::Files(Files::Glob("paths"))),
    ("apply_patch", Tool::Files(Files::Patch(PATCH))),
    ("web_fetch", Tool::Fetch("url")),
    ("ask_user", Tool::Harmless),
    ("exit_plan_mode", Tool::Harmless),
    ("task", Tool::Harmless),
];

/// Not the rest of a conversation's folder, where `events.jsonl` says which mode is in force.
const OWN_FILES: Places = &[
    ("session-state/*/plan.md", Write),
    ("session-state/*/files", Write),
    ("session-state/*/checkpoints", Read),
    ("skills", Read),
];

impl Adapter for Copilot {
    fn record(&self) -> &'static Record {
        &pari_clients::COPILOT
    }

    fn tested_version(&self) -> &'static str {
        "1.0.102"
    }

    /// Its events have no name, and are told apart by their fields.
    fn event(&self, event: Value) -> Result<Event, Error> {
        if event["toolName"].is_null() && event["prompt"].is_string() {
            return Ok(Event::Prompt);
        }
        if event["toolName"].is_null() && event["source"].is_string() {
            return Ok(Event::SessionStart);
        }
        let mut input = event["toolArgs"].clone();
        if event["toolName"] == "apply_patch" && input.is_string() {
            input = json!({PATCH: input});
        }
        Event::read(json!({
            "session_id": event["sessionId"],
            "cwd": event["cwd"],
            "tool_name": event["toolName"],
            "tool_input": input,
            "agent_id": event["agentId"],
        }))
    }

    fn reply(&self, outcome: Outcome) -> Value {
        outcome.reply(|fields| {
            let input = json!(fields.input);
            json!({
                "permissionDecision": fields.decision,
                "permissionDecisionReason": fields.reason,
                "modifiedArgs": input.get(PATCH).unwrap_or(&input),
            })
        })
    }

    fn introduction(&self, text: &str) -> Value {
        json!({"additionalContext": text})
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("COPILOT_PROJECT_DIR")
    }

    fn audience(&self, host: &Host<'_>, _: &ToolCall) -> Audience {
        Audience::nobody_if(host.arguments().is_ok_and(|it| it.has(&["-p", "--prompt"])))
    }

    fn tools(&self) -> &'static [(&'static str, Tool)] {
        TOOLS
    }

    /// A server's tools are named `SERVER-TOOL`, and none of its own has a dash.
    fn is_mcp(&self, call: &ToolCall) -> bool {
        call.tool_name.contains('-')
    }

    fn is_own_file(&self, host: &Host<'_>, access: Access, path: &Utf8Path) -> bool {
        // A long result is saved in the host's temporary folder, for the model to read.
        let tmp = host.named_folder("TMPDIR").unwrap_or("/tmp".into());
        is_among(OWN_FILES, &host.folder, access, path)
            || is_among(&[("*copilot-tool-output-*", Read)], &tmp, access, path)
    }

    fn rule_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let folder = project.map_or(host.folder.clone(), |root| root.join(".github/copilot"));
        vec![folder.join("settings.json"), folder.join("settings.local.json")]
    }

    fn read_rules(&self, file: &Utf8Path, text: &str) -> Result<Vec<ClientRule>, Error> {
        let settings = Document::data(file, text)?;
        let rule = |url| ClientRule::new(format!("deniedUrls {url}"), Effect::Deny, site(url));
        Ok(strings(&settings["deniedUrls"]).map(rule).collect())
    }

    fn add_limits(&self, host: &Host<'_>, call: &ToolCall, it: &mut Limits) -> Result<(), Error> {
        let arguments = host.arguments()?;
        for entry in entries(&arguments.lists(&["--deny-tool"])) {
            let subject = match split_entry(entry) {
                ("shell", None) => Subject::Command("*".into()),
                ("shell", Some(name)) => {
                    Subject::Command(format!("{} *", name.trim_end_matches(":*")))
                }
                ("url", Some(url)) => site(url),
                _ => Subject::OtherTool,
            };
            it.rules.push(ClientRule::new(format!("--deny-tool {entry}"), Effect::Deny, subject));
        }
        for url in entries(&arguments.lists(&["--deny-url"])) {
            it.rules.push(ClientRule::new(format!("--deny-url {url}"), Effect::Deny, site(url)));
        }
        if is_planning(host, call)? {
            it.mode = Mode::ReadOnly;
        }
        Ok(())
    }

    fn extra_folders(&self, host: &Host<'_>, _: &ToolCall) -> Result<Vec<Utf8PathBuf>, Error> {
        let given = host.arguments()?.values(&["--add-dir"]);
        Ok(given.into_iter().map(|folder| host.absolute(folder)).collect())
    }

    /// Its events do not say whether edits are approved, so that stays its own decision.
    fn is_preapproved(&self, _: &ToolCall, access: Access) -> bool {
        access == Read
    }

    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error> {
        // After a timeout it runs the call as it is, so pari's own deadline has to come first.
        let hooks = json!([{
            "type": "command",
            "exec": host.binary,
            "args": ["hook", "copilot"],
            "timeoutSec": SECONDS_TO_ANSWER,
        }]);
        let hooks =
            json!({"sessionStart": hooks, "userPromptSubmitted": hooks, "preToolUse": hooks});
        let file = format!("{:#}\n", json!({"version": 1, "hooks": hooks}));
        let switch = Edit::new(&["disableAllHooks"], EditKind::Default, false);
        Ok(vec![
            (host.folder.join("settings.json"), Content::Edits(vec![switch])),
            (host.folder.join("hooks/pari.json"), Content::Whole(file)),
        ])
    }

    fn settings_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let (hooks, servers) = match project {
            Some(root) => (root.join(".github/hooks"), root.join(".mcp.json")),
            None => (host.folder.join("hooks"), host.folder.join("mcp-config.json")),
        };
        [self.rule_files(host, project), files_in(&hooks, "json"), vec![servers]].concat()
    }
}

/// A denied URL or domain. pari's rule covers the whole host.
fn site(url: &str) -> Subject {
    let host = url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next();
    let host = host.and_then(|host| host.parse().ok());
    host.map_or(Subject::Unreadable, |host| Subject::Exact(Rule::DenyNet(host)))
}

/// A conversation's events have each change of mode. Before any, the command line decides.
fn is_planning(host: &Host<'_>, call: &ToolCall) -> Result<bool, Error> {
    let arguments = host.arguments()?;
    let all = host.folder.join("session-state");
    let mut conversations = vec![all.join(call.session_id.replace('/', "-"))];
    // A sub-agent has no events of its own, so the conversations that the client has open count.
    if call.agent_id.is_some() {
        let lock = format!("inuse.{}.lock", arguments.process.as_deref().unwrap_or("*"));
        let is_open = |folder: &Utf8PathBuf| {
            let mut entries = folder.read_dir_utf8().into_iter().flatten().flatten();
            entries.any(|entry| wildcard::matches(&lock, entry.file_name()))
        };
        let folders = all.read_dir_utf8().into_iter().flatten().flatten().map(|it| it.into_path());
        conversations.extend(folders.filter(is_open));
    }
    let mut modes = Vec::new();
    for folder in conversations {
        let change = transcript::last_entry(&folder.join("events.jsonl"), "session.mode_changed")?;
        modes.extend(change.map(|change| change["data"]["newMode"].clone()));
    }
    if modes.is_empty() {
        return Ok(arguments.has(&["--plan"]) || arguments.values(&["--mode"]).contains(&"plan"));
    }
    Ok(modes.iter().any(|mode| mode == "plan"))
}
