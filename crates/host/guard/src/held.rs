//! Files that serve as locks.

use std::fs::{File, TryLockError};
use std::io;

use camino::Utf8Path;

/// A file whose lock ends with it, even while a forked child still has it open.
#[derive(Debug)]
pub struct Held(pub File);

impl Held {
    /// Makes the file if it is missing, and does not lock it yet.
    pub(crate) fn open(path: &Utf8Path) -> io::Result<Self> {
        File::options().read(true).write(true).create(true).truncate(false).open(path).map(Self)
    }

    /// Waits for the lock.
    pub fn when_free(path: &Utf8Path) -> io::Result<Self> {
        let held = Self::open(path)?;
        held.0.lock().map(|()| held)
    }

    /// Takes the lock, unless a living process has it.
    pub fn unless_taken(path: &Utf8Path) -> io::Result<Option<Self>> {
        let held = Self::open(path)?;
        match held.0.try_lock() {
            Ok(()) => Ok(Some(held)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing the file comes next, and unlocks it in all other cases.
        let _ = self.0.unlock();
    }
}
