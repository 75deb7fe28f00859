//! Making what a sandbox has written among a client's conversations harmless to the client outside.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use pari_clients::HeldRecord;
use rustix::fs::{AtFlags, FileType, OFlags, renameat, statat, unlinkat};
use serde_json::Value;

/// The extensions of what conversations are made of. Any other file may be a program.
const DATA: &[&str] = &[
    "csv", "db", "db-shm", "db-wal", "gif", "jpeg", "jpg", "json", "lock", "log", "md", "pdf",
    "png", "tmp", "txt", "webp", "yaml", "zst",
];

const HELD: &str = "pari-held";

/// No client nests its folders this deep.
const DEEPEST: usize = 32;

/// One pass over a folder of conversations.
pub(super) struct Sweep {
    /// What has not changed since this `ctime` is the user's own.
    pub(super) since: i64,
    pub(super) held_records: &'static [HeldRecord],
    /// A sentence for each entry that was removed or renamed.
    pub(super) notes: Vec<String>,
}

impl Sweep {
    /// Removes symlinks, through which the client would read or write other files, and renames what
    /// may be a program or cannot be checked.
    pub(super) fn folder(&mut self, folder: &OwnedFd, path: &Path, depth: usize) -> io::Result<()> {
        for (name, kind) in pari_os::list_folder(folder)? {
            let entry = path.join(&name);
            let is_new = || {
                let status = statat(folder, &name, AtFlags::SYMLINK_NOFOLLOW);
                status.is_ok_and(|status| status.st_ctime >= self.since)
            };
            let is_harmless = match (kind, entry.extension().and_then(OsStr::to_str)) {
                (FileType::RegularFile | FileType::Directory, Some(HELD)) => true,
                (FileType::RegularFile, Some("jsonl")) => {
                    self.held_records.is_empty()
                        || !is_new()
                        || self.hold_records(folder, &name).is_ok()
                }
                (FileType::RegularFile, extension) => {
                    extension.is_none_or(|it| DATA.contains(&it)) || !is_new()
                }
                (FileType::Directory, _) => {
                    let was_new = is_new();
                    let inner =
                        pari_os::open_folder(folder, &name).ok().filter(|_| depth < DEEPEST);
                    inner.is_some_and(|it| self.folder(&it, &entry, depth + 1).is_ok()) || !was_new
                }
                _ => !is_new(),
            };
            if is_harmless {
                continue;
            }
            let shown = entry.display();
            if matches!(kind, FileType::RegularFile | FileType::Directory) {
                let mut held = name.clone();
                held.push(format!(".{HELD}"));
                renameat(folder, &name, folder, &held)?;
                self.notes
                    .push(format!("renamed {shown} to {}: it may be a program", held.display()));
            } else {
                unlinkat(folder, &name, AtFlags::empty())?;
                self.notes.push(format!("removed {shown}: it was no regular file"));
            }
        }
        Ok(())
    }

    /// Gives each record that would restore a mode another type. The file is changed in place and
    /// keeps its offsets, since a client outside may be appending to it or may have indexed it.
    fn hold_records(&self, folder: &OwnedFd, name: &OsStr) -> io::Result<()> {
        let file =
            File::from(pari_os::open_no_symlinks(folder, name, OFlags::RDWR | OFlags::NONBLOCK)?);
        let mut offset = 0;
        for line in BufReader::new(&file).split(b'\n') {
            let line = line?;
            if let Some(held) = self.held(&line) {
                let mut bytes = held.into_bytes();
                // Only a record that no client wrote can have become longer, and it is cut.
                bytes.resize(line.len(), b' ');
                file.write_all_at(&bytes, offset)?;
            }
            offset += line.len() as u64 + 1;
        }
        Ok(())
    }

    /// What takes the place of a line, if anything has to.
    fn held(&self, line: &[u8]) -> Option<String> {
        let mut record: Value = serde_json::from_slice(line).ok()?;
        let mut has_changed = false;
        for HeldRecord { pointer, kind, held_kind } in self.held_records {
            if let Some(value) = record.pointer_mut(pointer).filter(|value| **value == *kind) {
                *value = (*held_kind).into();
                has_changed = true;
            }
        }
        if has_changed { Some(record.to_string()) } else { None }
    }
}
