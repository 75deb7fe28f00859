//! Folders of short-lived files, such as tickets and drafts.

use std::fs;
use std::io;
use std::time::Duration;

use camino::Utf8Path;

/// Makes a folder that only this user can enter, or rids it of files older than `lifetime`.
pub fn tidy_folder(folder: &Utf8Path, lifetime: Duration) -> io::Result<()> {
    let Ok(entries) = fs::read_dir(folder) else {
        return pari_os::create_private_folder(folder);
    };
    for file in entries.flatten().map(|entry| entry.path()) {
        if is_older(&file, lifetime) {
            // Another call may be tidying too.
            let _ = fs::remove_file(file);
        }
    }
    Ok(())
}

/// Whether a file was last written longer ago than `lifetime`.
pub fn is_older(file: &std::path::Path, lifetime: Duration) -> bool {
    let written = file.metadata().and_then(|status| status.modified());
    written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > lifetime))
}
