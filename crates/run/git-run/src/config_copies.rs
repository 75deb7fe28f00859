//! A repository's settings that hold a credential, and so are shown redacted.
//!
//! A git write gets a draft that it may change, and what it has changed is carried over to the real
//! file. Other commands share one copy, which is kept up to date while they run.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::read_file;
use pari_guard::Purpose;
use pari_os::{CWD, name_of, open_no_symlinks};
use pari_paths::{Access, lossy};
use pari_project::{Context, overwrite, tidy_folder};
use pari_sandbox::SandboxSpec;
use rustix::fs::OFlags;
use tempfile::NamedTempFile;

/// A draft that is older was left by a command that was killed.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// The drafts of one git write.
#[derive(Default)]
pub(crate) struct ConfigDrafts(Mutex<Vec<Draft>>);

struct Draft {
    real: Utf8PathBuf,
    /// What the draft began as.
    shown: Vec<u8>,
    file: NamedTempFile,
}

/// Puts a draft or the shared copy in place of each redacted `config` of the repository.
pub(crate) fn add_copies(
    spec: &mut SandboxSpec,
    context: &Context,
    drafts: Option<&ConfigDrafts>,
) -> io::Result<()> {
    let project = &context.project;
    let regions = &mut spec.regions;
    let is_writable = |folder| matches!(regions.around(folder), Some((_, Access::Write(_))));
    let mut copies = Vec::new();
    for (path, access) in &regions.at {
        let Access::StandIn(shown) = access else { continue };
        if name_of(path) != "config" || !project.roots.git.iter().any(|git| path.starts_with(git)) {
            continue;
        }
        let real = lossy(path.clone());
        let is_denied = context.policy.limits().unwritable.iter().any(|it| it.covers(&real));
        if let Some(drafts) = drafts
            && path.parent().is_some_and(is_writable)
            && !is_denied
        {
            let folder = project.state_dir.join("drafts");
            tidy_folder(&folder, LIFETIME)?;
            let file = NamedTempFile::new_in(folder)?;
            fs::write(&file, shown)?;
            copies.push((path.clone(), Access::Write(file.path().into())));
            drafts.lock().push(Draft { real, shown: shown.clone(), file });
        } else if path.ancestors().any(is_writable) {
            // Outside a writable folder, Landlock lets a command read only the files from memory.
            copies.push((path.clone(), Access::Read(update_shared_copy(context, path, shown)?)));
        }
    }
    regions.at.extend(copies);
    Ok(())
}

/// Brings the shared copy of a file up to date, and returns its path.
fn update_shared_copy(context: &Context, real: &Path, shown: &[u8]) -> io::Result<PathBuf> {
    let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(real);
    let copy = context.project.state_dir.join(format!("settings-{name:016x}"));
    if !read_file(&copy).is_ok_and(|old| old == shown) {
        let file = File::options().write(true).create(true).truncate(false).open(&copy)?;
        overwrite(&file, shown)?;
    }
    Ok(copy.into())
}

impl ConfigDrafts {
    fn lock(&self) -> MutexGuard<'_, Vec<Draft>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Carries git's changes over to the real files, and returns a notice for each that it left out.
    pub(crate) fn save(&self, context: &Context, purpose: &Purpose) -> Vec<String> {
        let mut notices = Vec::new();
        for draft in self.lock().drain(..) {
            let why = match draft.save(context, purpose) {
                Ok(None) => continue,
                Ok(Some(why)) => why,
                Err(error) => error.to_string(),
            };
            notices.push(format!("did not save a change to {:?}: {why}", draft.real));
        }
        notices
    }
}

impl Draft {
    /// Carries its changes over to the real file. If it leaves one out, it returns the reason.
    fn save(&self, context: &Context, purpose: &Purpose) -> io::Result<Option<String>> {
        let changed = read_file(&lossy(self.file.path().into()))?;
        if changed == self.shown {
            return Ok(None);
        }
        let _lock = lock(&self.real)?;
        let file = File::from(open_no_symlinks(CWD, &self.real, OFlags::RDWR)?);
        let old = read_file(&lossy(pari_os::descriptor_path(&file)))?;
        let new = pari_credentials::carry_over(&old, &self.shown, &changed);
        let new = new.map_err(io::Error::other)?;
        let (new, why) = pari_guard::review_settings(&self.real, &old, new, purpose);
        overwrite(&file, &new)?;

        let redacted = context.redacted_files().into_iter().find(|file| file.path == self.real);
        update_shared_copy(
            context,
            self.real.as_ref(),
            &redacted.map_or(changed, |file| file.content),
        )?;
        Ok(why.map(|why| why.to_string()))
    }
}

/// Takes git's own lock on a settings file, until the result is dropped.
fn lock(file: &Utf8Path) -> io::Result<NamedTempFile> {
    let mut lock = tempfile::Builder::new();
    lock.prefix("config.lock").rand_bytes(0).tempfile_in(file.with_file_name(""))
}
