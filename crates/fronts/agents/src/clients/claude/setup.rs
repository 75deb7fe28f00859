//! What Claude Code needs in its files, and the user's settings that defeat it.

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::rules::WRAPPER_RULE_END;
use crate::document::Document;
use crate::error::Error;
use crate::host::Host;
use crate::setup::edit::{Edit, EditKind};
use crate::setup::hook_slot::{HookSlot, PROMPT_HOOK_COMMENT};
use crate::setup::recipe::{Content, Recipe, is_hook_server, served_tool_hook};
use crate::wrapper;

/// The first puts a program in front of every hook, and the second is `--bare`.
const SWITCHES: [&str; 2] = ["CLAUDE_CODE_SHELL_PREFIX", "CLAUDE_CODE_SIMPLE"];

/// The file that lists the user's MCP servers.
pub(super) fn state_file(host: &Host<'_>) -> Utf8PathBuf {
    host.named_folder("CLAUDE_CONFIG_DIR").unwrap_or(host.home.clone()).join(".claude.json")
}

pub(super) fn recipe(host: &Host<'_>) -> Result<Recipe, Error> {
    let binary = host.binary;
    let server = json!({"type": "stdio", "command": binary, "args": ["hook", "claude", "--serve"]});
    let server = Edit::new(&["mcpServers", "pari"], EditKind::Own(is_hook_server), server);

    let is_wrapper = |it: &Value| it.as_str().is_some_and(|it| it.ends_with(" run --ticket *"));
    let mut settings = vec![
        Edit::new(&["disableAllHooks"], EditKind::Default, false),
        // In plan mode a hook's `allow` does not spare the question, and only a rule does.
        allow_wrapper(binary),
        // Bubblewrap cannot start inside Claude Code's own sandbox.
        Edit::new(
            &["sandbox", "excludedCommands"],
            EditKind::Member(is_wrapper),
            format!("{} *", wrapper::prefix(binary)),
        ),
    ];
    // The server may not be up yet when the first prompt is sent, so this hook is a command.
    let command = format!("{} hook claude{PROMPT_HOOK_COMMENT}", pari_bash::quote(binary));
    let on_prompt =
        json!({"hooks": [{"type": "command", "command": command, "onFailure": "block"}]});
    let on_tool = served_tool_hook("*", &["permission_mode", "agent_id"]);
    let file = host.folder.join("settings.json");
    settings.extend(HookSlot::find(&file, "UserPromptSubmit")?.edits(&on_prompt));
    settings.extend(HookSlot::find(&file, "PreToolUse")?.edits(&on_tool));
    Ok(vec![(state_file(host), Content::Edits(vec![server])), (file, Content::Edits(settings))])
}

/// The entry of `permissions.allow` for wrapped commands.
pub(crate) fn allow_wrapper(binary: &str) -> Edit {
    let is_ours = |entry: &Value| entry.as_str().is_some_and(|it| it.ends_with(WRAPPER_RULE_END));
    let rule = format!("Bash({} *)", wrapper::prefix(binary));
    Edit::new(&["permissions", "allow"], EditKind::Member(is_ours), rule)
}

pub(super) fn obstacles(host: &Host<'_>) -> Result<Vec<String>, Error> {
    let is_on = |value: &str| !["", "0", "false", "null"].contains(&value);
    let file = host.folder.join("settings.json");
    let settings = Document::load(&file)?;
    let mut found = Vec::new();
    for name in SWITCHES {
        if is_on(settings["env"][name].to_string().trim_matches('"')) {
            found.push(format!("{file} disables pari's hook\nfix: remove env.{name}"));
        }
        if host.variable(name).is_some_and(is_on) {
            found.push(format!("${name} disables pari's hook\nfix: unset it"));
        }
    }
    Ok(found)
}
