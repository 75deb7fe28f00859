//! Reading a client's record of a conversation, for a mode that its events do not tell.

use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;

use camino::Utf8Path;
use pari_os::Symlinks;
use serde_json::Value;

use crate::error::Error;

const FIRST_READ: u64 = 64 << 10;

/// The last entry of a JSON Lines file whose `type` is `kind`, if the file exists and has one.
pub(crate) fn last_entry(file: &Utf8Path, kind: &str) -> Result<Option<Value>, Error> {
    match search_backwards(file, kind) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map_err(|error| Error::file(file, error)),
    }
}

fn search_backwards(file: &Utf8Path, kind: &str) -> io::Result<Option<Value>> {
    let (file, mut end) = pari_os::open_regular(pari_os::CWD, file, Symlinks::Follow)?;
    let quoted = format!("\"{kind}\"");
    let finder = memchr::memmem::Finder::new(&quoted);
    let mut length = FIRST_READ;
    while end > 0 {
        let start = end.saturating_sub(length);
        let mut bytes = vec![0; (end - start) as usize];
        file.read_exact_at(&mut bytes, start)?;
        // The first line may have begun earlier, and is read again with the next block.
        let cut = match memchr::memchr(b'\n', &bytes) {
            _ if start == 0 => 0,
            Some(newline) => newline,
            None => bytes.len(),
        };
        if finder.find(&bytes[cut..]).is_some() {
            let lines = bytes[cut..].rsplit(|&byte| byte == b'\n');
            // A tool's arguments may imitate an entry, so only a whole line's own `type` counts.
            let mut entries = lines
                .filter(|line| finder.find(line).is_some())
                .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
            if let Some(entry) = entries.find(|entry| entry["type"] == kind) {
                return Ok(Some(entry));
            }
        }
        end = start + cut as u64;
        length = if cut == bytes.len() { length * 2 } else { FIRST_READ };
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_last_real_entry_is_found_behind_long_lines_and_imitations() {
        let folder = tempfile::tempdir().unwrap();
        let file = Utf8Path::from_path(folder.path()).unwrap().join("t.jsonl");
        assert_eq!(last_entry(&file, "mode").unwrap(), None);
        for padding in [0, 65_400, 65_500, 65_536, 300_000] {
            let wanted = json!({"type": "mode", "is": "plan", "more": "x".repeat(padding / 2)});
            let other = json!({"type": "call", "in": {"type": "mode"}, "out": "x".repeat(padding)});
            let text = format!("{{\"type\":\"mode\"}}\n{wanted}\r\n{other}\n{{\"type\":\"mode\",");
            std::fs::write(&file, text).unwrap();
            assert_eq!(last_entry(&file, "mode").unwrap(), Some(wanted));
            assert_eq!(last_entry(&file, "none").unwrap(), None);
        }
    }
}
