//! A set of the host's paths to show, with the symlinks that lead to them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pari_git::{Variables, variable};
use pari_os::is_within;
use pari_paths::{Access, Paths, Regions, SymlinkChain};
use serde::{Deserialize, Serialize};

/// What to show read-only, each at its own path.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shown {
    /// Files and folders, without symlinks in their paths.
    pub(crate) paths: Vec<OsString>,
    /// The host's symlinks on the way to those.
    pub(crate) links: Vec<OsString>,
}

impl Shown {
    /// Adds what `path` leads to, unless that is missing or a folder that many programs share.
    pub(crate) fn add(&mut self, paths: &Paths, path: &Path) -> Option<PathBuf> {
        let SymlinkChain { real, links } = follow_hosts(paths, path)?;
        if paths.roots().is_shared_folder(&real) {
            return None;
        }
        self.links.extend(links.into_iter().map(Into::into));
        self.paths.push(real.clone().into());
        Some(real)
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.paths.extend_from_slice(&other.paths);
        self.links.extend_from_slice(&other.links);
    }

    pub(crate) fn contains(&self, path: &Path) -> bool {
        self.paths.iter().any(|shown| is_within(path, shown.as_ref()))
            || self.links.iter().any(|link| link == path)
    }

    /// Mounts each path that the sandbox lacks. What a `deny` rule or the deny set hides stays out.
    pub(crate) fn mount(&self, regions: &mut Regions) {
        let mut paths: Vec<&Path> = self.paths.iter().map(Path::new).collect();
        // A folder comes before what is in it, which then needs no mount of its own.
        paths.sort();
        for path in paths {
            if is_missing(regions, path) && path.exists() {
                regions.at.insert(path.into(), Access::Read(path.into()));
                // A folder on `PATH` or `PYTHONPATH` may be another project.
                if path.join(".env").is_file() {
                    regions.hide(&path.join(".env"));
                }
                regions.optional.push(path.into());
            }
        }
        for link in self.links.iter().map(Path::new) {
            if is_missing(regions, link)
                && !regions.at.has_any_within(link)
                && let Ok(target) = std::fs::read_link(link)
            {
                regions.at.insert(link.into(), Access::Link(target));
                regions.optional.push(link.into());
            }
        }
    }
}

/// Whether the sandbox has a folder of its own where the host has `path`.
pub(crate) fn is_missing(regions: &Regions, path: &Path) -> bool {
    match regions.around(path) {
        Some((start, Access::Write(source))) => start != source,
        Some((_, access)) => matches!(access, Access::Empty | Access::Scratch),
        None => false,
    }
}

/// Where an existing path leads, unless a command could have aimed a symlink on the way.
pub(crate) fn follow_hosts(paths: &Paths, path: &Path) -> Option<SymlinkChain> {
    if !path.is_absolute() || !path.exists() {
        return None;
    }
    let chain = paths.follow(path);
    let is_planted = chain.links.iter().any(|link| paths.is_writable(link));
    (!is_planted && paths.on_host(&chain.real) == chain.real).then_some(chain)
}

/// A path below the home, or where one of XDG's variables has moved it.
pub(crate) fn usual_place(home: &Path, variables: &Variables, in_home: &str) -> PathBuf {
    const BASES: [(&str, &str); 4] = [
        (".cache/", "XDG_CACHE_HOME"),
        (".config/", "XDG_CONFIG_HOME"),
        (".local/share/", "XDG_DATA_HOME"),
        (".local/state/", "XDG_STATE_HOME"),
    ];
    let moved = BASES.iter().find_map(|(base, name)| {
        let rest = in_home.strip_prefix(base)?;
        let folder = variable(variables, name).filter(|folder| folder.starts_with('/'))?;
        Some(Path::new(folder).join(rest).components().collect())
    });
    moved.unwrap_or_else(|| home.join(in_home))
}
