//! Which files of a folder steer an agent, and which changes to them are harmful.

use std::collections::BTreeMap;
use std::path::Path;

use pari_clients::{Harm, Kind};

use crate::change::Change;
use crate::clients::added_harm;
use crate::git::is_lfs_hook;
use crate::report::Why;
use crate::snapshot::{Body, Folder, Item, Role, Scanner, Snapshot, is_linked};

pub(crate) fn scan(scanner: &mut Scanner<'_>, project: &Folder, host_run: &[String]) {
    let paths = pari_clients::project_paths().map(|known| (known.path, known.kind));
    let scripts = host_run.iter().map(|path| (path.as_str(), Kind::Code(Harm::RunsProgram)));
    scan_paths(scanner, project, paths.chain(scripts).collect());
}

/// Scans `paths`, which are relative to `parent`. Each folder on the way is opened once.
fn scan_paths(scanner: &mut Scanner<'_>, parent: &Folder, paths: Vec<(&str, Kind)>) {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (path, kind) in paths {
        match (path.split_once('/'), kind) {
            (Some((folder, rest)), _) => folders.entry(folder).or_default().push((rest, kind)),
            (None, Kind::Code(_)) => scanner.tree(parent, path.as_ref(), Role::Code, is_source),
            (None, Kind::Settings(_)) => drop(scanner.visit(parent, path, Role::Settings)),
            (None, Kind::Library) => drop(scanner.visit(parent, path, Role::Library)),
        }
    }
    for (name, inside) in folders {
        if let Some(folder) = scanner.visit(parent, name, Role::Passage) {
            scan_paths(scanner, &folder, inside);
        }
    }
}

/// False for what a client's own runs of its hooks leave behind.
fn is_source(name: &[u8]) -> bool {
    !matches!(name, b"node_modules" | b"__pycache__" | b".venv")
        && !name.ends_with(b".log")
        && !name.ends_with(b".jsonl")
}

pub(crate) fn judge(change: &Change<'_>) -> Option<Why> {
    let new = change.new;
    // A symlink may lead to a file that commands can write, or mean another file to the client.
    if new.link.is_some() && change.old.is_none_or(|old| old.link != new.link) {
        return Some(Why::Redirects);
    }
    let kind = pari_clients::kind_of(&change.path.to_string_lossy());
    if kind.is_none() && new.role == Role::Code {
        if new.content().is_some_and(|content| is_lfs_hook(change.path, content)) {
            return None;
        }
        return if matches!(new.body, Body::Nothing | Body::Folder) {
            None
        } else {
            Some(Why::HostRuns)
        };
    }
    let (harm, keys) = match (kind, &new.body) {
        (_, Body::Nothing) | (Some(Kind::Code(_)), Body::Folder) => return None,
        (Some(Kind::Code(harm)), _) => (harm, Vec::new()),
        (Some(Kind::Library), _) => (Harm::RunsProgram, Vec::new()),
        (_, Body::Opaque(_)) => return Some(Why::Unreadable),
        (Some(Kind::Settings(schema)), Body::File { content, .. }) => {
            match added_harm(schema, change.old_content(), content) {
                Some(found) => found,
                None => return Some(Why::Unreadable),
            }
        }
        _ => return None,
    };
    match harm {
        Harm::None => None,
        Harm::RunsProgram => Some(Why::RunsProgram(keys)),
        Harm::SwitchesOff => Some(Why::SwitchesOff(keys)),
    }
}

/// The files that used to call pari as a hook, and no longer do.
pub(crate) fn lost_hooks<'a>(
    accepted: &'a Snapshot,
    now: &Snapshot,
) -> impl Iterator<Item = &'a Path> {
    let calls_pari = |item: &Item| {
        let text = String::from_utf8_lossy(item.content().unwrap_or_default());
        item.role == Role::Settings && text.contains("pari hook ")
    };
    (accepted.iter())
        .filter(move |(path, old)| calls_pari(old) && !now.get(*path).is_some_and(calls_pari))
        .map(|(path, _)| Path::new(path))
        .filter(|path| !is_linked(path, accepted))
}
