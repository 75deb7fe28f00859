//! What users store: rules, settings, trust and the log.
//!
//! A project's files are other people's text, and a command can change them. So the home keeps a
//! copy of what the user accepted. In force are the narrowing lines of either copy, and the
//! widening lines of both.
//!
//! Readers take no lock, because every file is replaced in one step.

mod answers;
mod birth;
mod edit;
mod error;
mod folder;
mod key;
mod load;
mod log;
mod record;
mod servers;
mod settings;
mod state_folder;
mod status;
mod store;
mod trust;
mod undo_settings;

pub use birth::Birth;
pub use error::Error;
pub use key::project_key;
pub use load::{Loaded, Pending};
pub use log::{Answer, Changed, Entry, Log};
pub use servers::{Offered, SERVERS, Server};
pub use settings::{Setting, SettingChange, Warning};
pub use state_folder::{Owner, StateFolder};
pub use status::{Trust, TrustSource, TrustStatus};
pub use store::{Locations, Scope, Store};
pub use trust::Decided;
pub use undo_settings::UndoSettings;
