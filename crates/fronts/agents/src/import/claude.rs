//! The `permissions` in Claude Code's settings.

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::PathPattern;
use pari_paths::ProjectScan;
use pari_rules::Rule;
use serde_json::Value;

use super::{Effect, Import, Left, Outcome, wildcards};
use crate::Error;

/// What git, package managers and builds make.
const MADE: &[&str] = &[
    ".git",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nuxt",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".venv",
    "__pycache__",
    "build",
    "coverage",
    "dist",
    "node_modules",
    "obj",
    "out",
    "site-packages",
    "target",
    "vendor",
    "venv",
];

/// How the names of lock files end.
const LOCKS: &[&str] = &[".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json", "go.sum"];

pub(super) fn read(file: &Utf8Path, settings: &Value, import: &mut Import) -> Result<(), Error> {
    let permissions = &settings["permissions"];
    for (name, effect) in [("deny", Effect::Deny), ("ask", Effect::Ask), ("allow", Effect::Allow)] {
        let entries = match &permissions[name] {
            Value::Null => Vec::new(),
            list => serde_json::from_value::<Vec<String>>(list.clone()).map_err(|_| {
                Error::file(file, format!("permissions.{name} is not a list of rules"))
            })?,
        };
        for entry in entries {
            import.take(&format!("{name} {entry}"), translate(effect, entry.trim()));
        }
    }
    Ok(())
}

fn translate(effect: Effect, entry: &str) -> Vec<Outcome> {
    let parts = entry.strip_suffix(')').and_then(|entry| entry.split_once('('));
    let (tool, subject) = parts.map_or((entry, None), |(tool, subject)| (tool, Some(subject)));
    match (tool, subject, effect) {
        ("Bash", ..) => bash(effect, subject.unwrap_or("*")),
        ("Read" | "Edit" | "Write", Some(path), Effect::Deny) if is_worked_on(path) => {
            vec![Err(Left::WorkedOn)]
        }
        ("Read", Some(path), Effect::Deny) => paths(path, Rule::DenyRead),
        ("Edit" | "Write", Some(path), Effect::Deny) => paths(path, Rule::DenyWrite),
        ("WebFetch", Some(site), Effect::Deny) => {
            let host = site.strip_prefix("domain:").and_then(|host| host.parse().ok());
            vec![host.map(Rule::DenyNet).ok_or(Left::Elsewhere)]
        }
        _ => vec![Err(Left::Elsewhere)],
    }
}

fn bash(effect: Effect, subject: &str) -> Vec<Outcome> {
    let subject = subject.replace(r"\(", "(").replace(r"\)", ")");
    let subject = subject.strip_suffix(":*").map_or(subject.clone(), |start| format!("{start} *"));
    wildcards::translate(effect, &subject)
}

/// People deny these to keep the model's file tools off them. pari's rule would hold for git, the
/// compiler and the package manager too.
fn is_worked_on(path: &str) -> bool {
    let is_in_projects = !path.starts_with("//") && !path.starts_with('~') || path.contains("**/");
    let mut names = path.split('/').filter(|name| !name.trim_matches('*').is_empty());
    let is_made = |name: &str| {
        let name = name.trim_end_matches('*');
        MADE.contains(&name) || LOCKS.iter().any(|end| name.ends_with(end))
    };
    is_in_projects
        && (names.next_back().is_some_and(is_made)
            || names.any(|name| [".git", "node_modules"].contains(&name)))
}

/// Claude Code's paths are those of `.gitignore`, with `//` for the machine's root.
fn paths(path: &str, rule: fn(PathPattern) -> Rule) -> Vec<Outcome> {
    let rule = |path: &str| match path.contains(['?', '[', '{', '!']) {
        true => Err(Left::Unenforced),
        false => path.parse().map(rule).map_err(|_| Left::Unenforced),
    };
    let path = path.trim_end_matches("/**").trim_end_matches('/');
    let anchored = path.strip_prefix('/').or(path.strip_prefix("./"));
    let path = anchored.unwrap_or(path);
    let (top, name) = match path.split_once("**/") {
        Some(split) => split,
        None if anchored.is_none() && !path.contains('/') && !["~", "**"].contains(&path) => {
            ("", path)
        }
        None => return vec![rule(if path == "**" { "." } else { path })],
    };
    let everywhere = PathPattern::from(Utf8PathBuf::from(format!("{top}**/{name}")));
    let project = Utf8Path::new("/project");
    let mut rules =
        match ProjectScan::looks_for(project, &everywhere.anchored("/home".into(), project)) {
            true => vec![rule(&everywhere.to_string()), Err(Left::NotInDependencies)],
            // Elsewhere a `**` is walked before each command, and a large folder would stop them all.
            false => {
                let mut near = vec![format!("{top}{name}"), format!("{top}*/{name}")];
                near.extend(["/", "~/"].contains(&top).then(|| format!("**/{name}")));
                near.iter().map(|path| rule(path)).chain([Err(Left::Shallow)]).collect()
            }
        };
    if rules.contains(&Err(Left::Unenforced)) {
        rules = vec![Err(Left::Unenforced)];
    }
    rules
}
