//! A command on its way from the caller, or from a gate, into a sandbox.

use std::ffi::OsString;
use std::os::fd::{OwnedFd, RawFd};
use std::path::PathBuf;

use camino::Utf8PathBuf;

/// A command's words, folder and descriptors. Its environment is part of the sandbox's spec.
#[derive(Debug)]
pub struct Command {
    /// The file to run. Without one, the first word is looked up on the sandbox's `PATH`.
    pub program: Option<PathBuf>,
    /// The arguments, with the program's name first.
    pub argv: Vec<OsString>,
    /// The working folder.
    pub folder: Utf8PathBuf,
    /// The mask for new files' modes.
    pub umask: u32,
    /// Each descriptor, with the number that it is to have.
    pub descriptors: Vec<(RawFd, OwnedFd)>,
}

impl Command {
    /// Its words as text, to judge by. What runs is the bytes.
    pub fn words(&self) -> Vec<String> {
        self.argv.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }
}
