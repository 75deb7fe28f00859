//! Small contents, appended to one file. That is many times faster than creating a file for each.
//!
//! A record is the content's id, its length in four bytes, and the content.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use pari_os::{AtomicWrite, CWD};

use crate::node::ContentId;

/// The largest content that is kept here.
pub(super) const MAX_SMALL: u64 = 64 << 10;
pub(super) const HEADER: u64 = 24;

pub(super) struct SmallContents {
    path: PathBuf,
    file: File,
    /// Where each record starts, and its content's length.
    records: HashMap<ContentId, (u64, u32)>,
    end: u64,
}

impl SmallContents {
    /// Reads every record up to the first that a kill or a crash has damaged.
    pub(super) fn open(path: PathBuf) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(&path)?;
        let mut small = Self { path, file, records: HashMap::new(), end: 0 };
        let mut reader = BufReader::with_capacity(1 << 17, &small.file);
        let mut content = Vec::new();
        while let Some(id) = read_record(&mut reader, &mut content) {
            small.records.insert(id, (small.end, content.len() as u32));
            small.end += HEADER + content.len() as u64;
        }
        small.file.set_len(small.end)?;
        Ok(small)
    }

    pub(super) fn contains(&self, id: ContentId) -> bool {
        self.records.contains_key(&id)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.end
    }

    pub(super) fn add(&mut self, id: ContentId, content: &[u8]) -> io::Result<()> {
        let length = content.len() as u32;
        let record = [&id.0[..], &length.to_le_bytes(), content].concat();
        if let Err(error) = self.file.write_all(&record) {
            self.file.set_len(self.end)?;
            return Err(error);
        }
        self.records.insert(id, (self.end, length));
        self.end += record.len() as u64;
        Ok(())
    }

    pub(super) fn read(&self, id: ContentId) -> Option<Vec<u8>> {
        let &(start, length) = self.records.get(&id)?;
        let mut content = vec![0; length as usize];
        self.file.read_exact_at(&mut content, start + HEADER).ok().map(|()| content)
    }

    /// Rewrites the file with only the records that are still wanted.
    pub(super) fn retain(&mut self, is_wanted: impl Fn(ContentId) -> bool) -> io::Result<()> {
        if self.records.keys().all(|id| is_wanted(*id)) {
            return Ok(());
        }
        let folder = pari_os::open_folder(CWD, self.path.parent().unwrap_or(&self.path))?;
        let write = AtomicWrite::PRIVATE.durable();
        let mut draft = write.begin(&folder)?;
        let mut writer = BufWriter::new(draft.file());
        for (_, &(start, length)) in self.records.iter().filter(|(id, _)| is_wanted(**id)) {
            let mut record = vec![0; HEADER as usize + length as usize];
            self.file.read_exact_at(&mut record, start)?;
            writer.write_all(&record)?;
        }
        writer.into_inner()?;
        write.commit(draft, &folder, self.path.file_name().unwrap_or_default())?;
        *self = Self::open(self.path.clone())?;
        Ok(())
    }
}

fn read_record(reader: &mut impl Read, content: &mut Vec<u8>) -> Option<ContentId> {
    let mut id = ContentId([0; 20]);
    let mut length = [0; 4];
    reader.read_exact(&mut id.0).ok()?;
    reader.read_exact(&mut length).ok()?;
    let length = u32::from_le_bytes(length);
    if u64::from(length) > MAX_SMALL {
        return None;
    }
    content.resize(length as usize, 0);
    reader.read_exact(content).ok()?;
    (ContentId::of(content) == id).then_some(id)
}
