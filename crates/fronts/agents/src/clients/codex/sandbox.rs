//! The sandbox that Codex would have run a command in. Its events do not say, but its transcript
//! has the settings of each turn.

use camino::{Utf8Path, Utf8PathBuf};
use pari_rules::Rule;
use serde_json::Value;

use crate::client_rule::{ClientRule, Effect, Subject};
use crate::document::Document;
use crate::error::Error;
use crate::event::ToolCall;
use crate::host::Host;
use crate::transcript;

const BYPASS: [&str; 2] = ["--yolo", "--dangerously-bypass-approvals-and-sandbox"];
const WRITING_MODES: [&str; 3] = ["workspace-write", "danger-full-access", "external-sandbox"];

#[derive(Default)]
pub(super) struct Sandbox {
    pub(super) is_read_only: bool,
    /// Whether its approval policy is `never`.
    pub(super) never_asks: bool,
    /// The paths that a permission profile hides or keeps read-only.
    pub(super) denials: Vec<ClientRule>,
    pub(super) extra_folders: Vec<Utf8PathBuf>,
}

impl Sandbox {
    pub(super) fn of(host: &Host<'_>, call: &ToolCall) -> Result<Self, Error> {
        let turn = match call.more["transcript_path"].as_str() {
            Some(file) => match transcript::last_entry(file.into(), "turn_context")? {
                // A `pari launch` that has ended during this turn gave the record this type.
                None => transcript::last_entry(file.into(), "held_context")?,
                turn => turn,
            },
            None => None,
        };
        let mut sandbox = match turn {
            Some(turn) => Self::of_turn(host, &turn["payload"]),
            None => Self::at_start(host)?,
        };
        // The turn's list of writable folders also has those of the project's settings.
        let given = host.arguments()?.values(&["--add-dir"]);
        sandbox.extra_folders = given.into_iter().map(|folder| host.absolute(folder)).collect();
        Ok(sandbox)
    }

    fn of_turn(host: &Host<'_>, turn: &Value) -> Self {
        let mode = turn["sandbox_policy"]["type"].as_str().unwrap_or_default();
        let entries = turn["permission_profile"]["file_system"]["entries"].as_array();
        let project = &host.surroundings.folder;
        Self {
            is_read_only: !WRITING_MODES.contains(&mode),
            never_asks: turn["approval_policy"] == "never",
            denials: entries.into_iter().flatten().filter_map(|it| denial(it, project)).collect(),
            ..Self::default()
        }
    }

    /// With `--ephemeral` there is no transcript. The options and settings then say how Codex began.
    fn at_start(host: &Host<'_>) -> Result<Self, Error> {
        let arguments = host.arguments()?;
        if arguments.has(&BYPASS) {
            return Ok(Self { never_asks: true, ..Self::default() });
        }
        let project = &host.surroundings.folder;
        let user = Document::load(&host.folder.join("config.toml"))?;
        let local = Document::load(&project.join(".codex/config.toml")).unwrap_or_default();
        let profile = arguments.values(&["-p", "--profile"]).pop().or(user["profile"].as_str());
        let setting = |key: &str, options: &[&str]| {
            let mut overrides = arguments.values(&["-c", "--config"]).into_iter();
            let overridden = overrides.rfind(|it| it.split('=').next().map(str::trim) == Some(key));
            let overridden = overridden.and_then(|it| it.split_once('='));
            let given = overridden.map(|(_, value)| value.trim_matches([' ', '"', '\'']));
            let saved = || profile.and_then(|name| user["profiles"][name][key].as_str());
            arguments.values(options).pop().or(given).or_else(saved).or(user[key].as_str())
        };
        let is_trusted = project
            .ancestors()
            .any(|folder| user["projects"][folder.as_str()]["trust_level"] == "trusted");
        let is_read_only = match setting("sandbox_mode", &["-s", "--sandbox"]) {
            Some(mode) => !WRITING_MODES.contains(&mode),
            None if arguments.has(&["--full-auto"]) => false,
            // What a named permission profile allows is told only by the transcript.
            None => match setting("default_permissions", &[]) {
                Some(name) => ![":workspace", ":danger-full-access"].contains(&name),
                None => !is_trusted,
            },
        };
        Ok(Self {
            is_read_only: is_read_only || local["sandbox_mode"] == "read-only",
            never_asks: setting("approval_policy", &["-a", "--ask-for-approval"]) == Some("never"),
            ..Self::default()
        })
    }
}

/// What an entry of a permission profile takes away from the project or from the rest of the disk.
fn denial(entry: &Value, project: &Utf8Path) -> Option<ClientRule> {
    let path = entry["path"]["path"].as_str().or(entry["path"]["pattern"].as_str())?;
    let access = entry["access"].as_str()?;
    // Codex adds entries of its own for `.git` and the like, which pari protects in its own way.
    let is_built_in = entry["missing_path_behavior"] == "skip";
    let rule = match access {
        "write" => return None,
        "read" if is_built_in || !Utf8Path::new(path).starts_with(project) => return None,
        "read" => Rule::DenyWrite(path.parse().ok()?),
        // The project is an exception to such an entry, and pari's private home hides the rest.
        _ if project.starts_with(path) => return None,
        _ => Rule::DenyRead(path.parse().ok()?),
    };
    Some(ClientRule::new(format!("{path} = {access}"), Effect::Deny, Subject::Sandbox(rule)))
}
