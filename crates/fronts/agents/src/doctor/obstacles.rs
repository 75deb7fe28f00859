//! What keeps a client from calling a hook that is set up.

use camino::Utf8Path;
use pari_engine::Surroundings;
use pari_git::variable;
use serde_json::Value;

use crate::setup::Document;
use crate::{Client, Error};

/// The first puts a program in front of every hook, and the second is `--bare`.
const CLAUDES_SWITCHES: [&str; 2] = ["CLAUDE_CODE_SHELL_PREFIX", "CLAUDE_CODE_SIMPLE"];

/// Those in the user's own settings. A project's are named if they could switch pari off, but here
/// a `PATH`, a plugin or another hook is ordinary, so only what does so is.
pub(super) fn of_user(client: Client, surroundings: &Surroundings) -> Result<Vec<String>, Error> {
    let folder = client.user_folder(surroundings)?;
    let in_file = |name: &str, find: fn(&Value) -> Vec<String>| {
        let file = folder.join(name);
        let told = |key| format!("{file} disables pari's hook\nfix: remove {key}");
        Ok::<_, Error>(find(&Document::load(&file)?).into_iter().map(told).collect::<Vec<_>>())
    };
    match client {
        Client::Claude => {
            let set = CLAUDES_SWITCHES.into_iter();
            let set = set.filter(|name| variable(&surroundings.variables, name).is_some_and(is_on));
            let set = set.map(|name| format!("${name} disables pari's hook\nfix: unset it"));
            Ok(in_file("settings.json", claudes)?.into_iter().chain(set).collect())
        }
        Client::Codex => in_file("config.toml", codexs),
        Client::Gemini => in_file("settings.json", geminis),
        Client::OpenCode => Ok(Vec::new()),
    }
}

fn is_on(value: &str) -> bool {
    !["", "0", "false"].contains(&value)
}

fn claudes(settings: &Value) -> Vec<String> {
    let is_set = |name: &&str| match &settings["env"][name] {
        Value::Null => false,
        value => is_on(value.to_string().trim_matches('"')),
    };
    CLAUDES_SWITCHES.into_iter().filter(is_set).map(|name| format!("env.{name}")).collect()
}

fn codexs(settings: &Value) -> Vec<String> {
    let profile = settings["profile"].as_str();
    let profile = profile.map(|name| (format!("profiles.{name}."), &settings["profiles"][name]));
    let mut keys = Vec::new();
    for (start, table) in [(String::new(), settings)].into_iter().chain(profile) {
        let off = ["hooks", "codex_hooks"].into_iter().filter(|it| table["features"][it] == false);
        keys.extend(off.map(|name| format!("{start}features.{name}")));
    }
    keys
}

fn geminis(settings: &Value) -> Vec<String> {
    let disabled = settings["hooksConfig"]["disabled"].as_array();
    let is_listed = disabled.is_some_and(|names| names.contains(&"pari".into()));
    Vec::from_iter(is_listed.then(|| "`pari` from hooksConfig.disabled".to_owned()))
}

/// Those of a client that is started in `root`.
pub(super) fn of_project(
    client: Client,
    surroundings: &Surroundings,
    root: &Utf8Path,
) -> Result<Vec<String>, Error> {
    let is_read = |path: &Utf8Path| {
        path.as_str().trim_start_matches('.').starts_with(client.name())
            || (client == Client::Claude && path == ".mcp.json")
    };
    let switches = pari_guard::switches(root).map_err(|error| Error::file(root, error))?;
    let mut found: Vec<_> = (switches.into_iter().filter(|(path, _)| is_read(path)))
        .map(|(path, why)| {
            format!("{}: {why}\nfix: review that file, and remove the setting", root.join(path))
        })
        .collect();
    if surroundings.binary.starts_with(root) {
        found.push(
            "commands could replace pari's binary\nfix: install it outside this project".into(),
        );
    }
    if client == Client::Gemini && !gemini_trusts(&client.user_folder(surroundings)?, root)? {
        found.push(
            "it runs no hook in a folder that it does not trust\nfix: trust this one when it asks"
                .into(),
        );
    }
    Ok(found)
}

/// The decision on the nearest folder counts.
fn gemini_trusts(settings: &Utf8Path, root: &Utf8Path) -> Result<bool, Error> {
    let user = Document::load(&settings.join("settings.json"))?;
    let decisions = Document::load(&settings.join("trustedFolders.json"))?;
    let reach = |(folder, decision): (&String, &Value)| {
        let named = Utf8Path::new(folder);
        let covered = if decision == "TRUST_PARENT" { named.parent()? } else { named };
        root.starts_with(covered).then(|| (folder.len(), decision != "DO_NOT_TRUST"))
    };
    let nearest = decisions.as_object().into_iter().flatten().filter_map(reach).max();
    Ok(user["security"]["folderTrust"]["enabled"] == false || nearest.is_some_and(|it| it.1))
}
