//! Notable paths: the entries that pari has to know of, at any depth.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use camino::Utf8PathBuf;
use pari_grant::PathPattern;
use pari_os::{CWD, list_folder, open_folder};
use pari_paths::{NotablePath, ProjectScan, lossy, may_hold_secrets};
use pari_undo::IsNotable;

use crate::protocol::Settings;

/// What makes a folder a repository. A bare one is known by its `HEAD`.
const REPOSITORY_MARKS: [&str; 4] = [".git", ".hg", ".jj", "HEAD"];

/// Whether an entry of this name is an agent's settings, or a folder that holds them.
pub(crate) fn leads_to_settings(name: &OsStr) -> bool {
    static NAMES: LazyLock<Vec<&OsStr>> = LazyLock::new(|| {
        let first_names = pari_clients::protected().filter_map(|path| path.split('/').next());
        let mut names: Vec<_> = first_names.map(OsStr::new).collect();
        names.sort_unstable();
        names
    });
    NAMES.binary_search(&name).is_ok()
}

/// Picks repositories anywhere. Outside dependencies it also picks agents' settings, files that may
/// hold secrets, and the outermost matches of the rules' wildcard `patterns`.
pub(crate) fn picker(roots: Vec<Utf8PathBuf>, patterns: Vec<PathPattern>) -> IsNotable {
    Rc::new(move |folder: &Path, name: &OsStr| {
        if REPOSITORY_MARKS.iter().any(|mark| name == *mark) {
            return true;
        }
        let is_ruled = |pattern: &PathPattern| {
            pattern.covers(&lossy(folder.join(name))) && !pattern.covers(&lossy(folder.into()))
        };
        let has_notable_name =
            leads_to_settings(name) || may_hold_secrets(name) || patterns.iter().any(is_ruled);
        has_notable_name && ProjectScan::looks_in(&roots, folder)
    })
}

/// The notable paths, from one walk of the roots.
pub(crate) fn walk(settings: &Settings) -> Vec<NotablePath> {
    let is_notable = picker(settings.roots.clone(), settings.patterns.clone());
    let mut notable_paths = Vec::new();
    let mut folders: Vec<PathBuf> = settings.roots.iter().map(Into::into).collect();
    while let Some(folder) = folders.pop() {
        for (name, kind) in open_folder(CWD, &folder).and_then(list_folder).unwrap_or_default() {
            if is_notable(&folder, &name) {
                notable_paths.push(folder.join(&name).into());
            }
            if kind.is_dir() && name != ".git" {
                folders.push(folder.join(name));
            }
        }
    }
    notable_paths
}
