//! What git and gh need to work in a sandbox: one repository, the user's settings, LFS, and the use
//! of a token or a key that they never see.
//!
//! This crate starts no process. A [`GitRun`] works out one granted command's [`GitSetup`], and
//! [`add_to_spec`] puts a setup into a `SandboxSpec`. Where git calls its ssh or signing program
//! through a gate, [`KeyGates`] answers with a [`KeyAction`] for the supervisor to carry out.

mod bare;
mod config_copies;
mod context;
mod gh;
mod hidden;
mod key_gates;
mod keys;
mod lfs;
mod lines;
mod logins;
mod new_folders;
mod new_repositories;
mod outside;
mod pin;
mod run;
mod setup;
mod signer;
mod spec;
mod ssh;
mod watch;

pub use context::LineFacts;
pub use gh::GhGate;
pub use hidden::{compares_work_tree, is_checking_out};
pub use key_gates::KeyGates;
pub use keys::{KeyAction, KeyCommand};
pub use lfs::LfsPull;
pub use lines::needs_line_gates;
pub use new_folders::NewFolders;
pub use new_repositories::NewRepositories;
pub use run::{GitGates, GitOutcome, GitRun};
pub use setup::GitSetup;
pub use spec::{GitVariables, add_to_spec};
pub use watch::watch_all_repositories;
