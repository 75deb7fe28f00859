//! Reading blobs from a repository's object database.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::ZlibDecoder;
use pari_os::{CWD, Symlinks, open_regular};

use crate::index::is_blob_of;
use crate::pack::{MAX_OBJECT, Pack};

/// An object's SHA-1.
pub(crate) type ObjectId = [u8; 20];

/// An object database as it is now. Make a new one for each job, since git repacks at any time.
pub struct Objects {
    folder: PathBuf,
    /// Object files that were deleted, and where the store still has each.
    deleted: HashMap<PathBuf, PathBuf>,
    packs: Vec<Pack>,
}

impl Objects {
    /// Opens the packs in an `objects` folder.
    pub fn open(folder: PathBuf, deleted: HashMap<PathBuf, PathBuf>) -> Self {
        let mut objects = Self { folder, deleted, packs: Vec::new() };
        let present = objects.folder.join("pack").read_dir().into_iter().flatten().flatten();
        let files = present.map(|entry| entry.path()).chain(objects.deleted.keys().cloned());
        let indexes = files.filter(|file| file.extension().is_some_and(|it| it == "idx"));
        let packs = indexes.filter_map(|index| {
            Pack::new(objects.file(&index)?, objects.file(&index.with_extension("pack"))?)
        });
        objects.packs = packs.collect();
        objects
    }

    /// Whether there is an object of any type with this id.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.packs.iter().any(|pack| pack.find(id).is_some()) || self.loose_file(id).is_some()
    }

    /// A blob's content, checked against its id.
    pub fn read_blob(&self, id: ObjectId) -> Option<Vec<u8>> {
        let packed = self.packs.iter().find_map(|pack| pack.read_blob(id));
        packed.or_else(|| self.read_loose(id)).filter(|content| is_blob_of(&id, content))
    }

    fn read_loose(&self, id: ObjectId) -> Option<Vec<u8>> {
        let mut object = Vec::new();
        let mut decoder = ZlibDecoder::new(self.loose_file(id)?).take(MAX_OBJECT as u64);
        decoder.read_to_end(&mut object).ok()?;
        let header_end = object.iter().position(|&byte| byte == 0)?;
        object.drain(..=header_end);
        Some(object)
    }

    fn loose_file(&self, id: ObjectId) -> Option<File> {
        let hex = id.map(|byte| format!("{byte:02x}")).concat();
        self.file(&self.folder.join(&hex[..2]).join(&hex[2..]))
    }

    fn file(&self, path: &Path) -> Option<File> {
        let path = self.deleted.get(path).map_or(path, PathBuf::as_path);
        open_regular(CWD, path, Symlinks::RefuseLast).ok().map(|(file, _)| file)
    }
}
