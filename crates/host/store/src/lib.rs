//! What users store: rules, settings, trust and the log.
//!
//! A project's files are other people's text, and a command can change them. So the home keeps a
//! copy of what the user accepted. In force are the narrowing lines of either copy, and the
//! widening lines of both.
//!
//! Readers take no lock, because every file is replaced in one step.

mod edit;
mod error;
mod folder;
mod key;
mod load;
mod log;
mod record;
mod servers;
mod settings;
mod trust;

use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};

pub use edit::Scope;
pub use error::Error;
pub use key::project_key;
pub use load::{Loaded, Pending};
pub use log::{Answer, Entry, Log};
pub use servers::{Offered, SERVERS, Server};
pub use settings::{Setting, SettingChange, Warning};
pub use trust::{Decided, Trust, TrustSource, TrustStatus};

use record::Record;

const RULES: &str = "permissions";
const SETTINGS: &str = "config.toml";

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

/// One project's view of what is stored.
#[derive(Debug)]
pub struct Store {
    at: Locations,
    /// Stands in for the saved record after [`Store::hold_trust`].
    held: Mutex<Option<Record>>,
}

impl Store {
    /// Touches no file.
    pub fn new(mut locations: Locations) -> Self {
        locations.identity = pari_grant::normalize(&locations.identity);
        // A folder stays the same project when `git init` makes it a repository.
        if locations.identity.ends_with(".git") {
            locations.identity.pop();
        }
        Self { at: locations, held: Mutex::new(None) }
    }

    /// The log, which all projects share.
    pub fn log(&self) -> Log {
        Log::new(&self.at.pari_home, self.at.session_dir.as_deref())
    }

    /// The file that holds a scope's rules.
    pub fn rules_file(&self, scope: Scope) -> Utf8PathBuf {
        match scope {
            Scope::Project => project_folder(&self.at.project).join(RULES),
            Scope::User => self.at.pari_home.join(RULES),
        }
    }
}

fn project_folder(root: &Utf8Path) -> Utf8PathBuf {
    root.join(".pari")
}
