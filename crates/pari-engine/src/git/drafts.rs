//! A repository's settings that hold a credential. git gets a cleaned draft that it may change, and
//! what it has changed there is carried over to the real file.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{read_bounded, read_file};
use pari_guard::Purpose;
use pari_paths::{Access, Regions, lossy};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use tempfile::NamedTempFile;

use crate::Engine;
use crate::line::Shared;

/// Those of one git write.
#[derive(Default)]
pub(crate) struct Drafts(Mutex<Vec<Draft>>);

struct Draft {
    real: Utf8PathBuf,
    /// What the draft began as.
    shown: Vec<u8>,
    file: NamedTempFile,
}

impl Drafts {
    /// Puts one in place of each cleaned copy that lies in a writable git folder.
    pub(crate) fn lay_out(&self, regions: &mut Regions, engine: &Engine) -> io::Result<()> {
        let (project, denied) = (&engine.project, &engine.policy.limits().unwritable);
        let mut drafts = Vec::new();
        for (path, access) in &regions.at {
            if let Access::StandIn(shown) = access
                && path.ends_with("config")
                && project.roots.git.iter().any(|git| path.starts_with(git))
                && let Some((_, Access::Write(_))) = path.parent().and_then(|up| regions.around(up))
                && !denied.iter().any(|denied| denied.covers(&lossy(path.clone())))
            {
                let file = NamedTempFile::new_in(&project.own)?;
                fs::write(&file, shown)?;
                drafts.push(Draft { real: lossy(path.clone()), shown: shown.clone(), file });
            }
        }
        for Draft { real, file, .. } in &drafts {
            regions.at.insert(real.into(), Access::Write(file.path().into()));
        }
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = drafts;
        Ok(())
    }

    pub(super) fn save(&self, shared: &Shared, purpose: &Purpose) {
        for draft in self.0.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            let why = draft.save(purpose).unwrap_or_else(|error| Some(error.to_string()));
            let told = why.map(|why| format!("did not save a change to {:?}: {why}", draft.real));
            told.into_iter().for_each(|told| shared.report().tell(told));
        }
    }
}

impl Draft {
    /// Says why, if it leaves out a change.
    fn save(&self, purpose: &Purpose) -> io::Result<Option<String>> {
        let changed = read_file(&lossy(self.file.path().into()))?;
        if changed == self.shown {
            return Ok(None);
        }
        let _lock = lock(&self.real)?;
        let flags = OFlags::RDWR | OFlags::CLOEXEC;
        let file: File =
            openat2(CWD, self.real.as_str(), flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?
                .into();
        let old = read_bounded((file.try_clone()?, file.metadata()?.len()))?;
        let new = pari_credentials::carry_over(&old, &self.shown, &changed);
        let new = new.map_err(io::Error::other)?;
        let (mut new, why) = pari_guard::review_settings(&self.real, &old, new, purpose);

        // In place, since a new file would not be covered in the sandboxes that are running. Blank
        // lines keep it whole between the two steps.
        let length = new.len();
        new.resize(length.max(old.len()), b'\n');
        file.write_all_at(&new, 0)?;
        file.set_len(length as u64)?;
        Ok(why.map(|why| why.to_string()))
    }
}

/// git's own lock for a file, until it is dropped.
fn lock(file: &Utf8Path) -> io::Result<NamedTempFile> {
    let mut lock = tempfile::Builder::new();
    lock.prefix("config.lock").rand_bytes(0).tempfile_in(file.with_file_name(""))
}
