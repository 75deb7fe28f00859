//! The project's repository, as a source of content that needs no copy.
//!
//! A file relies on git only while the index lists its blob, because git never prunes such an
//! object. Nested repositories are not relied on: a command can delete one that it has made.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_git::{Objects, Repository, Settings, host_view, visit_index};
use pari_os::{CWD, Symlinks, read_regular};
use rustix::fs::FileType;

use crate::git::index;
use crate::node::{ContentId, Stamp};

const MAX_SETTINGS: u64 = 1 << 20;

/// The attributes that make a checked-out file differ from its blob.
const CONVERTING: [&str; 6] = ["text", "eol", "crlf", "filter", "ident", "working-tree-encoding"];

#[derive(Default)]
pub(crate) struct GitSource {
    repository: Option<Repository>,
    index_stamp: Option<Stamp>,
    /// Whether the objects are SHA-1 ones, and all in the repository's own database.
    is_readable: bool,
    blobs: HashSet<ContentId>,
    /// The blobs that the index's last change has added.
    added: HashSet<ContentId>,
    /// The folders that hold a tracked file, at any depth.
    tracked_folders: HashSet<PathBuf>,
    /// The blob of each file that git saw with this status, sorted. It spares the first scan from
    /// reading clean files, and is dropped afterwards.
    by_stamp: Vec<(Stamp, ContentId)>,
}

impl GitSource {
    /// `user_converts` says whether the user's own settings may convert files at checkout.
    pub(crate) fn open(project: &Utf8Path, user_converts: bool) -> Self {
        let repository = Repository::discover(project, &host_view).filter(Repository::is_verified);
        let mut source = Self { repository, ..Self::default() };
        let Some(Repository { common_dir, work_tree: Some(top), .. }) = &source.repository else {
            return source;
        };
        let config = read_regular(CWD, common_dir.join("config"), Symlinks::Follow, MAX_SETTINGS);
        let config = config.unwrap_or_default();
        let keys: Vec<_> = Settings::new(&config).map_while(Result::ok).map(|it| it.key).collect();
        let has = |prefix| keys.iter().any(|key| key.starts_with(prefix));
        let above = project.ancestors().take_while(|folder| folder.starts_with(top));
        let converts = user_converts
            || ["core.autocrlf", "core.attributesfile", "include"].into_iter().any(has)
            || (above.map(|folder| folder.join(".gitattributes")))
                .chain([common_dir.join("info/attributes")])
                .any(|file| attributes_convert(CWD, file.as_ref()));
        source.is_readable =
            !has("extensions.objectformat") && !common_dir.join("objects/info/alternates").exists();
        source.load_index(!converts);
        source
    }

    /// Reads the index again if it has changed, and says whether it had.
    pub(crate) fn refresh(&mut self) -> bool {
        let has_changed = self.index_status().as_ref().map(Stamp::of_file) != self.index_stamp;
        if has_changed {
            let earlier = std::mem::take(&mut self.blobs);
            self.load_index(false);
            self.added = self.blobs.difference(&earlier).copied().collect();
        }
        has_changed
    }

    /// The folder that holds the repository's objects and refs.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.repository.as_ref().map(|it| it.common_dir.as_std_path())
    }

    pub(crate) fn holds(&self, id: ContentId) -> bool {
        self.blobs.contains(&id)
    }

    pub(crate) fn has_just_added(&self, id: ContentId) -> bool {
        self.added.contains(&id)
    }

    pub(crate) fn tracks_within(&self, folder: &Path) -> bool {
        self.tracked_folders.contains(folder)
    }

    pub(crate) fn blob_with(&self, stamp: Stamp) -> Option<ContentId> {
        let found = self.by_stamp.binary_search_by_key(&stamp, |(stamp, _)| *stamp);
        found.ok().map(|position| self.by_stamp[position].1)
    }

    pub(crate) fn forget_stamps(&mut self) {
        self.by_stamp = Vec::new();
    }

    /// `deleted` maps the object files that are gone to where the store has them.
    pub(crate) fn objects(&self, deleted: HashMap<PathBuf, PathBuf>) -> Option<Objects> {
        let folder = self.folder().filter(|_| self.is_readable)?;
        Some(Objects::open(folder.join("objects"), deleted))
    }

    fn index_status(&self) -> Option<rustix::fs::Stat> {
        rustix::fs::lstat(self.repository.as_ref()?.git_dir.join("index").as_str()).ok()
    }

    fn load_index(&mut self, with_stamps: bool) {
        let status = self.index_status();
        self.index_stamp = status.as_ref().map(Stamp::of_file);
        self.tracked_folders.clear();
        // The target of a symlink could change while the stamp stays.
        let status = status.filter(|it| FileType::from_raw_mode(it.st_mode).is_file());
        let (Some(status), Some(repository @ Repository { work_tree: Some(top), .. })) =
            (status, &self.repository)
        else {
            return;
        };
        let written = (status.st_mtime as u32, status.st_mtime_nsec as u32);
        let mut last_folder = Vec::new();
        let visited = visit_index(repository, &host_view, |entry| {
            let folder = &entry.name[..entry.name.iter().rposition(|&it| it == b'/').unwrap_or(0)];
            if folder != last_folder {
                folder.clone_into(&mut last_folder);
                let folder = top.as_std_path().join(OsStr::from_bytes(folder));
                for above in folder.ancestors() {
                    if !self.tracked_folders.insert(above.into()) {
                        break;
                    }
                }
            }
            if let Some(blob) = index::blob(entry).filter(|_| self.is_readable) {
                self.blobs.insert(blob);
                // A file that changed in the tick in which the index was written may have changed
                // again unseen. git calls such an entry racily clean.
                if with_stamps && entry.changed < written {
                    self.by_stamp.push((index::stamp(entry), blob));
                }
            }
            ControlFlow::Continue(())
        });
        if visited.is_err() {
            self.blobs.clear();
            self.by_stamp.clear();
        }
        self.by_stamp.sort_unstable_by_key(|(stamp, _)| *stamp);
    }
}

/// Whether this attributes file may make a checked-out file differ from its blob.
pub(crate) fn attributes_convert(folder: impl AsFd, file: &Path) -> bool {
    match read_regular(folder, file, Symlinks::Follow, MAX_SETTINGS) {
        Ok(bytes) => CONVERTING.iter().any(|word| String::from_utf8_lossy(&bytes).contains(word)),
        Err(error) => error.kind() != std::io::ErrorKind::NotFound,
    }
}
