//! Showing a project's settings without the keys that would keep the client from calling pari.
//!
//! A project's hooks, plugins and servers stay. They run in the client's sandbox, which holds them.

use camino::Utf8Path;
use pari_agents::{LaunchSetup, edit_settings, parse_settings};
use pari_clients::{Effect, Harm, Kind, Record, Schema, Syntax, covers_key};
use pari_engine::Project;
use pari_paths::Access;

use super::keys;
use super::places::read_text;
use crate::error::Error;
use crate::sandbox::{AgentSandbox, Rewrite};

/// Replaces each such file that a client in `start` reads, and returns a sentence about each.
pub(super) fn neutralize(
    record: &'static Record,
    project: &Project,
    start: &Utf8Path,
    sandbox: &mut AgentSandbox,
) -> Result<Vec<String>, Error> {
    // Clients look for settings up to the top of the work tree, and read each other's.
    let work_tree = project.repository.as_ref().and_then(|it| it.work_tree.as_deref());
    let top = work_tree.unwrap_or(project.root());
    let mut notices = Vec::new();
    for folder in start.ancestors().take_while(|folder| folder.starts_with(top)) {
        let shared = pari_clients::CLAUDE.project_paths.iter();
        let shared = shared.filter(|_| record.launch.reads_claude_settings);
        for known in record.project_paths.iter().chain(shared) {
            let Kind::Settings(schema) = known.kind else { continue };
            let path = folder.join(known.path);
            let Ok(Some(text)) = read_text(&path) else { continue };
            let kept = record.launch.kept_project_keys;
            let Some((_, what)) = without_switches(schema, kept, &path, &text) else { continue };

            let real = path.canonicalize_utf8().map_err(Error::at(&path))?;
            if !real.starts_with(top) {
                return Err(Error::Unguarded(format!(
                    "{path} is a symlink out of the project, and {what} there could switch pari off\n\
                     fix: remove that, or replace the symlink with a copy"
                )));
            }
            let shown = path.strip_prefix(start).unwrap_or(&path);
            notices.push(format!(
                "{} sees {shown} without {what}, which could switch pari off",
                record.title
            ));
            // The sandbox may show the file with its secrets replaced, and that text is to be changed.
            let rewrite: Rewrite = Box::new(move |redacted| {
                let text = redacted.map_or(text.as_str().into(), String::from_utf8_lossy);
                without_switches(schema, kept, &path, &text).map_or(text.to_string(), |it| it.0)
            });
            sandbox.rewrites.insert(real.into(), rewrite);
        }
    }
    Ok(notices)
}

/// Sees to the client's own folder in the project, and returns a sentence if that is left out.
pub(super) fn place_own_folder(
    record: &Record,
    project: &Project,
    setup: &LaunchSetup,
    sandbox: &mut AgentSandbox,
) -> Result<Option<String>, Error> {
    let Some(name) = record.protected.first() else { return Ok(None) };
    let folder = project.root().join(name);
    // A read-only mount can only protect a folder that exists.
    let _ = std::fs::create_dir(&folder);
    let Ok(folder) = folder.canonicalize_utf8() else { return Ok(None) };

    if !setup.trusts_project && folder.read_dir().is_ok_and(|mut it| it.next().is_some()) {
        // It is told to trust the project, or it would call no hook. That must not load these.
        sandbox.rewrites.retain(|path, _| !path.starts_with(&folder));
        sandbox.mounts.insert(folder.into(), Access::Empty);
        let title = record.title;
        return Ok(Some(format!("{title} does not trust this folder, so it does not see {name}")));
    }
    if let Some(lasting) = record.launch.writes_project_folder
        && folder.starts_with(project.root())
    {
        for name in lasting.iter().filter(|name| !folder.join(name).exists()) {
            let private = sandbox.state.join("project-folder").join(name);
            pari_os::create_private_folder(&private).map_err(Error::at(&private))?;
            sandbox.mounts.insert(folder.join(name).into(), Access::Write(private.into()));
        }
        sandbox.extensible = Some(folder.into());
    }
    Ok(None)
}

/// The text without the keys that switch pari off, and what it lacks. `None` if it has none.
fn without_switches(
    schema: &Schema,
    kept: &[&str],
    path: &Utf8Path,
    text: &str,
) -> Option<(String, String)> {
    // The client's parser may accept what pari's does not.
    let nothing = || {
        let empty = if schema.syntax == Syntax::Toml { "" } else { "{}" };
        Some((empty.to_owned(), "its content (pari cannot parse it)".to_owned()))
    };
    let Ok(mut settings) = parse_settings(path, text) else { return nothing() };
    let mut switches = Vec::new();
    for (key, value) in keys::leaves(&settings) {
        let names: Vec<_> = key.iter().map(String::as_str).collect();
        let is_switch = match schema.effect(&names) {
            Effect::Always(harm) => harm == Harm::SwitchesOff,
            Effect::OffUnless(stays_on) => value != stays_on,
            Effect::ToolHook | Effect::PackageVersion => false,
        };
        if is_switch && !covers_key(kept, &key) {
            // An empty table in place of pari's server would still replace it.
            let is_switch_too = |depth: &usize| {
                *depth > 1 && schema.effect(&names[..*depth]) == Effect::Always(Harm::SwitchesOff)
            };
            let depth = (1..key.len()).find(is_switch_too).unwrap_or(key.len());
            switches.push((key[..depth].to_vec(), None));
        }
    }
    switches.dedup();
    if switches.is_empty() {
        return None;
    }
    let names: Vec<_> = switches.iter().map(|(key, _)| format!("`{}`", key.join("."))).collect();
    let text = match schema.syntax {
        Syntax::Toml => edit_settings(path, text, &switches).ok(),
        // JSON is written anew, since it may have a key twice.
        Syntax::Json => {
            for switch in &switches {
                keys::apply(&mut settings, switch);
            }
            Some(format!("{settings:#}\n"))
        }
    };
    text.map(|text| (text, names.join(", "))).or_else(nothing)
}
