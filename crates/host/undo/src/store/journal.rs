//! The tree on disk, as a list of the updates that build it.
//!
//! Replaying it gives a new process the tree as it was when each open line began. So whatever
//! changed while no process was following is still found, and can still be undone.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::line::Progress;
use crate::node::Entry;

const BUFFER: usize = 1 << 16;
const MAX_RECORD: usize = 1 << 28;

/// Each is preceded by its length in four bytes.
#[derive(Serialize, Deserialize)]
pub(crate) enum Record {
    /// The folder that the next entries are in.
    Folder(#[serde(with = "pari_os::path_bytes")] PathBuf),
    /// An entry's name, and what is there now.
    Entry(#[serde(with = "pari_os::path_bytes")] PathBuf, Option<Entry>),
    /// Every change so far has been credited.
    Progress(Progress),
}

pub(crate) struct Journal {
    file: File,
    buffer: Vec<u8>,
    /// The last [`Record::Folder`].
    folder: PathBuf,
    length: u64,
    /// The write that failed. From then on the file is empty, since a gap would make it wrong.
    error: Option<io::Error>,
}

impl Journal {
    /// Opens the file for appending, after passing each whole record to `replay`.
    pub(crate) fn open(path: &Path, mut replay: impl FnMut(Record)) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
        let mut reader = BufReader::with_capacity(BUFFER, &file);
        let mut bytes = Vec::new();
        let mut length = 0;
        while let Some(record) = read_record(&mut reader, &mut bytes) {
            length += 4 + bytes.len() as u64;
            replay(record);
        }
        file.set_len(length)?;
        Ok(Self { file, buffer: Vec::new(), folder: PathBuf::new(), length, error: None })
    }

    /// When the journal at `path` was last written.
    pub(crate) fn last_written(path: &Path) -> Option<SystemTime> {
        path.metadata().and_then(|status| status.modified()).ok()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.length
    }

    pub(crate) fn error(&self) -> Option<&io::Error> {
        self.error.as_ref()
    }

    pub(crate) fn add_entry(&mut self, folder: &Path, name: &Path, entry: Option<&Entry>) {
        if self.folder.as_os_str() != folder.as_os_str() {
            self.folder = folder.into();
            self.add(&Record::Folder(folder.into()));
        }
        self.add(&Record::Entry(name.into(), entry.cloned()));
    }

    pub(crate) fn add(&mut self, record: &Record) {
        let start = self.buffer.len();
        self.buffer.extend([0; 4]);
        match postcard::to_io(record, &mut self.buffer) {
            Ok(_) => {
                let length = (self.buffer.len() - start - 4) as u32;
                self.buffer[start..start + 4].copy_from_slice(&length.to_le_bytes());
            }
            Err(error) => self.fail(io::Error::other(error)),
        }
        if self.buffer.len() >= BUFFER {
            self.flush();
        }
    }

    pub(crate) fn flush(&mut self) {
        if self.error.is_none() {
            match self.file.write_all(&self.buffer) {
                Ok(()) => self.length += self.buffer.len() as u64,
                Err(error) => self.fail(error),
            }
        }
        self.buffer.clear();
    }

    fn fail(&mut self, error: io::Error) {
        let _ = self.file.set_len(0);
        self.length = 0;
        self.error = Some(error);
    }
}

fn read_record(reader: &mut impl Read, bytes: &mut Vec<u8>) -> Option<Record> {
    let mut length = [0; 4];
    reader.read_exact(&mut length).ok()?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_RECORD {
        return None;
    }
    bytes.resize(length, 0);
    reader.read_exact(bytes).ok()?;
    postcard::from_bytes(bytes).ok()
}
