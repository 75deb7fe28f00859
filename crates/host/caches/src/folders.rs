//! Giving one tool its private folder, and the host's downloads in it.

use std::io;
use std::path::{Path, PathBuf};

use pari_git::{Variables, variable};
use pari_paths::{Access, Regions};

use crate::seed::Seed;
use crate::tools::{Due, Tool};
use crate::{Caches, Role, make_folder};

/// Where a sandbox has the host's downloads, if a private folder has taken their place.
const HOST: &str = "/run/pari/host";

/// The variables that move a usual place.
const BASES: &[(&str, &str)] = &[
    (".cache/", "XDG_CACHE_HOME"),
    (".local/share/", "XDG_DATA_HOME"),
    (".local/state/", "XDG_STATE_HOME"),
];

/// A tool's folder.
pub(crate) struct Place {
    /// The one that the host's tool uses.
    pub(crate) host: PathBuf,
    /// The one that the sandbox's tool is to use.
    pub(crate) inside: PathBuf,
}

impl Caches<'_> {
    /// `None` if the user has chosen a folder that commands can write anyway.
    pub(crate) fn place(
        &self,
        tool: &Tool,
        regions: &mut Regions,
        variables: &Variables,
    ) -> io::Result<Option<Place>> {
        let host = host_folder(tool, self.paths.roots().home.as_ref(), variables);
        let is_writable = host.is_relative() || is_writable(regions, &host);
        let mut inside = self.inside(tool.private);
        if let Role::Keyholder(_) = self.role {
            let kept = tool.in_place.unwrap_or_default().iter().map(|name| (name, host.join(name)));
            for (name, entry) in kept.filter(|(_, entry)| !is_writable && entry.exists()) {
                if !regions.is_hidden(&self.paths.follow(&entry).real) {
                    regions.at.insert(inside.join(name), Access::Link(entry));
                }
            }
            return Ok(Some(Place { host, inside }));
        } else if is_writable {
            return Ok(None);
        }

        let replaced = tool.in_place.and_then(|_| self.in_sight(regions, &host));
        let (root, way) = match &replaced {
            Some(_) => (self.folder.join(tool.private).into(), Path::new("")),
            None => (self.shared(), Path::new(tool.private)),
        };
        if replaced.is_some() {
            make_folder(&root, &[])?;
        }
        let is_due = !tool.stores.is_empty() && self.is_due(tool.due);
        let mut mounts = Vec::new();
        for store in tool.stores.iter().filter(|_| is_due || replaced.is_some()) {
            // A second view would have none of the masks of the first.
            let source = self
                .in_sight(regions, &host.join(store.path))
                .filter(|source| !hides_below(regions, source) || !is_read_here(tool))
                .unwrap_or_default();
            let mut seen_at = source.clone();
            if replaced.is_some() && source.is_dir() {
                seen_at = [HOST, tool.private, store.path].iter().collect();
                mounts.push((seen_at.components().collect(), Access::Read(source.clone())));
            }
            if is_due {
                let is_online = matches!(tool.due, Due::Installing(_))
                    && self.role == (Role::Install { is_online: true })
                    && !self.says("offline");
                let private = (root.as_path(), &*way.join(store.path));
                // A command may have spoilt its own cache. That stops no other command.
                let _ = Seed { store, host: &source, seen_at: &seen_at, private, is_online }
                    .refresh(self.folder.as_ref());
            }
        }
        if let Some(real) = replaced {
            for name in tool.in_place.unwrap_or_default() {
                if let Some(mount) = self.keep(regions, real.join(name)) {
                    clear_mount_point(&root.join(name), mount.0.is_dir());
                    mounts.push(mount);
                }
            }
            mounts.push((real, Access::Write(root)));
            inside.clone_from(&host);
        }
        regions.at.extend(mounts);
        Ok(Some(Place { host, inside }))
    }

    /// The mount that shows an entry of the host's as the sandbox would have shown it anyway.
    fn keep(&self, regions: &Regions, entry: PathBuf) -> Option<(PathBuf, Access)> {
        let real = self.in_sight(regions, &entry).filter(|real| !hides_below(regions, real))?;
        Some((entry, regions.at.get(&real).cloned().unwrap_or(Access::Read(real))))
    }

    /// Where a path of the host's really is, if the sandbox can read it and none can have made it.
    fn in_sight(&self, regions: &Regions, path: &Path) -> Option<PathBuf> {
        let is_hosts = path.exists() && !self.paths.is_within_reach(path);
        let real = is_hosts.then(|| self.paths.follow(path).real)?;
        let is_shown = match regions.around(&real) {
            None => !real.starts_with("/run"),
            Some((_, access)) => matches!(access, Access::Read(_) | Access::StandIn(_)),
        };
        is_shown.then_some(real)
    }
}

pub(crate) fn host_folder(tool: &Tool, home: &Path, variables: &Variables) -> PathBuf {
    let moved =
        BASES.iter().filter_map(|(base, name)| Some((*name, tool.usual.strip_prefix(base)?)));
    let mut ways = tool.variables.iter().map(|name| (*name, "")).chain(tool.within).chain(moved);
    let named = ways.find_map(|(name, rest)| {
        let folder = variable(variables, name).filter(|folder| !folder.is_empty())?;
        // `GOPATH` is a list.
        Some(Path::new(folder.split(':').next()?).join(rest).components().collect())
    });
    named.unwrap_or_else(|| home.join(tool.usual))
}

/// Whether pari itself reads the tool's stores, or shows them at a second path. Otherwise there are
/// only links, which lead to the sandbox's own masks.
fn is_read_here(tool: &Tool) -> bool {
    let mut takes = tool.stores.iter().flat_map(|store| store.takes);
    tool.in_place.is_some() || takes.any(|(take, _)| *take == crate::pattern::Take::Copy)
}

/// A file can be mounted only on a file, and a folder on a folder. Neither removal follows a link,
/// and if it fails, Bubblewrap says what is in the way.
fn clear_mount_point(path: &Path, is_for_folder: bool) {
    let _ = match path.symlink_metadata().map(|status| status.is_dir()) {
        Ok(true) if !is_for_folder => std::fs::remove_dir_all(path),
        Ok(false) if is_for_folder => std::fs::remove_file(path),
        _ => Ok(()),
    };
}

pub(crate) fn is_writable(regions: &Regions, path: &Path) -> bool {
    matches!(regions.around(path), Some((_, Access::Write(_))))
}

fn hides_below(regions: &Regions, folder: &Path) -> bool {
    regions.hidden.iter().any(|path| pari_paths::is_within(path, folder) && path != folder)
}
