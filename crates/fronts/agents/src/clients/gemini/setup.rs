//! What Gemini needs in its files, and the user's settings that defeat it.

use camino::Utf8Path;
use serde_json::{Value, json};

use super::rules::WRAPPER_PRIORITY;
use crate::document::{Document, strings};
use crate::error::Error;
use crate::host::Host;
use crate::setup::edit::{Edit, EditKind};
use crate::setup::hook_slot::HookSlot;
use crate::setup::recipe::{Content, HEADER, Recipe, SECONDS_TO_ANSWER};
use crate::wrapper;

pub(super) fn recipe(host: &Host<'_>) -> Result<Recipe, Error> {
    // A policy without `modes` would also hold in plan mode, where Gemini runs no command.
    let policy = format!(
        "# {HEADER}\n[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {}\n\
         decision = \"allow\"\npriority = {WRAPPER_PRIORITY}\nallowRedirection = true\n\
         modes = [\"default\", \"autoEdit\", \"yolo\"]\n",
        json!(wrapper::prefix(host.binary))
    );
    // Gemini lets a call through if its hook crashes or times out.
    let command = format!(
        "{} hook gemini || {{ echo 'pari: this call is blocked' >&2; exit 2; }}",
        pari_bash::quote(host.binary)
    );
    let timeout = SECONDS_TO_ANSWER * 1000;
    let hooks =
        json!([{"type": "command", "name": "pari", "command": command, "timeout": timeout}]);
    let mut settings = vec![
        Edit::new(&["hooksConfig", "enabled"], EditKind::Default, true),
        Edit::new(&["security", "toolSandboxing"], EditKind::Default, false),
        Edit::new(&["tools", "sandbox"], EditKind::Default, false),
        // A command can write the project's `.env`, and the hook would inherit what it sets.
        Edit::new(&["advanced", "ignoreLocalEnv"], EditKind::Override, true),
    ];
    let file = host.folder.join("settings.json");
    for (event, group) in [
        ("SessionStart", json!({"hooks": hooks})),
        ("BeforeAgent", json!({"hooks": hooks})),
        ("BeforeTool", json!({"matcher": ".*", "hooks": hooks})),
    ] {
        settings.extend(HookSlot::find(&file, event)?.edits(&group));
    }
    Ok(vec![
        (host.folder.join("policies/pari.toml"), Content::Whole(policy)),
        (file, Content::Edits(settings)),
    ])
}

pub(super) fn user_obstacles(host: &Host<'_>) -> Result<Vec<String>, Error> {
    let file = host.folder.join("settings.json");
    if !strings(&Document::load(&file)?["hooksConfig"]["disabled"]).any(|name| name == "pari") {
        return Ok(Vec::new());
    }
    Ok(vec![format!("{file} disables pari's hook\nfix: remove `pari` from hooksConfig.disabled")])
}

pub(super) fn project_obstacles(host: &Host<'_>, root: &Utf8Path) -> Result<Vec<String>, Error> {
    if is_trusted(host, root)? {
        return Ok(Vec::new());
    }
    let why = "it runs no hook in a folder that it does not trust";
    Ok(vec![format!("{why}\nfix: trust this one when it asks")])
}

/// The decision on the nearest folder counts.
fn is_trusted(host: &Host<'_>, root: &Utf8Path) -> Result<bool, Error> {
    let settings = Document::load(&host.folder.join("settings.json"))?;
    if settings["security"]["folderTrust"]["enabled"] == false {
        return Ok(true);
    }
    let covers_root = |(folder, decision): &(&String, &Value)| {
        let named = Utf8Path::new(folder);
        let covered = if *decision == "TRUST_PARENT" { named.parent() } else { Some(named) };
        covered.is_some_and(|covered| root.starts_with(covered))
    };
    let decisions = Document::load(&host.folder.join("trustedFolders.json"))?;
    let covering = decisions.as_object().into_iter().flatten().filter(covers_root);
    let nearest = covering.max_by_key(|(folder, _)| folder.len());
    Ok(nearest.is_some_and(|(_, decision)| decision != "DO_NOT_TRUST"))
}
