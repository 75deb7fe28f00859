//! The files of a store.
//!
//! | Entry | Holds |
//! |---|---|
//! | `version` | The number of this format |
//! | `small`, `copies/`, `links/` | Contents |
//! | `journal` | The tree, and the lines that are open |
//! | `steps/` | The history of changes |
//! | `forgotten` | The time of the latest step that was dropped to keep within the bounds |
//!
//! Every file is either appended to or replaced in one step, so a kill at any moment loses at most
//! the record that was being written.

pub(crate) mod collect;
pub(crate) mod contents;
pub(crate) mod history;
pub(crate) mod journal;
pub(crate) mod relocate;
mod small;

use std::io;
use std::path::Path;

use pari_os::{AtomicWrite, create_private_folder};

const VERSION: &str = "1\n";

/// The unit in which a file takes up space.
const BLOCK: u64 = 4096;

/// Creates the store in `folder`, or checks that the one there has this format.
pub(crate) fn prepare(folder: &Path) -> io::Result<()> {
    let file = folder.join("version");
    match std::fs::read_to_string(&file) {
        Ok(version) if version == VERSION => Ok(()),
        Ok(version) if !version.is_empty() => Err(io::Error::other(format!(
            "the checkpoints in {} are from a later pari; upgrade, or remove that folder",
            folder.display()
        ))),
        _ => {
            create_private_folder(folder)?;
            AtomicWrite::PRIVATE.write(file, VERSION.as_bytes())
        }
    }
}
