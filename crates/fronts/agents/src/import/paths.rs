//! A client's rules on paths. They hold for its file tools, and pari's hold for every program.

use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Access;
use pari_git::{Repository, host_view};
use pari_grant::PathPattern;
use pari_paths::ProjectScan;
use pari_rules::Rule;

use super::skipped::{Outcome, Skipped};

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

/// The extensions of files that a compiler or an interpreter loads.
const SOURCES: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "ex", "go", "h", "hpp", "java", "js", "jsx", "kt", "lua", "mjs",
    "php", "py", "rb", "rs", "scala", "svelte", "swift", "ts", "tsx", "vue",
];

/// The source files that git tracks in `project`, relative to it.
pub(super) fn tracked_sources(project: &Utf8Path) -> Vec<Utf8PathBuf> {
    let Some(repository) = Repository::discover(project, &host_view) else { return Vec::new() };
    let entries = project.read_dir().into_iter().flatten().flatten();
    let tops: Vec<_> = entries.map(|entry| entry.path()).collect();
    let tops: Vec<&Path> = tops.iter().map(AsRef::as_ref).collect();
    let tracked = pari_git::staged_within(&repository, &tops, &host_view).into_iter();
    let tracked = tracked.filter_map(|(path, _)| {
        Utf8Path::from_path(path.strip_prefix(project).ok()?).map(Utf8Path::to_owned)
    });
    tracked.filter(|path| path.extension().is_some_and(|it| SOURCES.contains(&it))).collect()
}

/// The rules for a client's deny of `pattern`, in a project that has these `sources`.
pub(super) fn translate(access: Access, pattern: &str, sources: &[Utf8PathBuf]) -> Vec<Outcome> {
    if is_worked_on(pattern) {
        return vec![Err(Skipped::WorkedOn)];
    }
    if access == Access::Write {
        return paths(pattern, Rule::DenyWrite);
    }
    let outcomes = paths(pattern, Rule::DenyRead);
    let hides_a_source = outcomes.iter().any(|outcome| match outcome {
        Ok(Rule::DenyRead(hidden)) => sources.iter().any(|source| hidden.covers(source)),
        _ => false,
    });
    if hides_a_source || could_match_sources(pattern) {
        return vec![Err(Skipped::CouldBeCode)];
    }
    outcomes
}

/// Whether a pattern would hide code in some project, as `*token*` hides `tokenizer.py`.
fn could_match_sources(pattern: &str) -> bool {
    if pattern.starts_with("//") || pattern.starts_with('~') {
        return false;
    }
    let name = pattern.rsplit('/').find(|name| !name.trim_matches('*').is_empty()).unwrap_or("");
    // Source files are not called `.env*` or `id_rsa*`.
    let is_open_ended = name.ends_with('*') && !name.contains(".env") && !name.starts_with("id_");
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    (is_open_ended && !name.starts_with('.')) || extension.is_some_and(|it| SOURCES.contains(&it))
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

/// Clients' paths are those of `.gitignore`, with `//` for the machine's root.
fn paths(path: &str, rule: fn(PathPattern) -> Rule) -> Vec<Outcome> {
    let rule = |path: &str| {
        if path.contains(['?', '[', '{', '!']) {
            return Err(Skipped::HookOnly);
        }
        path.parse().map(rule).map_err(|_| Skipped::HookOnly)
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
    let mut rules = Vec::new();
    if ProjectScan::looks_for(project, &everywhere.anchored("/home".into(), project)) {
        rules.extend([rule(&everywhere.to_string()), Err(Skipped::NotInDependencies)]);
    } else {
        // Elsewhere a `**` is walked before each command, and a large folder would stop them all.
        rules.extend([rule(&format!("{top}{name}")), rule(&format!("{top}*/{name}"))]);
        if ["/", "~/"].contains(&top) {
            rules.push(rule(&format!("**/{name}")));
        }
        rules.push(Err(Skipped::Shallow));
    }
    if rules.contains(&Err(Skipped::HookOnly)) {
        rules = vec![Err(Skipped::HookOnly)];
    }
    rules
}
