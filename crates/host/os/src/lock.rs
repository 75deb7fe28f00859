//! Exclusive locks between processes.

use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// An exclusive `flock` on a file or a folder. It ends when this value is dropped or the process
/// dies, even if a forked child still has the file open.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Waits for the lock. A missing path is created as a private file.
    pub fn acquire(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::acquire_file(open(path.as_ref())?)
    }

    /// Waits for the lock on a file that is already open.
    pub fn acquire_file(file: File) -> io::Result<Self> {
        loop {
            match file.lock() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map(|()| Self(file)),
            }
        }
    }

    /// Takes the lock, or returns `None` if someone else has it.
    pub fn try_acquire(path: impl AsRef<Path>) -> io::Result<Option<Self>> {
        let file = open(path.as_ref())?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// The locked file, open for reading and writing, or the locked folder.
    pub fn file(&self) -> &File {
        &self.0
    }
}

impl AsFd for FileLock {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // If this fails, closing the file still releases the lock once no child has it open.
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    match options.read(true).write(true).create(true).truncate(false).mode(0o600).open(path) {
        Err(error) if error.kind() == io::ErrorKind::IsADirectory => File::open(path),
        opened => opened,
    }
}
