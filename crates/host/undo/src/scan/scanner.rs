//! Deciding which paths to look at. `visit` does the looking.
//!
//! inotify names most of them. A scan of the folder is the answer wherever events are missing: after
//! an overflow, without a watch, and on a network file system. Events are only hints, so a
//! superfluous one costs a `stat` and nothing else.

mod visit;

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;
use rustix::fs::inotify::ReadFlags;

use crate::git::source::GitSource;
use crate::node::{Coverage, Keep};
use crate::options::Options;
use crate::scan::activity::{Activity, NAMING};
use crate::scan::links::HardLinks;
use crate::scan::tree::Tree;
use crate::scan::watcher::{self, Events, Watcher};
use crate::store::contents::Contents;

/// How closely to look at an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    /// Only if its status has changed.
    Status,
    /// A file is read in any case. A write through `mmap` need not change its status.
    Content,
    /// A folder is listed in any case.
    Listing,
    /// So is every folder below it.
    Deep,
}

impl Look {
    fn after(event: ReadFlags) -> Self {
        if event.contains(ReadFlags::ISDIR) {
            Self::Deep
        } else if event.contains(ReadFlags::CLOSE_WRITE) {
            Self::Content
        } else {
            Self::Status
        }
    }
}

/// A folder that is waiting to be listed.
struct Queued {
    path: PathBuf,
    status: rustix::fs::Stat,
    is_deep: bool,
    /// Whether no attributes file above it makes git convert files.
    trusts_index: bool,
}

pub(crate) struct Scanner {
    pub(crate) options: Options,
    pub(crate) tree: Tree,
    pub(crate) contents: Contents,
    pub(crate) git: GitSource,
    /// Why a file could not be copied, such as a full disk.
    pub(crate) error: Option<io::Error>,
    pub(crate) activity: Activity,
    roots: Vec<PathBuf>,
    watcher: Watcher,
    links: HardLinks,
    /// Events that wait for the next checkpoint.
    waiting: Events,
    queue: VecDeque<Queued>,
    /// Folders that send no events, or not all.
    polled_folders: HashSet<PathBuf>,
    /// Files with several hard links, which can change under another name, and files whose copy failed.
    polled_files: HashSet<PathBuf>,
    /// Whether every folder has to be listed at the next checkpoint.
    needs_full_scan: bool,
    /// Whether this is work ahead of a checkpoint, which leaves large files for later.
    is_early: bool,
    /// Whether the object files of the project's repository are kept. Only a git write can delete them.
    keeps_objects: bool,
}

impl Scanner {
    pub(crate) fn new(options: Options, tree: Tree) -> io::Result<Self> {
        let git = GitSource::open(&options.project, options.git_converts);
        let objects = git.folder().and_then(|folder| tree.coverage(&folder.join("objects")));
        let mut roots = vec![options.project.clone().into_std_path_buf()];
        roots.extend(git.folder().filter(|it| !it.starts_with(&options.project)).map(Into::into));
        Ok(Self {
            contents: Contents::open(&options.store)?,
            watcher: Watcher::new(options.max_watches),
            keeps_objects: objects == Some(Coverage::Objects),
            options,
            tree,
            git,
            error: None,
            activity: Activity::default(),
            roots,
            links: HardLinks::default(),
            waiting: Events::new(),
            queue: VecDeque::new(),
            polled_folders: HashSet::new(),
            polled_files: HashSet::new(),
            needs_full_scan: true,
            is_early: false,
        })
    }

    /// Becomes readable when there are events.
    pub(crate) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.watcher.descriptor()
    }

    /// Whether every change sends an event.
    pub(crate) fn hears_everything(&self) -> bool {
        self.polled_folders.is_empty()
    }

    /// Follows this folder too, from the next checkpoint on.
    pub(crate) fn add_root(&mut self, root: &Path) {
        if !self.roots.iter().any(|known| known == root) {
            self.roots.push(root.into());
        }
    }

    /// Drops the folders that the journal has from an earlier process, and nothing has asked for.
    pub(crate) fn forget_other_roots(&mut self) {
        for top in self.tree.tops().into_iter().filter(|top| !self.roots.contains(top)) {
            if let Some((folder, name)) = top.parent().zip(top.file_name()) {
                self.tree.set(folder, name, None);
                self.needs_full_scan |= self.roots.iter().any(|root| root.starts_with(&top));
            }
        }
    }

    pub(crate) fn keep_objects(&mut self) {
        if !std::mem::replace(&mut self.keeps_objects, true)
            && let Some(objects) = self.git.folder().map(|folder| folder.join("objects"))
        {
            self.look_at(&objects, Look::Deep);
        }
    }

    /// Makes sure that no write in `roots` reaches a file elsewhere through a hard link, and says
    /// whether files were replaced for that. Call it on a settled tree.
    pub(crate) fn separate_hard_links(&mut self, roots: &[Utf8PathBuf]) -> bool {
        let separated = self.links.separate(roots, &self.contents.links_folder());
        separated.unwrap_or_else(|error| {
            self.error = Some(error);
            true
        })
    }

    /// Brings one entry up to date.
    pub(crate) fn refresh(&mut self, path: &Path) {
        self.look_at(path, Look::Status);
    }

    /// Whether something has been heard of this path since changes were last taken.
    pub(crate) fn has_news_of(&self, path: &Path) -> bool {
        let names = path.parent().and_then(|folder| self.waiting.get(folder));
        names.zip(path.file_name()).is_some_and(|(names, name)| names.contains_key(name))
            || self.tree.was_updated(path)
    }

    /// Takes the events off the kernel's queue, and does what need not wait for a checkpoint: new
    /// folders get their watches, and new small files are copied while the command still runs.
    pub(crate) fn work_ahead(&mut self) {
        self.is_early = true;
        for (folder, mut names) in self.read_events() {
            let now: HashMap<_, _> = (names.extract_if(|name, event| {
                let is_finished = event.contains(ReadFlags::CLOSE_WRITE);
                event.contains(ReadFlags::ISDIR)
                    || (self.options.is_notable)(&folder, name)
                    || (is_finished && self.tree.entry(&folder, name).is_none())
            }))
            .collect();
            if let Some(waiting) = self.waiting.get_mut(&folder) {
                for name in now.keys() {
                    waiting.remove(name);
                }
            }
            watcher::merge(&mut self.waiting, &folder, names);
            self.look_in(&folder, now.iter().map(|(name, it)| (&**name, Look::after(*it))));
        }
        self.is_early = false;
    }

    /// Makes the tree equal to what is on disk.
    pub(crate) fn settle(&mut self) {
        let index_has_changed = self.git.refresh();
        for (folder, names) in self.read_events() {
            watcher::merge(&mut self.waiting, &folder, names);
        }
        for (folder, names) in std::mem::take(&mut self.waiting) {
            self.look_in(&folder, names.iter().map(|(name, it)| (&**name, Look::after(*it))));
        }
        for file in self.polled_files.clone() {
            self.look_at(&file, Look::Status);
        }

        let is_full = std::mem::take(&mut self.watcher.has_overflowed) || self.needs_full_scan;
        if is_full {
            log::debug!("undo: scanning every folder");
        } else {
            for folder in self.polled_folders.clone() {
                self.look_at(&folder, Look::Listing);
            }
        }
        for root in self.roots.clone() {
            self.look_at(&root, if is_full { Look::Deep } else { Look::Status });
        }
        if is_full {
            self.needs_full_scan = false;
            self.git.forget_stamps();
        }
        self.polled_folders.retain(|folder| self.tree.coverage(folder).is_some());
        self.polled_files.retain(|file| self.tree.node(file).is_some());
        if index_has_changed {
            self.copy_what_git_dropped();
        }
    }

    fn copy_what_git_dropped(&mut self) {
        let dropped = self.tree.all().filter(|(_, _, node)| {
            node.content().is_some_and(|it| it.keep == Keep::Git && !self.git.holds(it.id))
        });
        for path in dropped.map(|(folder, name, _)| folder.join(name)).collect::<Vec<_>>() {
            self.look_at(&path, Look::Content);
        }
    }

    /// The new events, less those for files that are left out.
    fn read_events(&mut self) -> Events {
        let mut events = self.watcher.read();
        events.retain(|folder, names| {
            self.activity.note_folder(folder);
            for (name, event) in names.iter().filter(|(_, event)| event.intersects(NAMING)) {
                if (self.options.is_notable)(folder, name) {
                    self.activity.record_notable(folder.join(name), *event);
                }
            }
            let coverage = self.tree.coverage(folder);
            if coverage == Some(Coverage::Names) {
                names.retain(|name, event| {
                    if event.intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO) {
                        self.links.check_file(folder.join(name));
                    }
                    event.contains(ReadFlags::ISDIR) || (self.options.is_notable)(folder, name)
                });
            }
            coverage.is_some() && !names.is_empty()
        });
        events
    }
}
