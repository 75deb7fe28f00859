//! Claude Code. Its hook is a call to pari's MCP server, which can show pari's own choices.

pub(crate) mod rules;
pub(crate) mod setup;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::Access::{self, Read, Write};
use pari_engine::Surroundings;
use serde_json::Value;

use crate::adapter::Adapter;
use crate::client_rule::{ClientRule, Effect, Limits, Mode};
use crate::document::{Document, files_in, strings};
use crate::error::Error;
use crate::event::{Audience, Outcome, ToolCall};
use crate::host::Host;
use crate::own_files::{Places, is_among};
use crate::setup::recipe::Recipe;
use crate::tool::{Files, Shell, Tool};

pub(crate) struct Claude;

const TOOLS: &[(&str, Tool)] = &[
    ("Bash", Tool::Shell(Shell::Lasting)),
    ("Monitor", Tool::Shell(Shell::Watching)),
    ("PowerShell", Tool::Unjudgeable),
    ("Read", Tool::reads("file_path")),
    ("LSP", Tool::reads("filePath")),
    ("Write", Tool::writes("file_path")),
    ("Edit", Tool::writes("file_path")),
    ("MultiEdit", Tool::writes("file_path")),
    ("NotebookEdit", Tool::writes("notebook_path")),
    ("Grep", Tool::Files(Files::Grep("path"))),
    ("Glob", Tool::Files(Files::Glob("path"))),
    ("Workflow", Tool::Files(Files::Optional("scriptPath"))),
    ("WebFetch", Tool::Fetch("url")),
    ("AskUserQuestion", Tool::Harmless),
    ("EnterWorktree", Tool::Harmless),
    ("ExitPlanMode", Tool::Harmless),
    ("ReportFindings", Tool::Harmless),
    ("TaskCreate", Tool::Harmless),
    ("TaskUpdate", Tool::Harmless),
    ("TodoWrite", Tool::Harmless),
];

const OWN_FILES: Places = &[
    ("plans", Write),
    ("projects/*/memory", Write),
    ("agent-memory", Write),
    ("projects/*/*/tool-results", Read),
    ("projects/*/*/workflows", Read),
    ("CLAUDE.md", Read),
    ("plugins/cache", Read),
    ("skills", Read),
];

/// The output of background commands, in the host's temporary folder.
const OWN_TEMPORARY_FILES: Places =
    &[("claude-*/*/*/tasks", Read), ("claude-*/bundled-skills", Read)];

const MANAGED_FOLDER: &str = "/etc/claude-code";

/// The modes in which it edits files without a question.
const EDITING_MODES: [&str; 3] = ["acceptEdits", "auto", "bypassPermissions"];

impl Adapter for Claude {
    fn record(&self) -> &'static Record {
        &pari_clients::CLAUDE
    }

    fn tested_version(&self) -> &'static str {
        "2.1.358"
    }

    fn reply(&self, outcome: Outcome) -> Value {
        outcome.pre_tool_use_reply()
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    fn audience(&self, host: &Host<'_>, call: &ToolCall) -> Audience {
        match host.variable("CLAUDE_CODE_ENTRYPOINT") {
            _ if call.permission_mode == "dontAsk" => Audience::Nobody,
            Some("cli") => Audience::Person,
            _ => Audience::Unknown,
        }
    }

    fn tools(&self) -> &'static [(&'static str, Tool)] {
        TOOLS
    }

    fn is_own_file(&self, host: &Host<'_>, access: Access, path: &Utf8Path) -> bool {
        let tmp = host.named_folder("CLAUDE_CODE_TMPDIR").or(host.named_folder("TMPDIR"));
        is_among(OWN_FILES, &host.folder, access, path)
            || is_among(OWN_TEMPORARY_FILES, &tmp.unwrap_or("/tmp".into()), access, path)
    }

    /// `Edit` looks for its file before it calls the hook.
    fn advice_on_tmp(&self, path: &str, on_host: &Utf8Path) -> Option<String> {
        Some(format!(
            "pari: Edit knows this file only as {on_host:?}; commands know it as {path:?}"
        ))
    }

    fn restore_environment(&self, surroundings: &mut Surroundings) {
        if let Err(error) = supply_ripgrep(surroundings) {
            log::debug!("commands do not get Claude Code's ripgrep: {error}");
        }
    }

    fn rule_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let folder = project.map_or(host.folder.clone(), |project| project.join(".claude"));
        let mut files = vec![folder.join("settings.json"), folder.join("settings.local.json")];
        if project.is_none() {
            let managed = Utf8Path::new(MANAGED_FOLDER);
            files.push(managed.join("managed-settings.json"));
            files.extend(files_in(&managed.join("managed-settings.d"), "json"));
        }
        files
    }

    fn read_rules(&self, file: &Utf8Path, text: &str) -> Result<Vec<ClientRule>, Error> {
        rules::read(file, &Document::data(file, text)?)
    }

    fn add_limits(&self, host: &Host<'_>, call: &ToolCall, it: &mut Limits) -> Result<(), Error> {
        it.mode = match call.permission_mode.as_str() {
            "plan" => Mode::ReadOnly,
            "dontAsk" => Mode::AllowedOnly,
            _ => Mode::Ordinary,
        };
        let arguments = host.arguments()?;
        for (effect, names) in [
            (Effect::Deny, ["--disallowedTools", "--disallowed-tools"]),
            (Effect::Allow, ["--allowedTools", "--allowed-tools"]),
        ] {
            it.rules.extend(rules::from_option(effect, &arguments.lists(&names)));
        }
        // Any file can switch the sandbox on. One that would switch it off again is not believed.
        let project = host.named_folder("CLAUDE_PROJECT_DIR");
        let project = project.as_ref().unwrap_or(&host.surroundings.folder);
        let files = [self.rule_files(host, None), self.rule_files(host, Some(project))].concat();
        let mut all: Vec<_> = files.iter().filter_map(|file| Document::load(file).ok()).collect();
        for given in arguments.values(&["--settings"]) {
            let source = Utf8Path::new("--settings");
            let settings = if given.trim_start().starts_with('{') {
                Document::data(source, given)?
            } else {
                Document::load(&host.absolute(given))?
            };
            it.rules.extend(rules::read(source, &settings)?);
            all.push(settings);
        }
        it.is_sandboxed = all.iter().any(|settings| settings["sandbox"]["enabled"] == true);
        Ok(())
    }

    fn extra_folders(&self, host: &Host<'_>, _: &ToolCall) -> Result<Vec<Utf8PathBuf>, Error> {
        // A project's own list is someone else's wish, which only an import can accept.
        let settings = Document::load(&host.folder.join("settings.json")).unwrap_or_default();
        let saved = strings(&settings["permissions"]["additionalDirectories"]);
        let given = host.arguments()?.lists(&["--add-dir"]);
        Ok(saved.chain(given).map(|folder| host.absolute(folder)).collect())
    }

    fn is_preapproved(&self, call: &ToolCall, access: Access) -> bool {
        match access {
            Read => call.permission_mode != "dontAsk",
            Write => EDITING_MODES.contains(&call.permission_mode.as_str()),
        }
    }

    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error> {
        setup::recipe(host)
    }

    fn caveats(&self) -> &'static [&'static str] {
        &[
            "Auto mode's classifier no longer reviews shell commands.",
            "pari cannot see a folder that `/add-dir` adds, or a deny rule of a skill or the SDK.",
        ]
    }

    fn settings_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let servers = project.map_or_else(|| setup::state_file(host), |it| it.join(".mcp.json"));
        [self.rule_files(host, project), vec![servers]].concat()
    }

    fn user_obstacles(&self, host: &Host<'_>) -> Result<Vec<String>, Error> {
        setup::obstacles(host)
    }
}

/// Where `rg` is not installed, Claude Code defines it as a shell function that runs its own binary
/// under that name. A wrapped command has no such function, so it gets a symlink on its `PATH`.
fn supply_ripgrep(surroundings: &mut Surroundings) -> Result<(), Box<dyn std::error::Error>> {
    let variable = |name| pari_git::variable(&surroundings.variables, name);
    let Some(program) = variable("CLAUDE_CODE_EXECPATH").map(Utf8Path::new) else { return Ok(()) };
    let search = variable("PATH").unwrap_or_default();
    if which::which_in("rg", Some(search), &surroundings.folder).is_ok() {
        return Ok(());
    }
    // One folder for each binary, so that the symlink never has to change.
    let folder = surroundings.home()?.join(".cache/pari-rg").join(pari_store::project_key(program));
    if !folder.join("rg").is_symlink() {
        pari_os::create_private_folder(&folder)?;
        std::os::unix::fs::symlink(program, folder.join("rg"))?;
    }
    let search = format!("{search}:{folder}");
    surroundings.variables.insert("PATH".into(), search.into());
    Ok(())
}
