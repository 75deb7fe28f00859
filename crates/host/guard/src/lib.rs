//! Holds back what a command planted for the host to run later.
//!
//! A mount cannot protect a file that is not there yet, or one that an approved command has to
//! write. So [`Guards`] compares such files with their last accepted version, and takes harmful
//! changes out of effect. Nothing is deleted, and no symlink is followed when moving or writing.
//!
//! Nobody can tell which of several running commands made a change. One process, the project's
//! monitor, therefore has the one record of what is accepted, and a change stays if any running
//! command is permitted to make it.

mod change;
mod checkout;
mod clients;
mod conflict;
mod git;
mod git_keys;
mod guards;
mod inspect;
mod lease;
mod mend;
mod mounted;
mod report;
mod settings;
mod settings_guard;
mod settings_verdict;
mod snapshot;
mod subject;

pub use guards::Guards;
pub use inspect::{inspect_new, inspect_new_pointer, review_settings, switches};
pub use lease::{Allowed, Approval, Lease, LeaseId, Purpose, Watch};
pub use report::{Outcome, SetAside, Unapproved, Why};
pub use settings_verdict::Surroundings;
