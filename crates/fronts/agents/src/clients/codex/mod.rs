//! Codex. Its hook is a call to pari's MCP server, which can show pari's own choices.

mod rules;
mod sandbox;
mod setup;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use serde_json::Value;

use crate::adapter::Adapter;
use crate::client_rule::{ClientRule, Limits, Mode};
use crate::document::files_in;
use crate::error::Error;
use crate::event::{Audience, Outcome, ToolCall};
use crate::host::Host;
use crate::setup::recipe::Recipe;
use crate::tool::{Files, Shell, Tool};
use sandbox::Sandbox;

pub(crate) struct Codex;

const TOOLS: &[(&str, Tool)] = &[
    ("Bash", Tool::Shell(Shell::Here)),
    ("apply_patch", Tool::Files(Files::Patch("command"))),
    ("view_image", Tool::reads("path")),
    // Its script can only call other tools, each of which comes here.
    ("exec", Tool::Harmless),
    ("request_user_input", Tool::Harmless),
    ("update_plan", Tool::Harmless),
];

impl Adapter for Codex {
    fn record(&self) -> &'static Record {
        &pari_clients::CODEX
    }

    fn tested_version(&self) -> &'static str {
        "0.177.4"
    }

    /// Codex takes new arguments only with `allow`, which skips none of its own checks.
    fn reply(&self, outcome: Outcome) -> Value {
        outcome.pre_tool_use_reply()
    }

    fn has_own_prompt(&self, _: Option<&Tool>) -> bool {
        false
    }

    fn audience(&self, host: &Host<'_>, call: &ToolCall) -> Audience {
        let (Ok(sandbox), Ok(arguments)) = (Sandbox::of(host, call), host.arguments()) else {
            return Audience::Unknown;
        };
        // In both cases Codex answers a question by itself.
        if sandbox.never_asks || arguments.has(&["exec", "e"]) {
            Audience::Nobody
        } else {
            Audience::Person
        }
    }

    fn tools(&self) -> &'static [(&'static str, Tool)] {
        TOOLS
    }

    fn rule_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        files_in(&settings_folder(host, project).join("rules"), "rules")
    }

    fn read_rules(&self, _: &Utf8Path, text: &str) -> Result<Vec<ClientRule>, Error> {
        Ok(rules::read(text))
    }

    fn add_limits(&self, host: &Host<'_>, call: &ToolCall, it: &mut Limits) -> Result<(), Error> {
        let sandbox = Sandbox::of(host, call)?;
        if sandbox.is_read_only {
            it.mode = Mode::ReadOnly;
        }
        it.is_sandboxed = true;
        it.rules.extend(sandbox.denials);
        Ok(())
    }

    fn extra_folders(&self, host: &Host<'_>, call: &ToolCall) -> Result<Vec<Utf8PathBuf>, Error> {
        Ok(Sandbox::of(host, call)?.extra_folders)
    }

    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error> {
        setup::recipe(host)
    }

    fn caveats(&self) -> &'static [&'static str] {
        &["Its read-only sandbox stays read-only: the model cannot ask to leave it."]
    }

    fn settings_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let folder = settings_folder(host, project);
        vec![folder.join("config.toml"), folder.join("hooks.json")]
    }

    fn user_obstacles(&self, host: &Host<'_>) -> Result<Vec<String>, Error> {
        setup::obstacles(host)
    }
}

fn settings_folder(host: &Host<'_>, project: Option<&Utf8Path>) -> Utf8PathBuf {
    project.map_or(host.folder.clone(), |project| project.join(".codex"))
}
