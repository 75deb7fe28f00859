//! Gemini CLI. Its hook is a command, and its own prompt asks pari's questions.

mod rules;
mod setup;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::Access::{self, Read, Write};
use pari_engine::Project;
use serde_json::{Value, json};

use crate::adapter::Adapter;
use crate::client_rule::{ClientRule, Limits};
use crate::document::{Document, files_in, read_text, strings};
use crate::error::Error;
use crate::event::{Audience, Outcome, ToolCall};
use crate::host::Host;
use crate::own_files::{Places, is_among};
use crate::setup::recipe::Recipe;
use crate::tool::{Files, Shell, Tool};

pub(crate) struct Gemini;

const TOOLS: &[(&str, Tool)] = &[
    ("run_shell_command", Tool::Shell(Shell::In("dir_path"))),
    ("read_file", Tool::reads("file_path")),
    ("list_directory", Tool::reads("dir_path")),
    ("read_many_files", Tool::Unjudgeable),
    ("write_file", Tool::writes("file_path")),
    ("replace", Tool::writes("file_path")),
    ("grep_search", Tool::Files(Files::Grep("dir_path"))),
    ("search_file_content", Tool::Files(Files::Grep("dir_path"))),
    ("glob", Tool::Files(Files::Glob("dir_path"))),
    ("web_fetch", Tool::Fetch("prompt")),
    ("ask_user", Tool::Harmless),
    ("exit_plan_mode", Tool::Harmless),
    ("get_internal_docs", Tool::Harmless),
    ("write_todos", Tool::Harmless),
];

/// Its tools cannot use `/tmp`, and it holds them to the one folder in `tmp` that is this project's.
const OWN_FILES: Places = &[("tmp/*", Write), ("GEMINI.md", Write), ("skills", Read)];

impl Adapter for Gemini {
    fn record(&self) -> &'static Record {
        &pari_clients::GEMINI
    }

    fn tested_version(&self) -> &'static str {
        "0.72.0"
    }

    /// A hook's `allow` skips none of Gemini's own prompts.
    fn reply(&self, outcome: Outcome) -> Value {
        outcome.reply(|fields| {
            json!({
                "decision": fields.decision,
                "reason": fields.reason,
                // Its prompt shows this, and not the reason.
                "systemMessage": fields.reason.as_ref().filter(|_| fields.decision == Some("ask")),
                "hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": fields.input},
            })
        })
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("GEMINI_PROJECT_DIR")
    }

    /// Without a screen, it ends its whole run at a question.
    fn audience(&self, host: &Host<'_>, _: &ToolCall) -> Audience {
        Audience::nobody_if(host.arguments().is_ok_and(|it| it.has(&["-p", "--prompt"])))
    }

    fn tools(&self) -> &'static [(&'static str, Tool)] {
        TOOLS
    }

    fn is_mcp(&self, call: &ToolCall) -> bool {
        call.tool_name.starts_with("mcp_")
    }

    /// It runs the programs that it has downloaded to `tmp/bin`.
    fn is_own_file(&self, host: &Host<'_>, access: Access, path: &Utf8Path) -> bool {
        is_among(OWN_FILES, &host.folder, access, path)
            && !path.starts_with(host.folder.join("tmp/bin"))
    }

    fn may_misread(&self, path: &Utf8Path) -> bool {
        has_percent_escape(path)
    }

    /// It lets the model write its user's context file, and may be told to work in `/tmp` too.
    fn context_folders(&self, host: &Host<'_>, it: &Project) -> Result<Vec<Utf8PathBuf>, Error> {
        Ok(vec![it.private_tmp()?, host.folder.clone()])
    }

    fn rule_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let folder = project.map_or(host.folder.clone(), |project| project.join(".gemini"));
        let mut files = files_in(&folder.join("policies"), "toml");
        files.push(folder.join("settings.json"));
        if project.is_none() {
            files.extend(files_in(&Utf8Path::new(rules::SYSTEM_FOLDER).join("policies"), "toml"));
        }
        files
    }

    fn read_rules(&self, file: &Utf8Path, text: &str) -> Result<Vec<ClientRule>, Error> {
        Ok(rules::read(file, &Document::data(file, text)?))
    }

    /// Its plan mode needs nothing here: the policy that allows wrapped commands leaves it out.
    fn add_limits(&self, host: &Host<'_>, _: &ToolCall, it: &mut Limits) -> Result<(), Error> {
        let given = host.arguments()?.values(&["--policy", "--admin-policy"]);
        for path in given.iter().flat_map(|list| list.split(',')).map(|it| host.absolute(it)) {
            for file in if path.is_dir() { files_in(&path, "toml") } else { vec![path] } {
                it.rules.extend(self.read_rules(&file, &read_text(&file)?.unwrap_or_default())?);
            }
        }
        Ok(())
    }

    fn extra_folders(&self, host: &Host<'_>, _: &ToolCall) -> Result<Vec<Utf8PathBuf>, Error> {
        included_directories(host)
    }

    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error> {
        setup::recipe(host)
    }

    fn caveats(&self) -> &'static [&'static str] {
        &["Its own sandbox is switched off, as pari's cannot start inside it. Its file tools and \
             MCP servers then run on the host."]
    }

    fn user_obstacles(&self, host: &Host<'_>) -> Result<Vec<String>, Error> {
        setup::user_obstacles(host)
    }

    fn project_obstacles(&self, host: &Host<'_>, root: &Utf8Path) -> Result<Vec<String>, Error> {
        setup::project_obstacles(host, root)
    }

    fn doctors_notes(&self, project: &Project) -> Result<Vec<String>, Error> {
        let folders = format!("/tmp,{}", project.private_tmp()?);
        let fix = pari_bash::join(&["gemini", "--include-directories", &folders]);
        Ok(vec![format!("its file tools refuse /tmp\nfix: {fix}")])
    }
}

/// Whether a client that decodes a path as a URL would change it.
pub(crate) fn has_percent_escape(path: &Utf8Path) -> bool {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    path.as_str().split('%').skip(1).any(is_escape)
}

/// The folders that the user's own settings and `--include-directories` add to the workspace.
pub(crate) fn included_directories(host: &Host<'_>) -> Result<Vec<Utf8PathBuf>, Error> {
    let settings = Document::load(&host.folder.join("settings.json")).unwrap_or_default();
    let given = host.arguments()?.values(&["--include-directories", "--add-dir"]);
    let given = given.iter().flat_map(|list| list.split(','));
    let all = strings(&settings["context"]["includeDirectories"]).chain(given);
    Ok(all.map(|folder| host.absolute(folder.trim())).collect())
}
