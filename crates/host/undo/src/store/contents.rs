//! File contents, by id.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use pari_os::{AtomicWrite, CWD, create_private_folder, descriptor_path, open_folder};
use rustix::fs::{AtFlags, linkat};
use sha1::Digest;

use crate::node::{Content, ContentId, Keep};
use crate::store::BLOCK;
use crate::store::small::{HEADER, MAX_SMALL, SmallContents};

/// How many descriptors may stand in for hard links that could not be made.
const MAX_HELD: usize = 128;

/// Where the store has a content that is not small.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Copies,
    /// A hard link to the project's own file, which takes no space until that is deleted.
    Links,
}

impl Storage {
    fn folder(self) -> &'static str {
        match self {
            Self::Copies => "copies",
            Self::Links => "links",
        }
    }
}

/// A content, ready to be read.
pub(crate) enum Source {
    Bytes(Vec<u8>),
    File(File),
    /// A file that can be put back as a hard link.
    Link(PathBuf),
}

impl Source {
    pub(crate) fn copy_to(self, writer: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Bytes(bytes) => writer.write_all(&bytes),
            Self::File(mut file) => io::copy(&mut file, writer).map(drop),
            Self::Link(path) => Self::File(File::open(path)?).copy_to(writer),
        }
    }
}

pub(crate) struct Contents {
    folder: PathBuf,
    small: SmallContents,
    files: HashMap<ContentId, (Storage, u64)>,
    /// Open files on another file system, which cannot be hard-linked. An open descriptor also keeps
    /// a deleted file's content, until [`Self::secure`] has copied it.
    held: HashMap<ContentId, File>,
    copied_bytes: u64,
}

impl Contents {
    pub(crate) fn open(folder: &Path) -> io::Result<Self> {
        let small = SmallContents::open(folder.join("small"))?;
        let mut contents = Self {
            folder: folder.into(),
            small,
            files: HashMap::new(),
            held: HashMap::new(),
            copied_bytes: 0,
        };
        for storage in [Storage::Copies, Storage::Links] {
            create_private_folder(folder.join(storage.folder()))?;
            for entry in folder.join(storage.folder()).read_dir()? {
                let entry = entry?;
                match ContentId::parse(entry.file_name().as_encoded_bytes()) {
                    Some(id) => contents.note_file(id, storage, entry.metadata()?.len()),
                    None => fs::remove_file(entry.path())?,
                }
            }
        }
        Ok(contents)
    }

    /// The folder of the hard links to the project's own files.
    pub(crate) fn links_folder(&self) -> PathBuf {
        self.folder.join(Storage::Links.folder())
    }

    /// The space that copies take.
    pub(crate) fn bytes(&self) -> u64 {
        self.small.bytes() + self.copied_bytes
    }

    /// The space that this content takes, which for a hard link is none while the project has the file.
    pub(crate) fn cost(&self, content: Content) -> u64 {
        match self.files.get(&content.id) {
            Some((Storage::Links, _)) if !self.is_last_link(content.id) => 0,
            Some((_, size)) => size.next_multiple_of(BLOCK),
            None if self.small.contains(content.id) => HEADER + content.size,
            None => 0,
        }
    }

    /// Whether something is stored under this id. [`Self::open_source`] also checks that it is intact.
    pub(crate) fn contains(&self, id: ContentId, size: u64) -> bool {
        self.small.contains(id)
            || self.files.get(&id).is_some_and(|(_, stored)| *stored == size)
            || self.held.contains_key(&id)
    }

    pub(crate) fn add_bytes(&mut self, id: ContentId, content: &[u8]) -> io::Result<()> {
        let size = content.len() as u64;
        if self.contains(id, size) {
            Ok(())
        } else if size <= MAX_SMALL {
            self.small.add(id, content)
        } else {
            AtomicWrite::PRIVATE.write(self.path(id, Storage::Copies), content)?;
            self.note_file(id, Storage::Copies, size);
            Ok(())
        }
    }

    /// Reads the first `size` bytes of a file, and copies them unless they are `known_elsewhere`.
    pub(crate) fn add_file(
        &mut self,
        mut file: &File,
        size: u64,
        known_elsewhere: impl Fn(ContentId) -> bool,
    ) -> io::Result<ContentId> {
        if size <= MAX_SMALL {
            let mut content = vec![0; size as usize];
            file.read_exact(&mut content)?;
            let id = ContentId::of(&content);
            if !known_elsewhere(id) {
                self.add_bytes(id, &content)?;
            }
            return Ok(id);
        }
        let id = hash_into(file, size, &mut io::sink())?;
        if known_elsewhere(id) || self.contains(id, size) {
            return Ok(id);
        }
        // The file may have changed since it was hashed, so the copy is named for what it holds.
        file.rewind()?;
        self.add_copy(|copy| hash_into(file, size, copy))
    }

    /// Keeps a file by a hard link. `file` may be an `O_PATH` descriptor.
    pub(crate) fn add_inode(
        &mut self,
        id: ContentId,
        file: impl AsFd,
        size: u64,
    ) -> io::Result<()> {
        if self.contains(id, size) {
            return Ok(());
        }
        let itself = descriptor_path(&file);
        match linkat(CWD, &itself, CWD, self.path(id, Storage::Links), AtFlags::SYMLINK_FOLLOW) {
            Ok(()) => self.note_file(id, Storage::Links, size),
            Err(_) if self.held.len() < MAX_HELD && size > MAX_SMALL => {
                self.held.insert(id, File::open(itself)?);
            }
            Err(errno) => return Err(errno.into()),
        }
        Ok(())
    }

    /// Keeps a copy under an id that is not the hash of its content.
    pub(crate) fn add_copy_as(&mut self, id: ContentId, file: impl AsFd) -> io::Result<()> {
        let mut file = File::open(descriptor_path(&file))?;
        self.add_copy(|copy| io::copy(&mut file, copy).map(|_| id)).map(drop)
    }

    /// Copies a content that only a descriptor holds, so that it outlasts this process.
    pub(crate) fn secure(&mut self, content: Content, max_size: u64) -> io::Result<()> {
        let Some(file) = self.held.get(&content.id) else { return Ok(()) };
        if content.size > max_size {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if is_intact(content, &rustix::fs::fstat(file)?) {
            self.add_copy_as(content.id, file.try_clone()?)?;
        }
        self.held.remove(&content.id);
        Ok(())
    }

    pub(crate) fn open_source(&self, content: Content) -> Option<Source> {
        if let Some(file) = self.held.get(&content.id) {
            rustix::fs::fstat(file).ok().filter(|status| is_intact(content, status))?;
            return File::open(descriptor_path(file)).ok().map(Source::File);
        }
        let Some(&(storage, _)) = self.files.get(&content.id) else {
            return self.small.read(content.id).map(Source::Bytes);
        };
        let path = self.path(content.id, storage);
        let status = rustix::fs::stat(&path).ok().filter(|it| it.st_size as u64 == content.size)?;
        match storage {
            Storage::Copies => File::open(path).ok().map(Source::File),
            Storage::Links => is_intact(content, &status).then_some(Source::Link(path)),
        }
    }

    /// The store's file for a content that has one of its own.
    pub(crate) fn file_of(&self, id: ContentId) -> Option<PathBuf> {
        self.files.get(&id).map(|(storage, _)| self.path(id, *storage))
    }

    pub(crate) fn retain(&mut self, is_wanted: impl Fn(ContentId) -> bool) -> io::Result<()> {
        self.held.retain(|id, _| is_wanted(*id));
        self.copied_bytes = 0;
        for (id, (storage, size)) in std::mem::take(&mut self.files) {
            if is_wanted(id) || fs::remove_file(self.path(id, storage)).is_err() {
                self.note_file(id, storage, size);
            }
        }
        self.small.retain(is_wanted)
    }

    fn add_copy(
        &mut self,
        fill: impl FnOnce(&mut File) -> io::Result<ContentId>,
    ) -> io::Result<ContentId> {
        let folder = open_folder(CWD, self.folder.join(Storage::Copies.folder()))?;
        let mut draft = AtomicWrite::PRIVATE.begin(&folder)?;
        let id = fill(draft.file())?;
        let size = draft.file().metadata()?.len();
        AtomicWrite::PRIVATE.commit(draft, &folder, id.to_string())?;
        self.note_file(id, Storage::Copies, size);
        Ok(id)
    }

    fn note_file(&mut self, id: ContentId, storage: Storage, size: u64) {
        self.files.insert(id, (storage, size));
        if storage == Storage::Copies {
            self.copied_bytes += size.next_multiple_of(BLOCK);
        }
    }

    fn is_last_link(&self, id: ContentId) -> bool {
        self.path(id, Storage::Links).metadata().is_ok_and(|status| status.nlink() == 1)
    }

    fn path(&self, id: ContentId, storage: Storage) -> PathBuf {
        self.folder.join(storage.folder()).join(id.to_string())
    }
}

/// Whether an inode that the project shares still holds this content.
fn is_intact(content: Content, status: &rustix::fs::Stat) -> bool {
    content.keep == Keep::ObjectFile || ContentId::of_inode(status) == content.id
}

/// Copies exactly `size` bytes, and returns their id.
fn hash_into(mut file: &File, size: u64, copy: &mut impl Write) -> io::Result<ContentId> {
    let mut hasher = ContentId::hasher(size);
    let mut buffer = vec![0; 1 << 17];
    let mut left = size;
    while left > 0 {
        let piece = &mut buffer[..left.min(1 << 17) as usize];
        file.read_exact(piece)?;
        hasher.update(&*piece);
        copy.write_all(piece)?;
        left -= piece.len() as u64;
    }
    Ok(ContentId::finish(hasher))
}
