//! Passing a project's checkpoints on to the state folder of its new path.

use std::io;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use pari_os::FileLock;

use crate::server::{LOCK, STORE};

/// A monitor ends as soon as it sees that its project has moved.
const TIMEOUT: Duration = Duration::from_secs(2);

/// Moves the checkpoints of a project that was at `old_root` and is at `new_root` now. It fails if a
/// monitor still has them, as one in a container that knows the project by the old path does.
pub fn hand_over(
    old_state: &Utf8Path,
    old_root: &Utf8Path,
    new_state: &Utf8Path,
    new_root: &Utf8Path,
) -> io::Result<()> {
    let began = Instant::now();
    let _lock = loop {
        match FileLock::try_acquire(old_state.join(LOCK))? {
            Some(lock) => break lock,
            None if began.elapsed() > TIMEOUT => return Err(io::ErrorKind::ResourceBusy.into()),
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    };
    let store = old_state.join(STORE);
    if store.exists() {
        pari_undo::relocate(store.as_ref(), old_root, new_root)?;
        std::fs::rename(store, new_state.join(STORE))?;
    }
    Ok(())
}
