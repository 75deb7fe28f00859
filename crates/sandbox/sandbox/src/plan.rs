//! The mounts that make a sandbox's regions real. Nothing here touches the machine.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::num::NonZeroU16;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use pari_init::message::LandlockRules;
use pari_init::{BINARY, SIGNER};
use pari_paths::{Access, Regions, innermost, is_within};

use crate::host::RUN;

/// The descriptor that holds the first stand-in's content. The others follow it.
pub(crate) const FIRST_CONTENT: RawFd = 4;

/// All that one sandbox is.
#[derive(Clone, Debug)]
pub struct MountPlan {
    /// In the order of mounting, which puts a folder before what is in it.
    pub(crate) mounts: BTreeMap<PathBuf, Access>,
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
        let mut plan = Self {
            mounts: BTreeMap::new(),
            sockets: regions.sockets,
            host_network,
            runtime: runtime.into(),
            hidden: regions.hidden,
            brokered: regions.brokered,
            optional: regions.optional,
            removable: regions.removable,
            own_ports: Vec::new(),
        };
        for (path, access) in regions.at {
            debug_assert_eq!(path.as_os_str(), PathBuf::from_iter(&path).as_os_str());
            if regions.unseen.contains(&path) || plan.changes(&path, &access) {
                plan.pin_above(&path);
                plan.mounts.insert(path, access);
            }
        }
        plan
    }

    /// The mount that `path` lies in, not counting one at `path` itself.
    pub(crate) fn above(&self, path: &Path) -> Option<(&Path, &Access)> {
        innermost(&self.mounts, path.parent()?)
    }

    /// Whether the host's own file shows at `path` by the mounts above it, and if so, whether it is
    /// writable.
    fn host_file(&self, path: &Path) -> Option<bool> {
        match self.above(path) {
            None => (!path.starts_with(RUN)).then_some(false),
            Some((start, Access::Read(source))) => (start == source).then_some(false),
            Some((start, Access::Write(source))) => (start == source).then_some(true),
            Some(_) => None,
        }
    }

    fn changes(&self, path: &Path, access: &Access) -> bool {
        let host_file = self.host_file(path);
        match access {
            Access::Read(source) => source != path || host_file != Some(false),
            Access::Write(source) => source != path || host_file != Some(true),
            Access::HiddenFolder | Access::HiddenFile => {
                host_file.is_some() || self.is_below_read_only(path)
            }
            Access::StandIn(_)
            | Access::Hint(_)
            | Access::Empty
            | Access::Scratch
            | Access::Link(_) => true,
        }
    }

    /// Whether `path` lies in a read-only mount, which may show a host folder under another name.
    fn is_below_read_only(&self, path: &Path) -> bool {
        matches!(self.above(path), Some((_, Access::Read(_))))
    }

    /// A mount point cannot be renamed, but the folder around it can, and would carry it off. So
    /// each writable folder on the way becomes a mount point too.
    fn pin_above(&mut self, path: &Path) {
        let Some((start, Access::Write(source))) = self.above(path) else { return };
        let between = path.ancestors().skip(1).take_while(|folder| *folder != start);
        let pin = |folder: &Path| {
            Some((folder.into(), Access::Write(source.join(folder.strip_prefix(start).ok()?))))
        };
        let pins: Vec<_> = between.filter_map(pin).collect();
        self.mounts.extend(pins);
    }

    /// The masks of single files, which the kernel drops when the host replaces such a file.
    pub(crate) fn vital(&self) -> impl Iterator<Item = &Path> {
        let is_vital = |path: &Path, access: &Access| match access {
            // A cleaned copy of git's settings.
            Access::Read(source) | Access::Write(source) => {
                source != path && self.host_file(path).is_some() && path.ends_with("config")
            }
            Access::Hint(_) | Access::HiddenFile | Access::StandIn(_) => {
                self.host_file(path).is_some()
            }
            _ => false,
        };
        self.mounts
            .iter()
            .filter(move |(path, access)| is_vital(path, access))
            .map(|(path, _)| path.as_path())
    }

    /// The places that both the host and commands write.
    pub(crate) fn shared(&self) -> impl Iterator<Item = &PathBuf> {
        self.mounts.iter().filter_map(|(path, access)| match access {
            Access::Write(source) if source == path => Some(path),
            _ => None,
        })
    }

    /// The stand-ins' contents, in the order of their descriptors.
    pub(crate) fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.mounts.values().filter_map(|access| match access {
            Access::StandIn(content) | Access::Hint(content) => Some(content.as_slice()),
            _ => None,
        })
    }

    /// Bubblewrap's options, a group at a time. None is newer than Bubblewrap 0.6.1.
    pub fn options(&self, binary: &Path, as_root: bool, has_landlock: bool) -> Vec<Vec<OsString>> {
        let mut groups = Vec::new();
        let mut add = |words: &[&str], paths: &[&Path]| {
            groups.push(
                words.iter().map(OsString::from).chain(paths.iter().map(OsString::from)).collect(),
            );
        };
        // Started by root, Bubblewrap would keep its capabilities.
        add(&["--unshare-all", "--cap-drop", "ALL", "--new-session", "--as-pid-1"], &[]);
        if self.host_network {
            add(&["--share-net"], &[]);
        }
        add(&["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"], &[]);
        if as_root {
            // Root owns the kernel's settings, and needs no capability to write them.
            add(&["--remount-ro", "/proc"], &[]);
        }
        add(&["--tmpfs", RUN, "--perms", "0700", "--tmpfs"], &[&self.runtime]);
        // Bubblewrap reads the whole table of mounts for each bind, so a link is used where it will do.
        let is_in_sight =
            self.host_file(binary) == Some(false) && !self.mounts.contains_key(binary);
        add(&[if is_in_sight { "--symlink" } else { "--ro-bind" }], &[binary, BINARY.as_ref()]);
        add(&["--symlink", BINARY, SIGNER], &[]);

        let mut contents = (FIRST_CONTENT..).map(|number| number.to_string());
        let mut content = || contents.next().unwrap_or_default();
        for (path, access) in &self.mounts {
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
        let mut writable =
            self.paths_where(|access| matches!(access, Access::Write(_) | Access::Scratch));
        // A rule covers all that is below its folder, other mounts included.
        writable.dedup_by(|path, folder| is_within(path.as_ref(), folder.as_ref()));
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
            |path: &&Path| self.mounts.contains_key(*path) && self.host_file(path) == Some(true);
        let files = self.removable.iter();
        let paths = files.flat_map(|file| file.ancestors().take_while(is_in_shared_folder));
        BTreeSet::from_iter(paths).into_iter().map(Into::into).collect()
    }

    fn paths_where(&self, test: impl Fn(&Access) -> bool) -> Vec<OsString> {
        self.mounts.iter().filter(|(_, access)| test(access)).map(|(path, _)| path.into()).collect()
    }
}
