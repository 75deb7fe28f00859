//! Which files of a project steer an agent, and which changes to them may stay.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::clients::{Client, Harm};
use crate::mend::is_linked;
use crate::snapshot::{Body, Folder, Item, Role, Scanner, Snapshot};
use crate::subject::Change;
use crate::{Allowed, Why};

/// A watched name, and those below it.
struct ResolvedPath(&'static str, Role, &'static [ResolvedPath]);

const fn folder(name: &'static str, inside: &'static [ResolvedPath]) -> ResolvedPath {
    ResolvedPath(name, Role::Passage, inside)
}

const fn file(name: &'static str, client: Client) -> ResolvedPath {
    ResolvedPath(name, Role::Settings(client), &[])
}

const fn code(name: &'static str) -> ResolvedPath {
    ResolvedPath(name, Role::Code(Harm::RunsProgram), &[])
}

/// Code that runs in the client after pari's own, and can undo its work.
const fn plugins(name: &'static str) -> ResolvedPath {
    ResolvedPath(name, Role::Code(Harm::SwitchesOff), &[])
}

const fn library(name: &'static str) -> ResolvedPath {
    ResolvedPath(name, Role::Library, &[])
}

const SPOTS: &[ResolvedPath] = &[
    folder(
        ".claude",
        &[
            file("settings.json", Client::Claude),
            file("settings.local.json", Client::Claude),
            code("hooks"),
            library("agents"),
            library("commands"),
            library("skills"),
        ],
    ),
    folder(
        ".codex",
        &[
            file("config.toml", Client::Codex),
            file("hooks.json", Client::Other),
            code("hooks"),
            code("rules"),
            library("agents"),
            library("skills"),
        ],
    ),
    folder(
        ".cursor",
        &[file("hooks.json", Client::Other), file("mcp.json", Client::Other), code("hooks")],
    ),
    folder(
        ".gemini",
        &[
            file("settings.json", Client::Gemini),
            code(".env"),
            code("hooks"),
            code("policies"),
            code("sandbox.Dockerfile"),
            code("sandbox.bashrc"),
            library("agents"),
            library("commands"),
            library("extensions"),
            library("skills"),
        ],
    ),
    folder(
        ".github",
        &[
            folder(
                "copilot",
                &[
                    file("settings.json", Client::Claude),
                    file("settings.local.json", Client::Claude),
                ],
            ),
            code("hooks"),
        ],
    ),
    file(".mcp.json", Client::Other),
    folder(
        ".opencode",
        &[
            file("opencode.json", Client::OpenCode),
            file("opencode.jsonc", Client::OpenCode),
            file("package.json", Client::OpenCode),
            plugins("plugin"),
            plugins("plugins"),
            code("tool"),
            code("tools"),
            library("agent"),
            library("agents"),
            library("command"),
            library("commands"),
        ],
    ),
    file("opencode.json", Client::OpenCode),
    file("opencode.jsonc", Client::OpenCode),
];

pub(crate) fn scan(scanner: &mut Scanner<'_>, project: &Folder) {
    scan_spots(scanner, project, SPOTS);
}

fn scan_spots(scanner: &mut Scanner<'_>, parent: &Folder, spots: &[ResolvedPath]) {
    // What the client's own runs of its hooks leave behind.
    let is_source = |name: &[u8]| {
        !matches!(name, b"node_modules" | b"__pycache__" | b".venv")
            && !name.ends_with(b".log")
            && !name.ends_with(b".jsonl")
    };
    for &ResolvedPath(name, role, inside) in spots {
        if let Role::Code(_) = role {
            scanner.tree(parent, name.as_ref(), role, is_source);
        } else if let Some(folder) = scanner.visit(parent, name, role) {
            scan_spots(scanner, &folder, inside);
        }
    }
}

pub(crate) fn judge(change: &Change<'_>) -> Option<Why> {
    let least = match change.permit.allowed {
        Allowed::Nothing => Harm::RunsProgram,
        Allowed::GitUpdates => Harm::SwitchesOff,
        Allowed::Anything => return None,
    };
    let new = change.new;
    if let Some(link) = &new.link
        && change.old.is_none_or(|old| old.link != new.link)
        // Outside the project, a path may mean one file to pari and another to the client.
        && (least == Harm::RunsProgram || link.leaves_root)
    {
        return Some(Why::Redirects);
    }
    let (harm, keys) = match (new.role, &new.body) {
        (_, Body::Nothing) | (Role::Code(_), Body::Folder) => return None,
        (Role::Code(harm), _) => (harm, Vec::new()),
        (Role::Library, _) => (Harm::RunsProgram, Vec::new()),
        (_, Body::Opaque(_)) => return Some(Why::Unreadable),
        (Role::Settings(client), Body::File { content, .. }) => {
            match client.harm(change.old_content(), content) {
                Some(found) => found,
                None => return Some(Why::Unreadable),
            }
        }
        _ => return None,
    };
    (harm >= least).then_some(match harm {
        Harm::SwitchesOff => Why::SwitchesOff(keys),
        _ => Why::RunsProgram(keys),
    })
}

/// The files that used to call pari as a hook, and no longer do.
pub(crate) fn lost_hooks<'a>(
    accepted: &'a Snapshot,
    now: &Snapshot,
) -> impl Iterator<Item = &'a Path> {
    let calls_pari = |item: &Item| {
        let text = String::from_utf8_lossy(item.content().unwrap_or_default());
        matches!(item.role, Role::Settings(_)) && text.contains("pari hook ")
    };
    (accepted.iter())
        .filter(move |(path, old)| calls_pari(old) && !now.get(*path).is_some_and(calls_pari))
        .map(|(path, _)| Path::new(path))
        .filter(|path| !is_linked(path, accepted))
}

/// A settings file or folder that is a read-only mount, for as long as the host does not replace it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Frozen {
    name: String,
    inode: u64,
    /// An inode's number is soon used again.
    born: SystemTime,
}

impl Frozen {
    /// Only those at the top: a folder around a mount can be swapped for another.
    pub(crate) fn all(project: &Utf8Path) -> Vec<Self> {
        let names = pari_grant::SETTINGS.iter().filter(|name| !name.contains('/'));
        names.filter_map(|name| Self::at(project, name)).collect()
    }

    fn at(project: &Utf8Path, name: &str) -> Option<Self> {
        let status = project.join(name).symlink_metadata().ok()?;
        Some(Self { name: name.to_owned(), inode: status.ino(), born: status.created().ok()? })
    }

    pub(crate) fn holds(&self, project: &Utf8Path, path: &Path) -> bool {
        path.starts_with(&self.name) && Self::at(project, &self.name).as_ref() == Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_clients_settings_are_watched() {
        for path in pari_grant::SETTINGS.iter().filter(|path| **path != ".pari") {
            let inside = |spots: &'static [ResolvedPath], name| {
                Some(spots.iter().find(|it| it.0 == name)?.2)
            };
            assert!(path.split('/').try_fold(SPOTS, inside).is_some(), "{path}");
        }
    }
}
