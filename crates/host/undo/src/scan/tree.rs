//! Every entry that is followed, and what has changed since changes were last taken.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use pari_os::is_within;

use crate::line::Progress;
use crate::node::{Content, ContentId, Coverage, Entry, Keep, Node};
use crate::options::IsNotable;
use crate::store::history::{Change, Standing};
use crate::store::journal::{Journal, Record};

#[derive(Default)]
struct Listing {
    /// `None` for the folder above a root, which is not followed itself.
    coverage: Option<Coverage>,
    entries: HashMap<Box<OsStr>, Entry>,
}

/// What was at a path when changes were last taken, and what is there now.
struct Update {
    before: Option<Node>,
    after: Option<Node>,
}

pub(crate) struct Tree {
    /// By absolute path.
    folders: HashMap<PathBuf, Listing>,
    /// Whether a line is open. Without one, nothing is noted in `updates` and `touched`.
    pub(crate) is_recording: bool,
    /// Each path that has been updated. Keeping these in order as they come leaves little for the end
    /// of a line, which its caller waits for.
    updates: BTreeMap<OsString, Update>,
    /// The covered folders that have appeared since changes were last taken, while no line was open.
    unrecorded_folders: HashSet<PathBuf>,
    touched: BTreeSet<PathBuf>,
    /// Each with its content's id, if that is kept.
    notable_paths: BTreeMap<PathBuf, Option<ContentId>>,
    /// The folders that their owner cannot enter, or that could not be listed.
    locked_folders: HashSet<PathBuf>,
    is_notable: IsNotable,
    /// The size of the files that the store has copies of.
    copied_bytes: u64,
    /// `None` while it is being replayed.
    journal: Option<Journal>,
    journal_path: PathBuf,
    /// The number of entries, and of the journal's records.
    size: u64,
    records: u64,
}

impl Tree {
    /// The tree and the open lines, as the journal has them.
    pub(crate) fn open(
        journal_path: PathBuf,
        is_notable: IsNotable,
    ) -> io::Result<(Self, Option<Progress>)> {
        let mut tree = Self {
            folders: HashMap::new(),
            is_recording: false,
            updates: BTreeMap::new(),
            unrecorded_folders: HashSet::new(),
            touched: BTreeSet::new(),
            notable_paths: BTreeMap::new(),
            locked_folders: HashSet::new(),
            is_notable,
            copied_bytes: 0,
            journal: None,
            journal_path: journal_path.clone(),
            size: 0,
            records: 0,
        };
        let mut progress = None;
        let mut folder = PathBuf::new();
        let journal = Journal::open(&journal_path, |record| match record {
            Record::Folder(path) => folder = path,
            Record::Entry(name, entry) => tree.update(&folder, name.as_os_str(), entry),
            Record::Progress(now) => {
                tree.updates.clear();
                tree.unrecorded_folders.clear();
                tree.touched.clear();
                tree.records += 1;
                tree.is_recording = !now.open.is_empty();
                progress = Some(now);
            }
        })?;
        tree.journal = Some(journal);
        Ok((tree, progress))
    }

    pub(crate) fn entry(&self, folder: &Path, name: &OsStr) -> Option<&Entry> {
        self.folders.get(folder)?.entries.get(name)
    }

    pub(crate) fn node(&self, path: &Path) -> Option<&Node> {
        Some(&self.entry(path.parent()?, path.file_name()?)?.node)
    }

    /// `None` if no such folder is followed.
    pub(crate) fn coverage(&self, folder: &Path) -> Option<Coverage> {
        self.folders.get(folder)?.coverage
    }

    pub(crate) fn children(&self, folder: &Path) -> impl Iterator<Item = (&OsStr, &Node)> {
        let entries = self.folders.get(folder).into_iter().flat_map(|listing| &listing.entries);
        entries.map(|(name, entry)| (&**name, &entry.node))
    }

    /// Every entry, as its folder, its name and its node, in no order.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&Path, &OsStr, &Node)> {
        self.folders.iter().flat_map(|(folder, listing)| {
            listing.entries.iter().map(|(name, entry)| (folder.as_path(), &**name, &entry.node))
        })
    }

    /// The outermost folders that are followed.
    pub(crate) fn tops(&self) -> Vec<PathBuf> {
        let above = self.folders.iter().filter(|(_, listing)| listing.coverage.is_none());
        above.flat_map(|(folder, it)| it.entries.keys().map(|name| folder.join(&**name))).collect()
    }

    /// The contents that the tree, or a change that has not been taken yet, refers to.
    pub(crate) fn contents(&self) -> impl Iterator<Item = Content> {
        let earlier = self.updates.values().flat_map(|update| &update.before);
        let nodes = self.all().map(|(_, _, node)| node).chain(earlier);
        nodes.filter_map(Node::content)
    }

    pub(crate) fn touched(&self) -> &BTreeSet<PathBuf> {
        &self.touched
    }

    /// Each with its content's id, if that is kept and no folder above it is locked.
    pub(crate) fn notable_paths(&self) -> impl Iterator<Item = (&Path, Option<ContentId>)> {
        let is_in_reach = |path: &Path| {
            self.locked_folders.is_empty()
                || !path.ancestors().any(|folder| self.locked_folders.contains(folder))
        };
        self.notable_paths.iter().map(move |(path, id)| (&**path, id.filter(|_| is_in_reach(path))))
    }

    pub(crate) fn copied_bytes(&self) -> u64 {
        self.copied_bytes
    }

    pub(crate) fn was_updated(&self, path: &Path) -> bool {
        self.updates.contains_key(path.as_os_str())
    }

    /// Whether `folder` was covered, and had a file in it at any depth, when changes were last taken.
    pub(crate) fn held_files(&self, folder: &Path) -> bool {
        let update = self.updates.get(folder.as_os_str());
        let earlier = update.map_or_else(|| self.node(folder), |update| update.before.as_ref());
        if !matches!(earlier, Some(Node::Folder { coverage: Coverage::Whole, .. }))
            || self.unrecorded_folders.contains(folder)
        {
            return false;
        }
        let from_folder = self.updates.range(folder.join("").into_os_string()..);
        let mut within = from_folder.take_while(|(path, _)| is_within(path.as_ref(), folder));
        self.has_unchanged_file(folder)
            || within.any(|(_, update)| matches!(update.before, Some(Node::File { .. })))
    }

    fn has_unchanged_file(&self, folder: &Path) -> bool {
        self.children(folder).any(|(name, node)| match node {
            Node::File { .. } => !self.was_updated(&folder.join(name)),
            Node::Folder { .. } => self.has_unchanged_file(&folder.join(name)),
            _ => false,
        })
    }

    /// Sets or removes an entry. What was below it goes too, unless it stays the same kind of folder.
    pub(crate) fn set(&mut self, folder: &Path, name: &OsStr, entry: Option<Entry>) {
        let old = self.entry(folder, name);
        if old == entry.as_ref() {
            return;
        }
        let old_coverage = old.and_then(coverage_of);
        if old_coverage.is_some() && old_coverage != entry.as_ref().and_then(coverage_of) {
            let path = folder.join(name);
            let names: Vec<_> = self.children(&path).map(|(name, _)| name.to_owned()).collect();
            for name in names {
                self.set(&path, &name, None);
            }
        }
        self.update(folder, name, entry);
    }

    /// The changes since the last call, sorted by path, and the notable paths that were touched.
    pub(crate) fn take_changes(&mut self) -> (Vec<Change>, BTreeSet<PathBuf>) {
        let updates = std::mem::take(&mut self.updates);
        self.unrecorded_folders = HashSet::new();
        // What shows up in a folder that had not been looked into may have been there all along.
        let is_unseen = |node: &Node| {
            node.is_rebuilt() || matches!(node, Node::Folder { is_listed: false, .. })
        };
        let mut unseen = Vec::<PathBuf>::new();
        let mut changes = Vec::with_capacity(updates.len());
        // A folder comes before what is in it.
        for (path, Update { before, after }) in updates {
            let path = PathBuf::from(path);
            let is_change = match (&before, &after) {
                (None | Some(Node::Other), None | Some(Node::Other)) => false,
                (None, Some(after)) => {
                    !after.is_rebuilt() && !unseen.iter().any(|folder| is_within(&path, folder))
                }
                (before, after) => !Node::same(before.as_ref(), after.as_ref()),
            };
            if before.as_ref().is_some_and(is_unseen) {
                unseen.push(path.clone());
            }
            if is_change {
                changes.push(Change { path, before, after, standing: Standing::InEffect });
            }
        }
        (changes, std::mem::take(&mut self.touched))
    }

    /// Records that all changes have been taken, and which lines are open from here on.
    pub(crate) fn save_progress(&mut self, progress: &Progress) -> io::Result<()> {
        self.is_recording = !progress.open.is_empty();
        self.records += 1;
        if let Some(journal) = &mut self.journal {
            journal.add(&Record::Progress(progress.clone()));
            journal.flush();
            if journal.error().is_none() && self.records < 2 * self.size + 1000 {
                return Ok(());
            }
        }
        self.rewrite_journal(progress)
    }

    pub(crate) fn journal_bytes(&self) -> u64 {
        self.journal.as_ref().map_or(0, Journal::bytes)
    }

    /// Replaces the journal by one with a single record for each entry.
    fn rewrite_journal(&mut self, progress: &Progress) -> io::Result<()> {
        let draft = self.journal_path.with_extension("draft");
        pari_os::remove_tree(&draft)?;
        let mut journal = Journal::open(&draft, drop)?;
        // A folder's entry has to come before the entries in it.
        let mut folders: Vec<_> = self.folders.iter().collect();
        folders.sort_unstable_by_key(|(folder, _)| folder.as_os_str().len());
        for (folder, listing) in folders {
            for (name, entry) in &listing.entries {
                journal.add_entry(folder, Path::new(&**name), Some(entry));
            }
        }
        journal.add(&Record::Progress(progress.clone()));
        journal.flush();
        if let Some(error) = journal.error() {
            return Err(io::Error::new(error.kind(), error.to_string()));
        }
        std::fs::rename(draft, &self.journal_path)?;
        self.journal = Some(journal);
        self.records = self.size;
        Ok(())
    }

    /// The one place where the tree changes, whether from a scan or from the journal.
    fn update(&mut self, folder: &Path, name: &OsStr, entry: Option<Entry>) {
        if let Some(journal) = &mut self.journal {
            journal.add_entry(folder, name.as_ref(), entry.as_ref());
        }
        self.records += 1;
        self.size += u64::from(entry.is_some());
        self.copied_bytes += entry.as_ref().map_or(0, copied_bytes);
        let coverage = entry.as_ref().and_then(coverage_of);
        if (self.is_notable)(folder, name) && !folder.iter().any(|above| above == ".git") {
            self.record_notable(folder, name, entry.as_ref());
        }

        let is_locked = entry.as_ref().is_some_and(|entry| entry.node.is_locked());
        let listing = match self.folders.get_mut(folder) {
            Some(listing) => listing,
            None => self.folders.entry(folder.into()).or_default(),
        };
        let has_content = |entry: &Entry| entry.node.content().is_some();
        let is_covered = listing.coverage != Some(Coverage::Names)
            || entry.iter().chain(listing.entries.get(name)).any(has_content);
        let after = entry.as_ref().map(|entry| entry.node.clone());
        let old = match entry {
            Some(entry) => listing.entries.insert(name.into(), entry),
            None => listing.entries.remove(name),
        };
        self.size -= u64::from(old.is_some());
        self.copied_bytes -= old.as_ref().map_or(0, copied_bytes);
        if is_locked {
            self.locked_folders.insert(folder.join(name));
        } else if old.as_ref().is_some_and(|old| old.node.is_locked()) {
            self.locked_folders.remove(&folder.join(name));
        }
        if coverage.is_some() {
            self.folders.entry(folder.join(name)).or_default().coverage = coverage;
        } else if old.as_ref().is_some_and(|old| old.node.is_folder()) {
            self.folders.remove(&folder.join(name));
        }
        if self.is_recording && is_covered {
            let first = Update { before: old.map(|old| old.node), after: None };
            self.updates.entry(folder.join(name).into()).or_insert(first).after = after;
            return;
        }
        if !self.updates.is_empty()
            && let Some(update) = self.updates.get_mut(folder.join(name).as_os_str())
        {
            update.after = after;
        }
        if coverage == Some(Coverage::Whole) && old.is_none() {
            self.unrecorded_folders.insert(folder.join(name));
        }
    }

    fn record_notable(&mut self, folder: &Path, name: &OsStr, entry: Option<&Entry>) {
        let path = folder.join(name);
        let Some(Entry { node, .. }) = entry else {
            self.notable_paths.remove(&path);
            return;
        };
        // Of a notable path that is known by name only, a new stamp is all that shows a change.
        let old = self.entry(folder, name).map(|old| &old.node);
        if self.is_recording && (*node == Node::Other || !Node::same(old, Some(node))) {
            self.touched.insert(path.clone());
        }
        self.notable_paths.insert(path, node.content().map(|content| content.id));
    }
}

fn coverage_of(entry: &Entry) -> Option<Coverage> {
    match entry.node {
        Node::Folder { coverage, .. } => Some(coverage),
        _ => None,
    }
}

fn copied_bytes(entry: &Entry) -> u64 {
    entry.node.content().filter(|it| it.keep == Keep::Copy).map_or(0, |content| content.size)
}
