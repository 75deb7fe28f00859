//! The user's settings as a launched client sees them: with pari's hook, and not the host's to change.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use pari_agents::{edit_settings, parse_settings};
use pari_clients::{JsonKeys, covers_key};
use pari_paths::Access;
use serde_json::Value;

use super::keys;
use super::places::{Places, read_text};
use crate::error::Error;
use crate::sandbox::AgentSandbox;

/// The files that `pari setup` would write, by their paths.
pub(super) type SetupFiles = BTreeMap<Utf8PathBuf, String>;

/// Mounts a file or folder of the user's read-only, with the set-up's files in it or in its place.
/// Returns the content of a settings file.
pub(super) fn show(
    path: &Utf8Path,
    setup: &SetupFiles,
    sandbox: &mut AgentSandbox,
) -> Option<Value> {
    let has_new_entry = setup.keys().any(|file| file.starts_with(path) && file != path);
    if has_new_entry {
        // No mount point can be made in a read-only folder, so its entries are mounted one by one.
        for entry in path.read_dir_utf8().into_iter().flatten().flatten() {
            show(entry.path(), setup, sandbox);
        }
        return None;
    }
    let real = path.canonicalize().ok()?;
    sandbox.mounts.insert(path.into(), Access::Read(real));
    if path.extension() != Some("json") {
        return None;
    }
    parse_settings(path, &read_text(path).ok()??).ok()
}

/// Gives the sandbox a new copy of a file that the client saves by itself, and returns what the
/// user's own holds. `text` is the set-up's content for it, if it has any.
pub(super) fn copy(
    places: &Places<'_>,
    saved: &JsonKeys,
    text: Option<String>,
) -> Result<Value, Error> {
    let path = places.locate(&saved.file);
    let copy = places.private_file(&path)?;
    let previous = copy.read();
    let text = match text {
        Some(text) => Some(text),
        None => read_text(&path)?,
    };
    if text.is_none() && previous.is_none() {
        return Ok(Value::Null);
    }
    let text =
        text.unwrap_or_else(|| if path.extension() == Some("toml") { "" } else { "{}" }.into());
    let Ok(settings) = parse_settings(&path, &text) else {
        // The client tells its user what is wrong with it.
        return copy.write(&text).map(|()| Value::Null);
    };

    // What the user chose in an earlier launch lasts, unless the host's file now says otherwise.
    let earlier = previous.as_deref().and_then(|text| parse_settings(&path, text).ok());
    let mut kept = keys::changes(&settings, &earlier.unwrap_or_default());
    kept.retain(|(key, _)| covers_key(saved.keys, key) && keys::get(&settings, key).is_none());
    let text = edit_settings(&path, &text, &kept).unwrap_or(text);
    if previous.as_ref() != Some(&text) {
        copy.write(&text)?;
    }
    Ok(settings)
}
