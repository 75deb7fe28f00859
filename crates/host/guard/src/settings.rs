//! Which files of a project steer an agent, and which changes to them may stay.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use camino::Utf8Path;
use pari_clients::{Harm, Kind};
use serde::{Deserialize, Serialize};

use crate::clients::added_harm;
use crate::mend::is_linked;
use crate::snapshot::{Body, Folder, Item, Role, Scanner, Snapshot};
use crate::subject::Change;
use crate::{Allowed, Why};

pub(crate) fn scan(scanner: &mut Scanner<'_>, project: &Folder) {
    let paths = pari_clients::project_paths().map(|known| (known.path, known.kind));
    scan_paths(scanner, project, paths.collect());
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
    let kind = pari_clients::kind_of(&change.path.to_string_lossy());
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
        item.role == Role::Settings && text.contains("pari hook ")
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
        let names = pari_clients::protected().filter(|name| !name.contains('/'));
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
