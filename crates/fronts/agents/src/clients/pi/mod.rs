//! pi. An extension calls pari's MCP server, and shows pari's own choices. pi has no rules or
//! modes of its own.

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::Access::{self, Read};
use serde_json::{Value, json};

use crate::adapter::Adapter;
use crate::error::Error;
use crate::event::{Audience, Outcome, ToolCall};
use crate::host::Host;
use crate::own_files::is_among;
use crate::setup::recipe::{Content, HEADER, Recipe};
use crate::tool::{Files, Shell, Tool};

pub(crate) struct Pi;

const TOOLS: &[(&str, Tool)] = &[
    ("bash", Tool::Shell(Shell::Here)),
    ("powershell", Tool::Unjudgeable),
    ("read", Tool::reads("path")),
    ("write", Tool::writes("path")),
    ("edit", Tool::writes("path")),
    ("ls", Tool::Files(Files::List("path"))),
    ("grep", Tool::Files(Files::Grep("path"))),
    ("find", Tool::Files(Files::Glob("path"))),
    // Its script can only call other tools, each of which comes here.
    ("codemode", Tool::Harmless),
];

impl Adapter for Pi {
    fn record(&self) -> &'static Record {
        &pari_clients::PI
    }

    fn tested_version(&self) -> &'static str {
        "1.12.0"
    }

    fn reply(&self, outcome: Outcome) -> Value {
        outcome.plugin_reply()
    }

    fn has_own_prompt(&self, _: Option<&Tool>) -> bool {
        false
    }

    fn audience(&self, _: &Host<'_>, call: &ToolCall) -> Audience {
        if call.more["has_screen"] == true { Audience::Person } else { Audience::Nobody }
    }

    fn tools(&self) -> &'static [(&'static str, Tool)] {
        TOOLS
    }

    fn is_own_file(&self, host: &Host<'_>, access: Access, path: &Utf8Path) -> bool {
        // The whole of a long output is saved in the host's temporary folder.
        let tmp = host.named_folder("TMPDIR").unwrap_or("/tmp".into());
        is_among(&[("skills", Read)], &host.folder, access, path)
            || is_among(&[("pi-bash-*.log", Read)], &tmp, access, path)
    }

    /// For a file that is missing, it tries other spaces, apostrophes and accents.
    fn may_misread(&self, path: &Utf8Path) -> bool {
        let text = path.as_str();
        let upper = text.to_ascii_uppercase();
        let has_variants = !text.is_ascii()
            || text.contains('\'')
            || upper.contains(" AM.")
            || upper.contains(" PM.");
        has_variants && !path.exists()
    }

    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error> {
        let code = include_str!("extension.js");
        let text = format!("// {HEADER}\nconst pari = {}\n{code}", json!(host.binary));
        Ok(vec![(host.folder.join("extensions/pari.js"), Content::Whole(text))])
    }

    fn settings_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        let folder = project.map_or(host.folder.clone(), |root| root.join(".pi"));
        vec![folder.join("settings.json"), folder.join("mcp.json")]
    }
}
