//! Where one project's stored files are.

use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Error;
use crate::log::Log;
use crate::record::Record;

pub(crate) const RULES: &str = "permissions";
pub(crate) const SETTINGS: &str = "config.toml";

/// Where things are. All paths are absolute, and none has to exist.
#[derive(Clone, Debug)]
pub struct Locations {
    /// `~/.pari`, or `$PARI_HOME`.
    pub pari_home: Utf8PathBuf,
    /// The administrator's folder, `/etc/pari`.
    pub admin: Utf8PathBuf,
    /// The log's folder, in place of `sessions/` in pari's home.
    pub session_dir: Option<Utf8PathBuf>,
    /// The project's root.
    pub project: Utf8PathBuf,
    /// What trust is kept by: the repository's verified common git folder, else the project's root.
    pub identity: Utf8PathBuf,
    /// The roots of the projects around this one.
    pub outer_projects: Vec<Utf8PathBuf>,
}

/// Which file a rule is saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// `.pari/permissions` in the project.
    Project,
    /// `permissions` in pari's home.
    User,
}

/// One project's view of what is stored.
#[derive(Debug)]
pub struct Store {
    pub(crate) locations: Locations,
    /// The record that replaces the saved one after [`Store::hold_trust`].
    pub(crate) held: Mutex<Option<Record>>,
}

impl Store {
    /// Touches no file.
    pub fn new(mut locations: Locations) -> Self {
        locations.identity = pari_grant::normalize(&locations.identity);
        // A folder stays the same project when `git init` makes it a repository.
        if locations.identity.ends_with(".git") {
            locations.identity.pop();
        }
        Self { locations, held: Mutex::new(None) }
    }

    /// The log, which all projects share.
    pub fn log(&self) -> Log {
        Log::new(&self.locations.pari_home, self.locations.session_dir.as_deref())
    }

    /// The file that holds a scope's rules.
    pub fn rules_file(&self, scope: Scope) -> Utf8PathBuf {
        match scope {
            Scope::Project => project_folder(&self.locations.project).join(RULES),
            Scope::User => self.locations.pari_home.join(RULES),
        }
    }

    pub(crate) fn saved_record(&self) -> Result<Record, Error> {
        Record::find(&self.locations.pari_home, &self.locations.identity)
    }

    pub(crate) fn record_in_force(&self) -> Result<Record, Error> {
        self.held().clone().map_or_else(|| self.saved_record(), Ok)
    }

    pub(crate) fn held(&self) -> MutexGuard<'_, Option<Record>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn project_folder(root: &Utf8Path) -> Utf8PathBuf {
    root.join(".pari")
}
