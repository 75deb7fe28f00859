//! A redacted file's copy on disk, which a command or a file tool may read and edit.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::Duration;

use pari_git::MAX_FILE;
use pari_grant::{Grant, Place};
use pari_os::{AtomicWrite, CWD, FileLock, Ownership, Symlinks, open_no_symlinks, read_regular};
use pari_paths::{Content, ProjectScan, SecretFile};
use pari_rules::Rule;
use pari_secrets::{Edit, Redacted, Syntax};
use rustix::fs::{FallocateFlags, OFlags, fallocate};
use rustix::io::Errno;
use tempfile::NamedTempFile;

use crate::context::Context;
use crate::expiry::tidy_folder;
use crate::not_saved::{Cause, NotSaved};
use crate::secrets::RedactedVariables;

/// A copy that is older was left by a call that was killed, or for a session.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// A redacted file's copy in the project's state folder. Dropping it removes it.
pub struct RedactedCopy {
    original: SecretFile,
    syntax: Syntax,
    shown: Redacted,
    copy: NamedTempFile,
}

impl RedactedCopy {
    /// Writes the copy. `None` if the file is hidden whole.
    pub fn new(context: &Context, file: &SecretFile) -> io::Result<Option<Self>> {
        let Content::Redacted(syntax, shown) = file.content().clone() else { return Ok(None) };
        let folder = context.project.state_dir.join("drafts");
        tidy_folder(&folder, LIFETIME)?;
        let mut copy = NamedTempFile::new_in(folder)?;
        copy.write_all(&shown.text)?;
        Ok(Some(Self { original: file.clone(), syntax, shown, copy }))
    }

    /// Leaves the copy on disk for a week. A session mounts the next version over it, which the kernel
    /// refuses once the mounted file has been unlinked.
    pub fn keep(&mut self) {
        self.copy.disable_cleanup(true);
    }

    /// Where the copy is on the host.
    pub fn path(&self) -> &Path {
        self.copy.path()
    }

    /// Carries any change to the copy over to the real file, with the real value in place of each
    /// placeholder.
    pub fn save(&self, context: &Context, scan: &ProjectScan) -> Result<(), NotSaved> {
        self.try_save(context, scan).map_err(|cause| {
            let path = self.original.path();
            NotSaved {
                path: path.strip_prefix(context.project.root()).unwrap_or(path).into(),
                cause,
            }
        })
    }

    fn try_save(&self, context: &Context, scan: &ProjectScan) -> Result<(), Cause> {
        let edited = read_regular(CWD, self.path(), Symlinks::RefuseLast, MAX_FILE)?;
        if edited == self.shown.text {
            return Ok(());
        }
        let path = self.original.path();
        let is_in_project = matches!(context.paths.place(path), Place::Project | Place::Settings);
        if !is_in_project || !path.symlink_metadata()?.is_file() {
            return Err(Cause::NotEditable);
        }
        let variables = RedactedVariables::of(context, scan);
        let others: Vec<_> = variables.with_files(scan, |_| true).collect();
        let lent = lent_names(context);
        let edit = Edit {
            syntax: self.syntax,
            edited: &edited,
            own: &self.shown.secrets,
            others: &others,
            lent: &lent,
        };
        let restored = edit.restore()?;

        let file = open_no_symlinks(CWD, path, OFlags::RDWR | OFlags::NONBLOCK)
            .map_err(io::Error::from)?;
        let lock = FileLock::acquire_file(file.into())?;
        if !matches!(self.original.reread().content(), Content::Redacted(_, now) if *now == self.shown)
        {
            return Err(Cause::Overtaken);
        }
        log::debug!("saving {} with its real values", path.display());
        if lock.file().metadata()?.nlink() > 1 {
            // The other names of this file may lie outside the project.
            return Ok(AtomicWrite::new(Ownership::KeepOr(0o600))
                .durable()
                .write(path, &restored)?);
        }
        Ok(overwrite(lock.file(), &restored)?)
    }
}

/// The names of the secrets that some rule sends to a host.
fn lent_names(context: &Context) -> Vec<&str> {
    let mut names = Vec::new();
    for sourced in context.policy.rules() {
        match &sourced.rule {
            Rule::AllowSecret(name, _) => names.push(name.as_str()),
            Rule::AllowCommand { grants: Some(grants), .. } => {
                for grant in grants.iter() {
                    if let Grant::Secret(name, _) = grant {
                        names.push(name.as_str());
                    }
                }
            }
            _ => {}
        }
    }
    names
}

/// Writes a settings file in place. A rename would drop the mounts over it in running sandboxes.
///
/// The room is reserved first, and blank lines keep the file whole until it is cut to its length.
pub fn overwrite(file: &File, text: &[u8]) -> io::Result<()> {
    let mut padded = text.to_vec();
    padded.resize(text.len().max(file.metadata()?.len() as usize), b'\n');
    // Any other error means that this file system cannot reserve room.
    if let Err(errno @ (Errno::NOSPC | Errno::DQUOT)) =
        fallocate(file, FallocateFlags::KEEP_SIZE, 0, padded.len() as u64)
    {
        return Err(errno.into());
    }
    file.write_all_at(&padded, 0)?;
    file.set_len(text.len() as u64)
}
