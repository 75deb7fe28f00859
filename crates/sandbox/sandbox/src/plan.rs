//! The mounts that make a sandbox's regions real. Nothing here touches the machine.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZeroU16;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_init::message::LandlockRules;
use pari_init::{BINARY, SIGNER};
use pari_os::{inner_path, is_within, parent_of};
use pari_paths::{Access, Nested, RegionMap, Regions};

use crate::host::RUN;

/// The descriptor that holds the first stand-in's content. The others follow it.
pub(crate) const FIRST_CONTENT: RawFd = 4;

/// All that one sandbox is.
#[derive(Clone, Debug)]
pub struct MountPlan {
    /// In the order of mounting, which puts a folder before what is in it.
    pub(crate) mounts: Arc<RegionMap>,
    pub(crate) sockets: Vec<PathBuf>,
    pub(crate) host_network: bool,
    runtime: PathBuf,
    pub(crate) hidden: Vec<PathBuf>,
    pub(crate) brokered: Vec<PathBuf>,
    pub(crate) optional: Vec<PathBuf>,
    removable: Vec<PathBuf>,
    /// The ports that the call's own options open or close. All that share a loopback share its
    /// ports, so only calls that agree on these can share a session.
    pub own_ports: Vec<NonZeroU16>,
}

impl MountPlan {
    /// Keeps the regions that change something, and pins the folders around them.
    pub fn new(regions: Regions, runtime: &Path, host_network: bool) -> Self {
        Self {
            mounts: Arc::new(mounts_for(regions.at, &regions.unseen)),
            sockets: regions.sockets,
            host_network,
            runtime: runtime.into(),
            hidden: regions.hidden,
            brokered: regions.brokered,
            optional: regions.optional,
            removable: regions.removable,
            own_ports: Vec::new(),
        }
    }

    /// The mount that `path` lies in, not counting one at `path` itself.
    pub(crate) fn above(&self, path: &Path) -> Option<(&Path, &Access)> {
        self.mounts.around(path.parent()?)
    }

    fn host_file(&self, path: &Path) -> Option<bool> {
        host_file(path, self.above(path))
    }

    /// The stand-ins' contents, in the order of their descriptors.
    pub(crate) fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.mounts.iter().filter_map(|(_, access)| match access {
            Access::StandIn(content) | Access::Hint(content) => Some(content.as_slice()),
            _ => None,
        })
    }

    /// The options with which Bubblewrap makes every mount itself, a group at a time.
    pub fn options(&self, binary: &Path, as_root: bool, has_landlock: bool) -> Vec<Vec<OsString>> {
        let mut groups = empty_options(binary, &self.runtime, self.host_network, as_root);
        let mut add = |words: &[&str], paths: &[&Path]| groups.push(group(words, paths));
        let mut contents = (FIRST_CONTENT..).map(|number| number.to_string());
        let mut content = || contents.next().unwrap_or_default();
        for (path, access) in self.mounts.iter() {
            match access {
                Access::Read(source) => add(&["--ro-bind"], &[source, path]),
                Access::Write(source) => add(&["--bind"], &[source, path]),
                Access::HiddenFolder => add(&["--perms", "0111", "--tmpfs"], &[path]),
                // A device on a mount that allows none cannot be opened.
                Access::HiddenFile => add(&["--ro-bind", "/dev/null"], &[path]),
                Access::StandIn(_) => add(&["--ro-bind-data", &content()], &[path]),
                // Only a writable mount keeps the time of the last read.
                Access::Hint(_) => add(&["--perms", "0400", "--bind-data", &content()], &[path]),
                Access::Empty | Access::Scratch => add(&["--tmpfs"], &[path]),
                Access::Link(target) => add(&["--symlink"], &[target, path]),
            }
        }
        let empty = self.paths_where(|access| *access == Access::Empty);
        for folder in empty.iter().map(Path::new).chain((!has_landlock).then_some(Path::new(RUN))) {
            add(&["--remount-ro"], &[folder]);
        }
        groups
    }

    /// What Landlock is to enforce behind these mounts.
    pub fn bounds(&self) -> LandlockRules {
        let mut writable = Vec::<OsString>::new();
        for (path, access) in self.mounts.iter() {
            // A rule covers all that is below its folder, other mounts included.
            if matches!(access, Access::Write(_) | Access::Scratch)
                && !writable.last().is_some_and(|folder| is_within(path, folder.as_ref()))
            {
                writable.push(path.into());
            }
        }
        writable.extend(["/dev".into(), "/proc".into(), self.runtime.clone().into()]);
        LandlockRules {
            hints: self.paths_where(|access| matches!(access, Access::Hint(_))),
            writable,
            removable: self.removable_mount_points(),
            host_network: self.host_network,
        }
    }

    /// The masks of the removable files that lie in a writable folder of the host's, and the pins
    /// above them. A folder goes only once it is empty.
    fn removable_mount_points(&self) -> Vec<OsString> {
        let is_in_shared_folder =
            |path: &&Path| self.mounts.contains(path) && self.host_file(path) == Some(true);
        let files = self.removable.iter();
        let paths = files.flat_map(|file| file.ancestors().take_while(is_in_shared_folder));
        BTreeSet::from_iter(paths).into_iter().map(Into::into).collect()
    }

    fn paths_where(&self, test: impl Fn(&Access) -> bool) -> Vec<OsString> {
        self.mounts.iter().filter(|(_, access)| test(access)).map(|(path, _)| path.into()).collect()
    }
}

/// Bubblewrap's options for a sandbox with none of a plan's mounts. None is newer than 0.6.1.
pub(crate) fn empty_options(
    binary: &Path,
    runtime: &Path,
    host_network: bool,
    as_root: bool,
) -> Vec<Vec<OsString>> {
    let mut groups = Vec::new();
    let mut add = |words: &[&str], paths: &[&Path]| groups.push(group(words, paths));
    // Started by root, Bubblewrap would keep its capabilities.
    add(&["--unshare-all", "--cap-drop", "ALL", "--new-session", "--as-pid-1"], &[]);
    if host_network {
        add(&["--share-net"], &[]);
    }
    add(&["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", "/"], &[]);
    if as_root {
        // Root owns the kernel's settings, and needs no capability to write them.
        add(&["--remount-ro", "/proc"], &[]);
    }
    add(&["--tmpfs", RUN, "--perms", "0700", "--tmpfs"], &[runtime]);
    add(&["--ro-bind"], &[binary, BINARY.as_ref()]);
    add(&["--symlink", BINARY, SIGNER], &[]);
    groups
}

fn group(words: &[&str], paths: &[&Path]) -> Vec<OsString> {
    words.iter().map(OsString::from).chain(paths.iter().map(OsString::from)).collect()
}

/// Keeps the regions that change something or are `unseen`, and pins the folders around them.
fn mounts_for(regions: RegionMap, unseen: &[PathBuf]) -> RegionMap {
    let unseen: BTreeSet<&PathBuf> = unseen.iter().collect();
    let mut mounts = RegionMap::with_capacity(2 * regions.len());
    let mut pins = Vec::new();
    for (path, access) in regions {
        let parent = parent_of(&path).and_then(|folder| mounts.around(folder));
        if !changes_something(Nested { path: &path, access: &access, parent })
            && !unseen.contains(&path)
        {
            continue;
        }
        // A mount point cannot be renamed, but the folder around it can, and would carry it off. So
        // each writable folder on the way becomes a mount point too.
        if let Some((start, Access::Write(source))) = parent {
            for folder in std::iter::successors(parent_of(&path), |folder| parent_of(folder)) {
                match inner_path(folder, start).filter(|inner| !inner.as_os_str().is_empty()) {
                    Some(inner) => pins.push((folder.into(), Access::Write(source.join(inner)))),
                    None => break,
                }
            }
        }
        mounts.extend(pins.drain(..).rev());
        mounts.insert(path, access);
    }
    mounts
}

fn changes_something(Nested { path, access, parent }: Nested<'_>) -> bool {
    match access {
        Access::Read(source) => source != path || host_file(path, parent) != Some(false),
        Access::Write(source) => source != path || host_file(path, parent) != Some(true),
        // A read-only mount may show a host folder under another name.
        Access::HiddenFolder | Access::HiddenFile => {
            host_file(path, parent).is_some() || matches!(parent, Some((_, Access::Read(_))))
        }
        Access::StandIn(_)
        | Access::Hint(_)
        | Access::Empty
        | Access::Scratch
        | Access::Link(_) => true,
    }
}

/// Whether the host's own file shows at `path` by the `parent` mount, and if so, whether it is writable.
pub(crate) fn host_file(path: &Path, parent: Option<(&Path, &Access)>) -> Option<bool> {
    match parent {
        None => (!path.starts_with(RUN)).then_some(false),
        Some((start, Access::Read(source))) => (start == source).then_some(false),
        Some((start, Access::Write(source))) => (start == source).then_some(true),
        Some(_) => None,
    }
}

/// The masks of single files, which the kernel drops when the host replaces such a file.
pub(crate) fn vital(mounts: &RegionMap) -> impl Iterator<Item = Nested<'_>> {
    mounts.nested().filter(|&Nested { path, access, parent }| {
        let is_mask = match access {
            // A cleaned copy of git's settings.
            Access::Read(source) | Access::Write(source) => {
                source != path && path.ends_with("config")
            }
            Access::Hint(_) | Access::HiddenFile | Access::StandIn(_) => true,
            _ => false,
        };
        is_mask && host_file(path, parent).is_some()
    })
}

/// The places that both the host and commands write.
pub(crate) fn shared(mounts: &RegionMap) -> impl Iterator<Item = &PathBuf> {
    mounts.iter().filter_map(|(path, access)| match access {
        Access::Write(source) if source == path => Some(path),
        _ => None,
    })
}
