//! The programs that a client starts by itself, and so outside pari's sandbox.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use serde_json::Value;

use crate::document::{Document, strings};
use crate::setup::hook_slot::is_ours;

/// The tables in which clients name programs, and what each entry is.
const TABLES: [(&str, &str); 5] = [
    ("mcpServers", "server"),
    ("mcp_servers", "server"),
    ("mcp", "server"),
    ("formatter", "formatter"),
    ("lsp", "language server"),
];

/// Each server, hook, formatter and plugin that these settings files name, less pari's own.
pub(super) fn programs(files: &[Utf8PathBuf], project: Option<&str>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    // A file that does not parse starts nothing.
    for settings in files.iter().filter_map(|file| Document::load(file).ok()) {
        gather(&settings, &mut found);
        // The user's file may have a section for each project.
        if let Some(project) = project {
            gather(&settings["projects"][project], &mut found);
        }
    }
    found
}

fn gather(settings: &Value, found: &mut BTreeSet<String>) {
    for (table, kind) in TABLES {
        for (name, entry) in settings[table].as_object().into_iter().flatten() {
            let is_off = entry["enabled"] == false || entry["disabled"] == true;
            if !entry["command"].is_null() && !is_off && !runs_pari(entry) {
                found.insert(format!("the {kind} {name}"));
            }
        }
        if settings[table] == true {
            found.insert(format!("its built-in {kind}s"));
        }
    }
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            let hooks =
                group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
            if hooks.iter().any(|hook| !is_ours(hook)) {
                found.insert(format!("a {event} hook"));
            }
        }
    }
    for list in ["plugin", "extensions", "packages"] {
        found.extend(strings(&settings[list]).map(|name| format!("the plugin {name}")));
    }
    if settings["statusLine"]["command"].is_string() {
        found.insert("its status line".to_owned());
    }
}

/// The hook's own server, `pari mcp` and `pari server NAME` all keep to pari's rules.
fn runs_pari(server: &Value) -> bool {
    let program = strings(&server["command"]).next().and_then(|path| path.rsplit('/').next());
    program == Some("pari")
}
