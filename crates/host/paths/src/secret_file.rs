//! The user's files in a project that hold secrets, and what commands are shown of them.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::MAX_FILE;
use pari_os::{CWD, Symlinks, open_no_symlinks, read_regular, version_of};
use pari_secrets::{Clue, FileKind, PlaceholderKey, Redacted, Secret, Shown, Syntax};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::rand::{GetRandomFlags, getrandom};

use crate::regions::Access;
use crate::remembered_copy::{Origin, RememberedCopy};
use crate::secret_owner::Finding;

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
    digest: OnceLock<u64>,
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

    /// What a copy of the content `blob` would be made from now.
    pub(crate) fn origin(&self, blob: [u8; 20]) -> Origin {
        let redactor = *self.digest.get_or_init(|| {
            let binary = version_of(Path::new("/proc/self/exe")).ok();
            BuildHasherDefault::<DefaultHasher>::default().hash_one((self.key().0, binary))
        });
        Origin { blob, redactor }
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
    finding: Arc<Finding>,
    redactor: Arc<Redactor>,
    /// Whether the monitor has just seen the content that the finding's copy was made from.
    is_unchanged: bool,
    /// With the blob id of the text that was read.
    content: OnceLock<Box<(Content, Option<[u8; 20]>)>>,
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
    /// `blob` names its content, if the monitor knows that.
    pub(crate) fn new(
        finding: Arc<Finding>,
        redactor: Arc<Redactor>,
        blob: Option<[u8; 20]>,
    ) -> Self {
        let is_unchanged = blob.is_some_and(|blob| finding.has_copy_from(redactor.origin(blob)));
        Self { finding, redactor, is_unchanged, content: OnceLock::new() }
    }

    /// Where it is, with symlinks resolved.
    pub fn path(&self) -> &Path {
        self.finding.path.as_ref()
    }

    /// Reads and redacts the file, the first time that this is called.
    pub fn content(&self) -> &Content {
        &self.read_once().0
    }

    /// The same file, to be read afresh.
    pub fn reread(&self) -> Self {
        Self::new(self.finding.clone(), self.redactor.clone(), None)
    }

    /// The clues to its [`Self::secrets`]. An unchanged file is not read for them.
    pub fn clues(&self) -> Cow<'_, [Clue]> {
        match self.remembered() {
            Some(copy) => Cow::Borrowed(&copy.clues),
            None => self.secrets().iter().map(Clue::of).collect(),
        }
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
        if let Some(copy) = self.remembered() {
            return Access::StandIn(copy.text.clone());
        }
        match self.content() {
            Content::Redacted(_, redacted) => Access::StandIn(redacted.text.clone()),
            // With a comment, a program that loads the file can still start. JSON has none, and code has others.
            Content::Unreadable(why)
                if !matches!(
                    self.finding.kind(),
                    Some(FileKind::Settings(Syntax::Json | Syntax::Code))
                ) =>
            {
                Access::Hint(
                    format!("# pari hides this file, which may hold secrets: {why}\n").into(),
                )
            }
            _ => Access::HiddenFile,
        }
    }

    /// Its copy, if the monitor has just seen the regular file that this was made from.
    pub(crate) fn remembered(&self) -> Option<&RememberedCopy> {
        self.finding.copy.as_ref().filter(|_| self.is_unchanged)
    }

    /// Reads the file, for a copy that later calls can use.
    pub(crate) fn copy_to_remember(&self) -> Option<RememberedCopy> {
        let (Content::Redacted(_, redacted), Some(blob)) = self.read_once() else { return None };
        Some(RememberedCopy::new(self.redactor.origin(*blob), redacted))
    }

    fn read_once(&self) -> &(Content, Option<[u8; 20]>) {
        self.content.get_or_init(|| {
            let Some(FileKind::Settings(syntax)) = self.finding.kind() else {
                return Box::new((Content::Hidden, None));
            };
            Box::new(match self.read() {
                Ok(text) => {
                    let blob = pari_git::blob_id(&text);
                    (self.redact(syntax, text), Some(blob))
                }
                Err(error) => (Content::Unreadable(error.to_string()), None),
            })
        })
    }

    fn redact(&self, syntax: Syntax, text: Vec<u8>) -> Content {
        let path = self.path().to_string_lossy();
        let committed = self.finding.committed.as_deref();
        match FileKind::Settings(syntax).show_changed(&text, committed, self.redactor.key(), &path)
        {
            Shown::Whole => Content::Redacted(syntax, Redacted { text, secrets: Vec::new() }),
            Shown::Redacted(redacted) => Content::Redacted(syntax, redacted),
            Shown::NotUnderstood(error) => Content::Unreadable(error.to_string()),
            Shown::Hidden => Content::Hidden,
        }
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        if !self.path().symlink_metadata()?.file_type().is_fifo() {
            return read_regular(CWD, self.path(), Symlinks::Refuse, MAX_FILE);
        }
        let deadline = self.redactor.fifo_deadline.get_or_init(|| Instant::now() + FIFO_PATIENCE);
        read_fifo(self.path(), *deadline)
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
