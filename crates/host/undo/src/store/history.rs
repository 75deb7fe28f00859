//! The history: a numbered file for each step.
//!
//! A step holds what changed between two moments at which any line began or ended. Every change is
//! in exactly one step, so taking steps back in reverse order is exact even if their lines overlapped.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pari_os::{AtomicWrite, create_private_folder};
use serde::{Deserialize, Serialize};

use crate::line::{Line, LineId};
use crate::node::{Content, Node};
use crate::store::BLOCK;

const FORGOTTEN: &str = "forgotten";

/// What has become of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Standing {
    InEffect,
    UndoneBy(LineId),
    /// That undo left it alone, so a repeated undo goes past it.
    LeftBy(LineId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    #[serde(with = "pari_os::path_bytes")]
    pub(crate) path: PathBuf,
    pub(crate) before: Option<Node>,
    pub(crate) after: Option<Node>,
    pub(crate) standing: Standing,
}

impl Change {
    pub(crate) fn contents(&self) -> impl Iterator<Item = Content> {
        self.before.iter().chain(&self.after).filter_map(Node::content)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) line: Line,
    /// When the changes were found.
    pub(crate) time: SystemTime,
    /// The other lines that were running, and so may have made these changes.
    pub(crate) alongside: Vec<LineId>,
    pub(crate) changes: Vec<Change>,
}

pub(crate) struct History {
    folder: PathBuf,
    /// The space that each step takes, by its number.
    sizes: BTreeMap<u64, u64>,
    bytes: u64,
    /// The steps that could not be written yet, as on a full disk. They serve from memory meanwhile.
    unwritten: BTreeMap<u64, Vec<u8>>,
    /// The time of the latest step that was dropped to keep the store within its bounds.
    forgotten: Option<SystemTime>,
}

impl History {
    pub(crate) fn open(store: &Path) -> io::Result<Self> {
        let forgotten = std::fs::read(store.join(FORGOTTEN)).unwrap_or_default();
        let mut history = Self {
            forgotten: postcard::from_bytes(&forgotten).ok(),
            folder: store.join("steps"),
            sizes: BTreeMap::new(),
            bytes: 0,
            unwritten: BTreeMap::new(),
        };
        create_private_folder(&history.folder)?;
        for entry in history.folder.read_dir()? {
            let entry = entry?;
            match entry.file_name().to_str().and_then(|name| name.parse().ok()) {
                Some(number) => history.note_size(number, entry.metadata()?.len()),
                None => std::fs::remove_file(entry.path())?,
            }
        }
        Ok(history)
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn cost(&self, number: u64) -> u64 {
        self.sizes.get(&number).copied().unwrap_or(0)
    }

    pub(crate) fn numbers(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.sizes.keys().copied()
    }

    /// A step that a crash has damaged is passed over.
    pub(crate) fn newest_first(&self) -> impl Iterator<Item = (u64, Step)> {
        self.numbers().rev().filter_map(|number| Some((number, self.read(number)?)))
    }

    pub(crate) fn read(&self, number: u64) -> Option<Step> {
        match self.unwritten.get(&number) {
            Some(bytes) => postcard::from_bytes(bytes).ok(),
            None => postcard::from_bytes(&std::fs::read(self.path(number)).ok()?).ok(),
        }
    }

    pub(crate) fn write(&mut self, number: u64, step: &Step) -> io::Result<()> {
        let bytes = postcard::to_stdvec(step).map_err(io::Error::other)?;
        self.note_size(number, bytes.len() as u64);
        self.unwritten.insert(number, bytes);
        self.flush()
    }

    /// Writes the steps that are only in memory.
    pub(crate) fn flush(&mut self) -> io::Result<()> {
        while let Some((&number, bytes)) = self.unwritten.first_key_value() {
            AtomicWrite::PRIVATE.write(self.path(number), bytes)?;
            self.unwritten.pop_first();
        }
        Ok(())
    }

    pub(crate) fn has_forgotten_since(&self, time: SystemTime) -> bool {
        self.forgotten.is_some_and(|forgotten| forgotten >= time)
    }

    /// Records that the steps up to this time are about to be dropped.
    pub(crate) fn note_forgotten(&mut self, time: SystemTime) {
        self.forgotten = Some(time);
        // On a full disk, making room comes first, and the time serves from memory.
        if let Ok(bytes) = postcard::to_stdvec(&time) {
            let _ = AtomicWrite::PRIVATE.write(self.folder.with_file_name(FORGOTTEN), &bytes);
        }
    }

    pub(crate) fn remove(&mut self, number: u64) -> io::Result<()> {
        self.unwritten.remove(&number);
        pari_os::remove_tree(self.path(number))?;
        self.bytes -= self.sizes.remove(&number).unwrap_or(0);
        Ok(())
    }

    fn note_size(&mut self, number: u64, size: u64) {
        let size = size.next_multiple_of(BLOCK);
        self.bytes += size;
        self.bytes -= self.sizes.insert(number, size).unwrap_or(0);
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(number.to_string())
    }
}
