//! A repository's settings that hold a credential, and so are shown cleaned.
//!
//! A git write gets a draft that it may change, and what it has changed is carried over to the real
//! file. Other commands share one copy, which is kept up to date while they run.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{read_bounded, read_file};
use pari_guard::Purpose;
use pari_paths::{Access, Regions, lossy};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use tempfile::NamedTempFile;

use crate::shared::Shared;
use crate::{Engine, tidy_folder};

/// A draft that is older was left by a command that was killed.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// Those of one git write.
#[derive(Default)]
pub(crate) struct Drafts(Mutex<Vec<Draft>>);

struct Draft {
    real: Utf8PathBuf,
    /// What the draft began as.
    shown: Vec<u8>,
    file: NamedTempFile,
}

impl Engine {
    /// Puts a draft or the shared copy in place of each stand-in for such a file.
    pub(crate) fn lay_out_settings(
        &self,
        regions: &mut Regions,
        drafts: Option<&Drafts>,
    ) -> io::Result<()> {
        let (project, denied) = (&self.project, &self.policy.limits().unwritable);
        let is_writable = |folder| matches!(regions.around(folder), Some((_, Access::Write(_))));
        let mut laid = Vec::new();
        for (path, access) in &regions.at {
            let Access::StandIn(shown) = access else { continue };
            if !path.ends_with("config")
                || !project.roots.git.iter().any(|git| path.starts_with(git))
            {
                continue;
            }
            let real = lossy(path.clone());
            let is_open =
                path.parent().is_some_and(is_writable) && !denied.iter().any(|it| it.covers(&real));
            if let Some(drafts) = drafts.filter(|_| is_open) {
                let folder = project.own.join("drafts");
                tidy_folder(&folder, LIFETIME)?;
                let file = NamedTempFile::new_in(folder)?;
                fs::write(&file, shown)?;
                laid.push((path.clone(), Access::Write(file.path().into())));
                drafts.all().push(Draft { real, shown: shown.clone(), file });
            // Elsewhere Landlock opens only what it knows as a stand-in.
            } else if path.ancestors().any(is_writable) {
                laid.push((path.clone(), Access::Read(self.share(path, shown)?)));
            }
        }
        regions.at.extend(laid);
        Ok(())
    }

    /// Brings the shared copy of a file up to date, and says where it is.
    fn share(&self, real: &Path, shown: &[u8]) -> io::Result<PathBuf> {
        let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(real);
        let copy = self.project.own.join(format!("settings-{name:016x}"));
        if !read_file(&copy).is_ok_and(|old| old == shown) {
            overwrite(
                &File::options().write(true).create(true).truncate(false).open(&copy)?,
                shown,
            )?;
        }
        Ok(copy.into())
    }
}

impl Drafts {
    fn all(&self) -> MutexGuard<'_, Vec<Draft>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn save(&self, shared: &Shared, purpose: &Purpose) {
        for draft in self.all().drain(..) {
            let why =
                draft.save(&shared.engine, purpose).unwrap_or_else(|error| Some(error.to_string()));
            let told = why.map(|why| format!("did not save a change to {:?}: {why}", draft.real));
            told.into_iter().for_each(|told| shared.report().tell(told));
        }
    }
}

impl Draft {
    /// Says why, if it leaves out a change.
    fn save(&self, engine: &Engine, purpose: &Purpose) -> io::Result<Option<String>> {
        let changed = read_file(&lossy(self.file.path().into()))?;
        if changed == self.shown {
            return Ok(None);
        }
        let _lock = lock(&self.real)?;
        let (flags, plainly) = (OFlags::RDWR | OFlags::CLOEXEC, ResolveFlags::NO_SYMLINKS);
        let file = File::from(openat2(CWD, self.real.as_str(), flags, Mode::empty(), plainly)?);
        let old = read_bounded((file.try_clone()?, file.metadata()?.len()))?;
        let new = pari_credentials::carry_over(&old, &self.shown, &changed);
        let new = new.map_err(io::Error::other)?;
        let (new, why) = pari_guard::review_settings(&self.real, &old, new, purpose);
        overwrite(&file, &new)?;

        let cleaned = engine.cleaned_files().into_iter().find(|file| file.path == self.real);
        engine.share(self.real.as_ref(), &cleaned.map_or(changed, |file| file.content))?;
        Ok(why.map(|why| why.to_string()))
    }
}

/// In place, since a mount stays with the old file. Blank lines keep it whole between the two steps.
fn overwrite(file: &File, text: &[u8]) -> io::Result<()> {
    let mut padded = text.to_vec();
    padded.resize(text.len().max(file.metadata()?.len() as usize), b'\n');
    file.write_all_at(&padded, 0)?;
    file.set_len(text.len() as u64)
}

/// git's own lock for a file, until it is dropped.
fn lock(file: &Utf8Path) -> io::Result<NamedTempFile> {
    let mut lock = tempfile::Builder::new();
    lock.prefix("config.lock").rand_bytes(0).tempfile_in(file.with_file_name(""))
}
