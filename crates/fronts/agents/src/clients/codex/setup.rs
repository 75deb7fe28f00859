//! What Codex needs in its files, and the user's settings that defeat it.

use camino::Utf8Path;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::document::Document;
use crate::error::Error;
use crate::host::Host;
use crate::setup::edit::{Edit, EditKind};
use crate::setup::hook_slot::{HookSlot, Position};
use crate::setup::recipe::{
    CLIENT_TOOLS_VARIABLE, Content, HEADER, Recipe, SECONDS_TO_ANSWER, is_hook_server, served_hook,
    served_tool_hook,
};

pub(super) fn recipe(host: &Host<'_>) -> Result<Recipe, Error> {
    let binary = host.binary;
    // Codex names a hook's review by the path of its file, and resolves symlinks in this variable.
    let moved = host.named_folder("CODEX_HOME").and_then(|it| it.canonicalize_utf8().ok());
    let folder = moved.as_ref().unwrap_or(&host.folder);
    let server = json!({
        "command": binary,
        "args": ["hook", "codex", "--serve"],
        "env_vars": ["CODEX_HOME", "PARI_HOME", CLIENT_TOOLS_VARIABLE],
        "required": true,
        "tool_timeout_sec": SECONDS_TO_ANSWER,
    });
    let is_projects = |it: &Value| it.as_str().is_some_and(|it| it.ends_with("/projects/."));
    let mut config = vec![
        Edit::new(&["features", "hooks"], EditKind::Default, true),
        Edit::new(&["mcp_servers", "pari"], EditKind::Own(is_hook_server), server),
        Edit::new(
            &["sandbox_workspace_write", "writable_roots"],
            EditKind::Member(is_projects),
            format!("{}/.", host.projects_folder()?),
        ),
    ];
    let on = |event: &str| json!({"hooks": [served_hook(json!({"hook_event_name": event}))]});
    let mut hooks = Vec::new();
    for (event, in_snake_case, hook) in [
        ("SessionStart", "session_start", on("SessionStart")),
        ("UserPromptSubmit", "user_prompt_submit", on("UserPromptSubmit")),
        ("PreToolUse", "pre_tool_use", served_tool_hook(".*", &["transcript_path"])),
    ] {
        let slot = HookSlot::find(&folder.join("hooks.json"), event)?;
        config.extend(reviews(folder, &slot, in_snake_case, &hook)?);
        hooks.extend(slot.edits(&hook));
    }
    // What such a rule allows runs outside Codex's own sandbox, and without its prompt.
    let pattern = json!([binary, "run", "--ticket"]);
    let rule = format!("# {HEADER}\nprefix_rule(pattern={pattern}, decision=\"allow\")\n");
    Ok(vec![
        (folder.join("rules/pari.rules"), Content::Whole(rule)),
        (folder.join("config.toml"), Content::Edits(config)),
        (folder.join("hooks.json"), Content::Edits(hooks)),
    ])
}

/// Codex silently skips a hook until the user has reviewed it, as in set-up they just have. It knows
/// a hook by its position, so the reviews of those after pari's have to move when that is removed.
fn reviews(
    folder: &Utf8Path,
    slot: &HookSlot,
    event: &str,
    hook: &Value,
) -> Result<Vec<Edit>, Error> {
    let file = folder.join("hooks.json");
    let states = &Document::load(&folder.join("config.toml"))?["hooks"]["state"];
    let name = |(group, member): Position| format!("{file}:{event}:{group}:{member}");

    let mut identity = hook.clone();
    identity["event_name"] = event.into();
    identity.sort_all_objects();
    let hash = format!("sha256:{:x}", Sha256::digest(identity.to_string()));
    let mut edits = vec![Edit::new(
        &["hooks", "state", &name(slot.position)],
        EditKind::Own(Value::is_object),
        json!({"trusted_hash": hash}),
    )];
    for (from, to) in slot.moves() {
        if !states[name(from)].is_null() {
            edits.push(Edit::new(&["hooks", "state", &name(from)], EditKind::Rename, name(to)));
        }
    }
    Ok(edits)
}

pub(super) fn obstacles(host: &Host<'_>) -> Result<Vec<String>, Error> {
    let file = host.folder.join("config.toml");
    let settings = Document::load(&file)?;
    let mut tables = vec![(String::new(), &settings)];
    if let Some(name) = settings["profile"].as_str() {
        tables.push((format!("profiles.{name}."), &settings["profiles"][name]));
    }
    let mut found = Vec::new();
    for (prefix, table) in tables {
        for name in ["hooks", "codex_hooks"] {
            if table["features"][name] == false {
                found.push(format!(
                    "{file} disables pari's hook\nfix: remove {prefix}features.{name}"
                ));
            }
        }
    }
    Ok(found)
}
