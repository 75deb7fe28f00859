//! The user's files in a project that hold secrets, and what commands are shown of them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::MAX_FILE;
use pari_os::{CWD, Symlinks, open_no_symlinks, read_regular};
use pari_secrets::{FileKind, PlaceholderKey, Redacted, Secret, Shown, Syntax};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::rand::{GetRandomFlags, getrandom};

use crate::regions::Access;

/// How long all of a project's FIFOs together may take to deliver their content.
const FIFO_PATIENCE: Duration = Duration::from_millis(500);

/// Whether a file of this name may hold secrets. That is checked unless git tracks the file or a
/// command made it.
pub fn may_hold_secrets(name: &OsStr) -> bool {
    FileKind::of(name.as_encoded_bytes()).is_some()
}

/// Whether that is only because it is named like any settings, as `config.ts` is.
pub fn has_generic_name(name: &OsStr) -> bool {
    FileKind::of(name.as_encoded_bytes()).is_some_and(FileKind::is_generic)
}

/// Whether the regular file at `path` would be redacted or hidden if it were the user's. Caches are
/// full of ordinary names such as `config.json`, so there the content decides.
pub fn may_be_redacted(path: &Path) -> bool {
    let holds_secret = |kind: FileKind| {
        read_regular(CWD, path, Symlinks::Refuse, MAX_FILE).is_ok_and(|it| !kind.is_harmless(&it))
    };
    kind_of(path).is_some_and(|kind| !kind.is_generic() || holds_secret(kind))
}

/// The kind of file that `path` is by its name.
pub(crate) fn kind_of(path: &Path) -> Option<FileKind> {
    FileKind::of(path.file_name()?.as_encoded_bytes())
}

/// What all of a project's placeholders are made with.
#[derive(Default)]
pub(crate) struct Redactor {
    key_file: Utf8PathBuf,
    key: OnceLock<PlaceholderKey>,
    fifo_deadline: OnceLock<Instant>,
}

impl Redactor {
    /// The key is kept in `state_folder`, which no sandbox sees.
    pub(crate) fn new(state_folder: &Utf8Path) -> Self {
        Self { key_file: state_folder.join("placeholder-key"), ..Self::default() }
    }

    pub(crate) fn key(&self) -> &PlaceholderKey {
        self.key.get_or_init(|| {
            if let Some(key) = self.saved_key() {
                return key;
            }
            let mut key = [0; 32];
            // Without the flag GRND_NONBLOCK, a request of this size is never short.
            while getrandom(&mut key, GetRandomFlags::empty()).is_err() {}
            // Of two calls that start at once, the first to save wins. If neither can save,
            // placeholders only differ from one line to the next.
            if let Err(error) = self.save_key(&key) {
                log::debug!("{} was not saved: {error}", self.key_file);
            }
            self.saved_key().unwrap_or(PlaceholderKey(key))
        })
    }

    fn saved_key(&self) -> Option<PlaceholderKey> {
        Some(PlaceholderKey(fs::read(&self.key_file).ok()?.try_into().ok()?))
    }

    fn save_key(&self, key: &[u8]) -> io::Result<()> {
        let mut file =
            tempfile::NamedTempFile::new_in(self.key_file.parent().ok_or(ErrorKind::NotFound)?)?;
        file.write_all(key)?;
        if self.key_file.exists() && self.saved_key().is_none() {
            file.persist(&self.key_file)?;
        } else {
            file.persist_noclobber(&self.key_file)?;
        }
        Ok(())
    }
}

/// One of the user's files whose secrets commands must not see.
#[derive(Clone)]
pub struct SecretFile {
    /// Where it is, with symlinks resolved.
    pub path: PathBuf,
    kind: FileKind,
    /// The version that git holds, whose values stay.
    committed: Option<Vec<u8>>,
    redactor: Arc<Redactor>,
    content: OnceLock<Content>,
}

/// What commands get of a [`SecretFile`].
#[derive(Clone, Debug)]
pub enum Content {
    /// Its settings, with placeholders for its secrets.
    Redacted(Syntax, Redacted),
    /// Nothing, as it is a key or the like.
    Hidden,
    /// Nothing, as it could not be read or understood, for this reason.
    Unreadable(String),
}

impl SecretFile {
    pub(crate) fn new(
        path: PathBuf,
        kind: FileKind,
        committed: Option<Vec<u8>>,
        redactor: Arc<Redactor>,
    ) -> Self {
        Self { path, kind, committed, redactor, content: OnceLock::new() }
    }

    /// Reads and redacts the file, the first time that this is called.
    pub fn content(&self) -> &Content {
        self.content.get_or_init(|| {
            let FileKind::Settings(syntax) = self.kind else { return Content::Hidden };
            match self.read() {
                Ok(text) => self.redact(syntax, text),
                Err(error) => Content::Unreadable(error.to_string()),
            }
        })
    }

    /// The same file, to be read afresh.
    pub fn reread(&self) -> Self {
        Self::new(self.path.clone(), self.kind, self.committed.clone(), self.redactor.clone())
    }

    /// The secrets that placeholders stand for in it.
    pub fn secrets(&self) -> &[Secret] {
        match self.content() {
            Content::Redacted(_, redacted) => &redacted.secrets,
            _ => &[],
        }
    }

    /// What a sandbox shows in its place.
    pub(crate) fn access(&self) -> Access {
        match self.content() {
            Content::Redacted(_, redacted) => Access::StandIn(redacted.text.clone()),
            // With a comment, a program that loads the file can still start. JSON has none, and code has others.
            Content::Unreadable(why)
                if !matches!(self.kind, FileKind::Settings(Syntax::Json | Syntax::Code)) =>
            {
                Access::Hint(
                    format!("# pari hides this file, which may hold secrets: {why}\n").into(),
                )
            }
            _ => Access::HiddenFile,
        }
    }

    fn redact(&self, syntax: Syntax, text: Vec<u8>) -> Content {
        let path = self.path.to_string_lossy();
        match self.kind.show_changed(&text, self.committed.as_deref(), self.redactor.key(), &path) {
            Shown::Whole => Content::Redacted(syntax, Redacted { text, secrets: Vec::new() }),
            Shown::Redacted(redacted) => Content::Redacted(syntax, redacted),
            Shown::NotUnderstood(error) => Content::Unreadable(error.to_string()),
            Shown::Hidden => Content::Hidden,
        }
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        if !self.path.symlink_metadata()?.file_type().is_fifo() {
            return read_regular(CWD, &self.path, Symlinks::Refuse, MAX_FILE);
        }
        let deadline = self.redactor.fifo_deadline.get_or_init(|| Instant::now() + FIFO_PATIENCE);
        read_fifo(&self.path, *deadline)
    }
}

/// Reads what a password manager writes into a named pipe for each reader.
fn read_fifo(path: &Path, deadline: Instant) -> io::Result<Vec<u8>> {
    let fifo = File::from(open_no_symlinks(CWD, path, OFlags::RDONLY | OFlags::NONBLOCK)?);
    let mut text = Vec::new();
    loop {
        let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now()));
        // poll() reports a FIFO's end only once a writer has come and gone.
        if poll(&mut [PollFd::new(&fifo, PollFlags::IN)], Some(&left.unwrap_or_default()))? == 0 {
            return Err(io::Error::other("it is a named pipe that nothing wrote to in time"));
        }
        match (&fifo).take(MAX_FILE + 1 - text.len() as u64).read_to_end(&mut text) {
            Ok(_) if text.len() as u64 > MAX_FILE => return Err(ErrorKind::FileTooLarge.into()),
            Ok(_) => return Ok(text),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
}
