//! OpenCode, and the clients that are built on it. A plugin calls pari's hook.

mod rules;

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::Access::{self, Read, Write};
use serde_json::{Value, json};

use crate::adapter::Adapter;
use crate::client_rule::{ClientRule, Limits, Mode};
use crate::document::Document;
use crate::error::Error;
use crate::event::{Audience, Outcome, ToolCall};
use crate::host::Host;
use crate::own_files::{Places, is_among};
use crate::setup::recipe::{Content, HEADER, Recipe};
use crate::tool::{Files, Shell, Tool};

/// A client with OpenCode's tools, settings and plugins. Its files carry the name in its record.
pub(crate) struct OpenCode {
    pub(crate) record: &'static Record,
    pub(crate) tested_version: &'static str,
    /// Its built-in agents that are meant to change nothing.
    pub(crate) read_only_agents: &'static [&'static str],
}

pub(crate) const OPENCODE: OpenCode = OpenCode {
    record: &pari_clients::OPENCODE,
    tested_version: "1.19.5",
    read_only_agents: &["plan"],
};

const TOOLS: &[(&str, Tool)] = &[
    ("bash", Tool::Shell(Shell::In("workdir"))),
    ("read", Tool::reads("filePath")),
    ("lsp", Tool::reads("filePath")),
    ("write", Tool::writes("filePath")),
    ("edit", Tool::writes("filePath")),
    ("apply_patch", Tool::Files(Files::Patch("patchText"))),
    ("grep", Tool::Files(Files::Grep("path"))),
    ("glob", Tool::Files(Files::Glob("path"))),
    ("webfetch", Tool::Fetch("url")),
    ("question", Tool::Harmless),
    ("task", Tool::Harmless),
    ("todowrite", Tool::Harmless),
];

const OWN_SETTINGS: Places = &[("skill", Read), ("skills", Read)];
const OWN_DATA: Places = &[("plans", Write), ("tool-output", Read)];

impl OpenCode {
    /// In a repository, its plans are Markdown files beside its settings.
    fn is_plan(&self, host: &Host<'_>, access: Access, path: &Utf8Path) -> bool {
        let plans = format!(".{}/plans", self.record.name);
        if path.extension() != Some("md") || !path.parent().is_some_and(|it| it.ends_with(&plans)) {
            return false;
        }
        let mut above = host.surroundings.folder.ancestors();
        above.find(|folder| folder.join(".git").exists()).is_some_and(|work_tree| {
            path.starts_with(work_tree.join(&plans))
                && is_among(&[("*/plans", Write)], work_tree, access, path)
        })
    }
}

impl Adapter for OpenCode {
    fn record(&self) -> &'static Record {
        self.record
    }

    fn tested_version(&self) -> &'static str {
        self.tested_version
    }

    fn reply(&self, outcome: Outcome) -> Value {
        outcome.plugin_reply()
    }

    /// The plugin marks a command so that a permission rule asks about it. A path cannot be marked.
    fn has_own_prompt(&self, tool: Option<&Tool>) -> bool {
        matches!(tool, Some(Tool::Shell(_)))
    }

    /// Without a screen, it ends its whole run at a question.
    fn audience(&self, host: &Host<'_>, _: &ToolCall) -> Audience {
        Audience::nobody_if(host.arguments().is_ok_and(|it| it.has(&["run"])))
    }

    fn tools(&self) -> &'static [(&'static str, Tool)] {
        TOOLS
    }

    /// The plugin says so, as such a tool's name does not.
    fn is_mcp(&self, call: &ToolCall) -> bool {
        call.more["is_mcp"] == true
    }

    fn is_own_file(&self, host: &Host<'_>, access: Access, path: &Utf8Path) -> bool {
        let data = host.named_folder("XDG_DATA_HOME").unwrap_or(host.home.join(".local/share"));
        is_among(OWN_SETTINGS, &host.folder, access, path)
            || is_among(OWN_DATA, &data.join(self.record.name), access, path)
            || self.is_plan(host, access, path)
    }

    fn searches_around_files(&self) -> bool {
        true
    }

    fn rule_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let name = self.record.name;
        let in_folder =
            |folder: &Utf8Path| ["json", "jsonc"].map(|it| folder.join(format!("{name}.{it}")));
        match project {
            Some(root) => [in_folder(&root.join(format!(".{name}"))), in_folder(root)].concat(),
            None => [&[host.folder.join("config.json")], &in_folder(&host.folder)[..]].concat(),
        }
    }

    fn read_rules(&self, file: &Utf8Path, text: &str) -> Result<Vec<ClientRule>, Error> {
        Ok(rules::in_settings(&Document::data(file, text)?))
    }

    /// The plugin sends the rules of the agent in use, merged and in order, which the files lack.
    fn add_limits(&self, _: &Host<'_>, call: &ToolCall, it: &mut Limits) -> Result<(), Error> {
        it.rules = rules::in_order(&call.more["shell_rules"]);
        if self.read_only_agents.contains(&call.permission_mode.as_str()) {
            it.mode = Mode::ReadOnly;
        }
        Ok(())
    }

    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error> {
        let name = self.record.name;
        let values = json!({
            "pari": host.binary,
            "name": name,
            "projects": host.projects_folder()?,
            "readOnlyAgents": self.read_only_agents,
        });
        let code = include_str!("plugin.js");
        let text = format!(
            "// {HEADER}\nconst {{ pari, name, projects, readOnlyAgents }} = {values}\n{code}"
        );
        Ok(vec![(host.folder.join("plugins/pari.js"), Content::Whole(text))])
    }
}
