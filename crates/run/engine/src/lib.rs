//! The sequence from a line to its result: gather facts, decide, ask, run, record.
//!
//! This is pari as a library, and every front of the `pari` binary goes through it.
//!
//! 1. A [`Project`] is found once, from the [`Surroundings`] of the process that pari acts for.
//! 2. An [`Engine`] holds its rules as they are now. Make a new one for each call.
//! 3. [`Engine::check`] only judges. [`Engine::approve`] also puts any [`Question`] to an [`Asker`],
//!    and gives an [`Approved`] line or [`Error::Refused`].
//! 4. Only an approved line can run: here, with [`Approved::run`], or in another process, with a
//!    [`Ticket`]. Its signals come from a [`Caller`].
//!
//! The file tools are methods of the engine too, from [`Engine::read_file`] on.
//! [`Engine::check_file`] judges a path for a tool of your own.
//!
//! Every call blocks. The `pari` binary has to be installed, since it runs inside each sandbox.
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```

mod agent;
mod announced;
mod approve;
mod doctor;
mod engine;
mod file_check;
mod files;
pub mod history;
mod record;
mod resources;
mod server;
mod skills;
mod ticket;

pub use approve::Approved;
pub use doctor::{Finding, Health, examine};
pub use engine::Engine;
pub use file_check::FileCheck;
pub use pari_files as file;
pub use pari_grant::{Approval, Tier};
pub use pari_init::message::{Exit, Variables};
pub use pari_monitor::take_role as take_monitors_role;
pub use pari_policy::{Access, Decision, PartDecision, Verdict};
pub use pari_project::{
    Answer, Asker, Error, Nobody, Options, Project, Question, Refusal, Surroundings, clean_all,
    readable_size, tidy_folder,
};
pub use pari_rules::Rule;
pub use pari_sandbox::{SandboxSpec, SessionName};
pub use pari_supervisor::{Caller, Finished, Leftovers, PlannedSandbox};
pub use resources::{ContextFile, Resources, Server, Skill};
pub use rustix::process::Signal;
pub use ticket::{Ticket, Token};
