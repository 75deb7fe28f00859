//! Looking at entries, and updating the tree. No symlink is ever followed.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use pari_os::{CWD, list_folder, open_folder, open_no_symlinks};
use rustix::fs::inotify::ReadFlags;
use rustix::fs::{AtFlags, FileType, OFlags, Stat, readlinkat, statat};
use rustix::io::Errno;

use super::{Look, Queued, Scanner};
use crate::git::layout::{git_folder_of, is_in_objects, is_transient};
use crate::git::source::attributes_convert;
use crate::node::{Content, Coverage, Entry, Keep, Node, Stamp};
use crate::scan::keep::{FoundFile, MAX_COPY};
use crate::scan::{links, rebuilt, watcher};

/// Files up to this size are copied ahead of a checkpoint, and are the last to lose their copy
/// when the store is short of space.
const SMALL: u64 = 256 << 10;

/// A name of this length in an object database is a hash, so the file never changes.
const OBJECT_NAME: usize = 38;

/// An open folder whose entries are being looked at.
#[derive(Clone, Copy)]
struct Place<'a> {
    folder: BorrowedFd<'a>,
    path: &'a Path,
    coverage: Option<Coverage>,
    trusts_index: bool,
}

impl Scanner {
    pub(super) fn look_at(&mut self, path: &Path, look: Look) {
        if let Some((folder, name)) = path.parent().zip(path.file_name()) {
            self.look_in(folder, [(name, look)].into_iter());
        }
    }

    pub(super) fn look_in<'a>(
        &mut self,
        path: &Path,
        names: impl Iterator<Item = (&'a OsStr, Look)>,
    ) {
        let mut names = names.peekable();
        let Some(&(first, _)) = names.peek() else { return };
        let coverage = self.tree.coverage(path);
        if coverage.is_none() && !self.roots.contains(&path.join(first)) {
            return;
        }
        // If the folder is gone or locked, the event for the folder itself says so.
        let Ok(folder) = open_no_symlinks(CWD, path, OFlags::PATH | OFlags::DIRECTORY) else {
            return;
        };
        let place = Place { folder: folder.as_fd(), path, coverage, trusts_index: true };
        let mut has_marker = false;
        for (name, look) in names {
            self.visit(place, name, look);
            has_marker |= rebuilt::is_marker(name);
        }
        while let Some(queued) = self.queue.pop_back() {
            self.list(&queued);
        }
        if has_marker {
            self.look_at(path, Look::Listing);
        }
    }

    fn visit(&mut self, place: Place<'_>, name: &OsStr, look: Look) {
        let status = match statat(place.folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(status) => status,
            Err(Errno::NOENT) => return self.tree.set(place.path, name, None),
            Err(_) => return,
        };
        let kind = FileType::from_raw_mode(status.st_mode);
        if kind == FileType::Directory {
            return self.enqueue(place, name, status, look);
        }
        if links::has_other_links(&status) {
            self.links.check_file(place.path.join(name));
        }
        let node = match (place.coverage, kind) {
            (Some(Coverage::Git | Coverage::Objects), _) if is_transient(name) => None,
            (Some(Coverage::Names), _) if !(self.options.is_notable)(place.path, name) => None,
            (Some(Coverage::Names), _)
                if !kind.is_file() || !self.keeps_notable_file(place.path, name) =>
            {
                Some(Node::Other)
            }
            (_, FileType::RegularFile) => {
                let file = FoundFile { folder: place.folder, name, status: &status };
                return self.visit_file(place, file, look);
            }
            (_, FileType::Symlink) => (readlinkat(place.folder, name, Vec::new()).ok())
                .map(|target| Node::Symlink(OsString::from_vec(target.into_bytes()).into())),
            _ => Some(Node::Other),
        };
        let entry = node.map(|node| Entry { node, stamp: Stamp::of_file(&status) });
        self.tree.set(place.path, name, entry);
    }

    fn visit_file(&mut self, place: Place<'_>, file: FoundFile<'_>, look: Look) {
        let known = self.tree.entry(place.path, file.name);
        let is_current = look != Look::Content
            && known.is_some_and(|known| {
                known.stamp == Stamp::of_file(file.status)
                    && known.node.content().is_some_and(|content| self.still_has(content))
            });
        let mut keep = known.and_then(|known| known.node.content()).map(|content| content.keep);
        if !is_current {
            if self.is_early && file.size() > SMALL {
                let waiting = self.waiting.entry(place.path.into()).or_default();
                waiting.insert(file.name.into(), ReadFlags::CLOSE_WRITE);
                return;
            }
            let mut stamp = Stamp::once_settled(file.status);
            let content = self.keep(place, file).unwrap_or_else(|error| {
                // Linking may still work on a full disk. The copy is tried again at each checkpoint.
                self.error = Some(error);
                self.polled_files.insert(place.path.join(file.name));
                stamp = Stamp::UNKNOWN;
                file.link(&mut self.contents)
            });
            keep = Some(content.keep);
            let node = Node::File { mode: permissions(file.status), content };
            self.tree.set(place.path, file.name, Some(Entry { node, stamp }));
        }
        // inotify reports a write only under the name that was used, and no event says which other
        // names a file has. So the first sight of a second link makes the next scan a full one.
        if file.status.st_nlink > 1 && matches!(keep, Some(Keep::Git | Keep::Copy)) {
            self.needs_full_scan |= self.polled_files.insert(place.path.join(file.name));
        }
    }

    fn still_has(&self, content: Content) -> bool {
        match content.keep {
            Keep::Git => self.git.holds(content.id),
            _ => self.contents.contains(content.id, content.size),
        }
    }

    /// An error means that the store cannot be written.
    fn keep(&mut self, place: Place<'_>, file: FoundFile<'_>) -> io::Result<Content> {
        let size = file.size();
        if place.coverage == Some(Coverage::Objects) && file.name.len() >= OBJECT_NAME {
            return Ok(file.link_object(&mut self.contents));
        }
        if place.trusts_index
            && size <= MAX_COPY
            && let Some(id) = self.git.blob_with(Stamp::of_file(file.status))
            && self.git.holds(id)
        {
            return Ok(Content { id, size, keep: Keep::Git });
        }
        // Copies of the present leave the rest of the store to the history.
        let tenth = self.options.bounds.map_or(0, |bounds| bounds.bytes / 10);
        let room = tenth * if size <= SMALL { 6 } else { 4 };
        let old = self.tree.entry(place.path, file.name).and_then(|old| old.node.content());
        let freed = old.filter(|old| old.keep == Keep::Copy).map_or(0, |old| old.size);
        let has_room = size <= freed || self.tree.copied_bytes() - freed + size <= room;
        if has_room || self.git.tracks_within(place.path) {
            match file.read(&mut self.contents, &self.git, has_room) {
                Ok(content) if has_room || content.keep == Keep::Git => return Ok(content),
                Err(error) if is_stores_fault(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(file.link(&mut self.contents))
    }

    fn enqueue(&mut self, place: Place<'_>, name: &OsStr, status: Stat, look: Look) {
        let known = self.tree.entry(place.path, name);
        let is_known = known.is_some_and(|known| known.stamp == Stamp::of_folder(&status));
        if is_known && !matches!(look, Look::Listing | Look::Deep) {
            return;
        }
        let path = place.path.join(name);
        if self.options.excluded.iter().any(|excluded| *excluded == path) {
            return;
        }
        let is_deep = look == Look::Deep || !is_known;
        let queued = Queued { path, status, is_deep, trusts_index: place.trusts_index };
        // Folders that are left out come last, and so are the first to go without a watch.
        if place.coverage == Some(Coverage::Names) {
            self.queue.push_front(queued);
        } else {
            self.queue.push_back(queued);
        }
    }

    fn list(&mut self, queued: &Queued) {
        let Queued { path, status, is_deep, trusts_index } = queued;
        let Some((parent, name)) = path.parent().zip(path.file_name()) else { return };
        let entry = |coverage, is_listed| Entry {
            node: Node::Folder { mode: permissions(status), coverage, is_listed },
            stamp: Stamp::of_folder(status),
        };
        // The watch comes first, so that no entry can appear unseen between the two.
        let opened = open_folder(CWD, path).and_then(|folder| {
            let is_watched = self.watcher.watch(&folder, path);
            Ok((list_folder(&folder)?, folder, is_watched))
        });
        let (entries, folder, is_watched) = match opened {
            Ok(opened) => opened,
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {
                return self.tree.set(parent, name, None);
            }
            // Locking a folder must not look like deleting what is in it.
            Err(_) => {
                let coverage = self.tree.coverage(path).unwrap_or_else(|| self.classify(path, &[]));
                return self.tree.set(parent, name, Some(entry(coverage, false)));
            }
        };

        self.activity.note_folder(path);
        let coverage = self.classify(path, &entries);
        let is_deep = *is_deep || self.tree.coverage(path) != Some(coverage);
        self.tree.set(parent, name, Some(entry(coverage, true)));
        if is_watched && (coverage == Coverage::Names || watcher::is_local(&folder)) {
            self.polled_folders.remove(path);
        } else {
            self.polled_folders.insert(path.clone());
        }

        if coverage == Coverage::Names {
            self.links.check_folder(path, &folder, is_deep);
        }

        let has = |name: &OsStr| entries.binary_search_by_key(&name, |(name, _)| name).is_ok();
        let known = self.tree.children(path).map(|(name, _)| name);
        for name in known.filter(|name| !has(name)).map(OsStr::to_owned).collect::<Vec<_>>() {
            self.tree.set(path, &name, None);
        }
        let attributes = Path::new(".gitattributes");
        let converts = has(attributes.as_ref()) && attributes_convert(&folder, attributes);
        let trusts_index = *trusts_index && !converts;
        let place = Place { folder: folder.as_fd(), path, coverage: Some(coverage), trusts_index };
        for (name, kind) in &entries {
            if coverage != Coverage::Names || kind.is_dir() || (self.options.is_notable)(path, name)
            {
                self.visit(place, name, if is_deep { Look::Deep } else { Look::Status });
            }
        }
    }

    fn classify(&self, path: &Path, entries: &[(OsString, FileType)]) -> Coverage {
        let own_git = self.git.folder();
        let is_root = self.roots.iter().any(|root| root == path);
        let above = path.parent().and_then(|parent| self.tree.coverage(parent));
        match above.filter(|_| !is_root) {
            _ if self.options.bounds.is_none() => Coverage::Names,
            Some(inherited @ (Coverage::Names | Coverage::Objects)) => inherited,
            Some(Coverage::Git) => {
                let git = git_folder_of(path, own_git).unwrap_or(path);
                if !is_in_objects(path.strip_prefix(git).unwrap_or(path)) {
                    Coverage::Git
                } else if path.parent() == own_git && !self.keeps_objects {
                    Coverage::Names
                } else {
                    Coverage::Objects
                }
            }
            _ if path.ends_with(".git") || Some(path) == own_git => Coverage::Git,
            _ if is_root || self.git.tracks_within(path) => Coverage::Whole,
            _ if !self.looks_rebuilt(path, entries) => Coverage::Whole,
            // No command can take files out of cover, by planting a marker or in any other way.
            _ if self.tree.held_files(path) => Coverage::Whole,
            _ => Coverage::Names,
        }
    }

    fn looks_rebuilt(&self, path: &Path, entries: &[(OsString, FileType)]) -> bool {
        // A tool that is emptying its folder may remove the marker first.
        let is_being_emptied =
            self.tree.is_recording && self.tree.coverage(path) == Some(Coverage::Names);
        let is_among_tracked = path.parent().is_some_and(|it| self.git.tracks_within(it));
        is_being_emptied
            || rebuilt::is_rebuilt(path, entries)
            || (!is_among_tracked && rebuilt::is_in_output(path))
    }

    fn keeps_notable_file(&self, folder: &Path, name: &OsStr) -> bool {
        self.options.bounds.is_some() && (self.options.is_always_kept)(&folder.join(name))
    }
}

fn permissions(status: &Stat) -> u16 {
    (status.st_mode & 0o7777) as u16
}

fn is_stores_fault(error: &io::Error) -> bool {
    use io::ErrorKind::{QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | ReadOnlyFilesystem)
}
