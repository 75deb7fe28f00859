//! Qwen Code. It has Gemini's tools, and Claude Code's hooks and rules.

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::Access::{self, Read, Write};
use pari_engine::Surroundings;
use serde_json::{Value, json};

use super::claude::rules as claude;
use super::claude::setup::allow_wrapper;
use super::gemini::{has_percent_escape, included_directories};
use crate::adapter::Adapter;
use crate::client_rule::{ClientRule, Effect, Limits, Mode, Subject};
use crate::document::{Document, strings};
use crate::error::Error;
use crate::event::{Audience, Outcome, ToolCall};
use crate::host::Host;
use crate::own_files::{Places, is_among};
use crate::setup::edit::{Edit, EditKind};
use crate::setup::hook_slot::HookSlot;
use crate::setup::recipe::{CLIENT_TOOLS_VARIABLE, Content, Recipe};
use crate::tool::{Files, Shell, Tool};

pub(crate) struct Qwen;

/// A call through its `tool_call` reaches the hook under the real tool's name.
const TOOLS: &[(&str, Tool)] = &[
    ("run_shell_command", Tool::Shell(Shell::In("directory"))),
    ("monitor", Tool::Shell(Shell::In("directory"))),
    ("read_file", Tool::reads("file_path")),
    ("list_directory", Tool::reads("path")),
    ("write_file", Tool::writes("file_path")),
    ("edit", Tool::writes("file_path")),
    ("notebook_edit", Tool::writes("notebook_path")),
    ("grep_search", Tool::Files(Files::Grep("path"))),
    ("glob", Tool::Files(Files::Glob("path"))),
    ("web_fetch", Tool::Fetch("url")),
    ("agent", Tool::Harmless),
    ("ask_user_question", Tool::Harmless),
    ("exit_plan_mode", Tool::Harmless),
    ("todo_write", Tool::Harmless),
];

const OWN_FILES: Places = &[
    ("plans", Write),
    ("memories", Write),
    ("projects/*/memory", Write),
    ("tmp/*", Read),
    ("skills", Read),
];

/// It reads 1000 or more as milliseconds.
const TIMEOUT_SECONDS: u32 = 900;

/// It loads the project's `.env`, which a command can write, into the environment of its hooks and
/// commands. These would act before pari could drop them. The first two are its own default.
const NOT_FROM_DOTENV: [&str; 9] = [
    "DEBUG",
    "DEBUG_MODE",
    "ENV",
    "LD_LIBRARY_PATH",
    "PARI_HOME",
    "PARI_LOG",
    CLIENT_TOOLS_VARIABLE,
    "QWEN_CODE_SAFE_MODE",
    "QWEN_CODE_SIMPLE",
];

/// JSON whose list `workspace` names the variables that came from the project's files.
const PROVENANCE: &str = "QWEN_CODE_PRIVATE_RELAUNCH_ENV_PROVENANCE";

impl Adapter for Qwen {
    fn record(&self) -> &'static Record {
        &pari_clients::QWEN
    }

    fn tested_version(&self) -> &'static str {
        "0.35.1"
    }

    fn reply(&self, outcome: Outcome) -> Value {
        outcome.pre_tool_use_reply()
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("QWEN_PROJECT_DIR")
    }

    fn audience(&self, host: &Host<'_>, _: &ToolCall) -> Audience {
        Audience::nobody_if(host.arguments().is_ok_and(|it| it.has(&["-p", "--prompt"])))
    }

    fn tools(&self) -> &'static [(&'static str, Tool)] {
        TOOLS
    }

    fn is_own_file(&self, host: &Host<'_>, access: Access, path: &Utf8Path) -> bool {
        is_among(OWN_FILES, &host.folder, access, path)
    }

    fn may_misread(&self, path: &Utf8Path) -> bool {
        has_percent_escape(path)
    }

    /// What a command can write must not pass for the user's own variables, which name registries,
    /// proxies and toolchains. This also keeps the secrets of `.env` from commands.
    fn restore_environment(&self, surroundings: &mut Surroundings) {
        let Some(origins) = pari_git::variable(&surroundings.variables, PROVENANCE) else { return };
        let origins: Value = serde_json::from_str(origins).unwrap_or_default();
        for name in strings(&origins["workspace"]) {
            surroundings.variables.remove(std::ffi::OsStr::new(name));
        }
    }

    fn rule_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        match project {
            Some(root) => vec![root.join(".qwen/settings.json")],
            None => vec![host.folder.join("settings.json"), "/etc/qwen-code/settings.json".into()],
        }
    }

    fn read_rules(&self, file: &Utf8Path, text: &str) -> Result<Vec<ClientRule>, Error> {
        let settings = Document::data(file, text)?;
        let mut rules = claude::permissions(file, &settings, subject)?;
        rules.extend(strings(&settings["tools"]["exclude"]).map(excluded));
        Ok(rules)
    }

    fn add_limits(&self, host: &Host<'_>, call: &ToolCall, it: &mut Limits) -> Result<(), Error> {
        let given = host.arguments()?.lists(&["--exclude-tools", "--excludeTools"]);
        it.rules.extend(claude::entries(&given).map(excluded));
        if call.permission_mode == "plan" {
            it.mode = Mode::ReadOnly;
        }
        Ok(())
    }

    fn extra_folders(&self, host: &Host<'_>, _: &ToolCall) -> Result<Vec<Utf8PathBuf>, Error> {
        included_directories(host)
    }

    fn is_preapproved(&self, call: &ToolCall, access: Access) -> bool {
        access == Read || ["auto-edit", "auto_edit", "yolo"].contains(&&*call.permission_mode)
    }

    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error> {
        let file = host.folder.join("settings.json");
        let saved = Document::load(&file)?;
        let mut variables: Vec<_> = strings(&saved["advanced"]["excludedEnvVars"]).collect();
        for name in NOT_FROM_DOTENV {
            if !variables.contains(&name) {
                variables.push(name);
            }
        }
        let mut settings = vec![
            Edit::new(&["disableAllHooks"], EditKind::Default, false),
            Edit::new(&["advanced", "excludedEnvVars"], EditKind::Override, variables),
            allow_wrapper(host.binary),
        ];
        let hooks = json!([{
            "type": "command",
            "name": "pari",
            "command": format!("{} hook qwen", pari_bash::quote(host.binary)),
            "timeout": TIMEOUT_SECONDS,
            "onFailure": "block",
        }]);
        // A start cannot be blocked, and it warns of a hook that says otherwise.
        let mut at_start = hooks.clone();
        if let Some(hook) = at_start[0].as_object_mut() {
            hook.remove("onFailure");
        }
        for (event, group) in [
            ("SessionStart", json!({"hooks": at_start})),
            ("UserPromptSubmit", json!({"hooks": hooks})),
            ("PreToolUse", json!({"matcher": "*", "hooks": hooks})),
        ] {
            settings.extend(HookSlot::find(&file, event)?.edits(&group));
        }
        Ok(vec![(file, Content::Edits(settings))])
    }

    fn user_obstacles(&self, host: &Host<'_>) -> Result<Vec<String>, Error> {
        let file = host.folder.join("settings.json");
        let tools = &Document::load(&file)?["tools"];
        let mut found = Vec::new();
        for key in ["sandbox", "executionSandbox"] {
            if !tools[key].is_null() && tools[key] != false {
                let why = "pari cannot start inside its sandbox, so every command fails";
                found.push(format!("{why}\nfix: remove tools.{key} from {file}"));
            }
        }
        Ok(found)
    }
}

fn excluded(entry: &str) -> ClientRule {
    let (tool, argument) = claude::split_entry(entry);
    ClientRule::new(format!("exclude {entry}"), Effect::Deny, subject(Effect::Deny, tool, argument))
}

/// Each tool has several names, and a command without a `*` is a prefix.
fn subject(effect: Effect, tool: &str, argument: Option<&str>) -> Subject {
    match (tool, argument) {
        ("Bash" | "Shell" | "ShellTool" | "run_shell_command", _) => match argument {
            Some(prefix) if !prefix.contains('*') => Subject::Command(format!("{prefix} *")),
            _ => claude::subject(effect, "Bash", argument),
        },
        ("ReadFile" | "read_file", _) => claude::subject(effect, "Read", argument),
        ("EditFile" | "WriteFile" | "edit" | "write_file", _) => {
            claude::subject(effect, "Edit", argument)
        }
        ("WebFetch" | "web_fetch", Some(site)) => {
            let site = format!("domain:{}", site.trim_start_matches("domain:"));
            claude::subject(effect, "WebFetch", Some(&site))
        }
        _ => claude::subject(effect, tool, argument),
    }
}
