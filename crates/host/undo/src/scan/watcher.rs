//! inotify: which names in which folders need another look.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// A busy writer must not keep the reader from ever finishing. It is above the kernel's queue length.
const MAX_EVENTS: usize = 1 << 17;

const EVENTS: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::EXCL_UNLINK)
    .union(WatchFlags::ONLYDIR);

/// The `statfs` types of file systems that only this kernel changes: ext4, XFS, Btrfs, tmpfs,
/// overlayfs, F2FS, ZFS, bcachefs and eCryptfs. On others, such as NFS, 9p and FUSE, an edit made on
/// the other side sends no event.
const LOCAL: [u32; 9] = [
    0xef53,
    0x5846_5342,
    0x9123_683e,
    0x0102_1994,
    0x794c_7630,
    0xf2f5_2010,
    0x2fc1_2fc1,
    0xca45_1a4e,
    0xf15f,
];

/// What happened to each name, by folder.
pub(super) type Events = HashMap<PathBuf, HashMap<OsString, ReadFlags>>;

pub(super) struct Watcher {
    /// `None` if the user has no inotify instance left.
    inotify: Option<OwnedFd>,
    folders: HashMap<i32, PathBuf>,
    max_watches: usize,
    /// Whether the kernel has dropped events.
    pub(super) has_overflowed: bool,
}

impl Watcher {
    pub(super) fn new(max_watches: usize) -> Self {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        Self { inotify, folders: HashMap::new(), max_watches, has_overflowed: false }
    }

    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.inotify.as_ref().map(AsFd::as_fd)
    }

    /// Watches an open folder, and says whether that worked. A folder that has moved keeps its
    /// watch, which gets the new path.
    pub(super) fn watch(&mut self, folder: impl AsFd, path: &Path) -> bool {
        let Some(inotify) = &self.inotify else { return false };
        let Ok(watch) = inotify::add_watch(inotify, pari_os::descriptor_path(&folder), EVENTS)
        else {
            return false;
        };
        if self.folders.len() >= self.max_watches && !self.folders.contains_key(&watch) {
            let _ = inotify::remove_watch(inotify, watch);
            return false;
        }
        self.folders.insert(watch, path.into());
        true
    }

    /// The events that are waiting.
    pub(super) fn read(&mut self) -> Events {
        let Some(inotify) = &self.inotify else { return Events::new() };
        let mut by_watch: HashMap<i32, HashMap<OsString, ReadFlags>> = HashMap::new();
        let mut removed = Vec::new();
        let mut buffer = [MaybeUninit::uninit(); 1 << 16];
        let mut reader = inotify::Reader::new(inotify, &mut buffer);
        for _ in 0..MAX_EVENTS {
            let event = match reader.next() {
                Ok(event) => event,
                Err(errno) => {
                    self.has_overflowed |= errno != Errno::AGAIN;
                    break;
                }
            };
            let flags = event.events();
            self.has_overflowed |= flags.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            if flags.contains(ReadFlags::IGNORED) {
                removed.extend(self.folders.remove(&event.wd()));
            } else if let Some(name) = event.file_name() {
                let name = OsStr::from_bytes(name.to_bytes()).to_owned();
                let names = by_watch.entry(event.wd()).or_default();
                *names.entry(name).or_insert(flags) |= flags;
            }
        }
        let mut events = Events::new();
        for (watch, names) in by_watch {
            if let Some(folder) = self.folders.get(&watch) {
                merge(&mut events, folder, names);
            }
        }
        // The folder above may have no watch, and a new folder can get the old one's inode number.
        for folder in removed {
            if let Some((above, name)) = folder.parent().zip(folder.file_name()) {
                merge(
                    &mut events,
                    above,
                    [(name.into(), ReadFlags::CREATE | ReadFlags::ISDIR)].into(),
                );
            }
        }
        events
    }
}

pub(super) fn merge(events: &mut Events, folder: &Path, names: HashMap<OsString, ReadFlags>) {
    let known = events.entry(folder.into()).or_default();
    for (name, flags) in names {
        *known.entry(name).or_insert(flags) |= flags;
    }
}

pub(super) fn is_local(folder: impl AsFd) -> bool {
    rustix::fs::fstatfs(folder).is_ok_and(|status| LOCAL.contains(&(status.f_type as u32)))
}
