//! The sequence from a line to its result: gather facts, decide, ask, run, record.
//!
//! A [`Project`] is found once. An [`Engine`] reads its rules as they are now, and judges a line.
//! Only an [`Approved`] line can be run.

mod approve;
mod ask;
mod clients;
mod doctor;
mod egress;
mod engine;
mod error;
mod facts;
mod file_check;
mod files;
mod folder;
mod gate;
mod git;
mod harmless;
mod hosts;
mod line;
mod note;
mod outfit;
mod project;
mod resources;
mod server;
mod stage;
mod stand_ins;
mod ticket;
mod variables;

pub use approve::{Approved, Refusal};
pub use ask::{Answer, Asker, Nobody, Question};
pub use doctor::{Finding, Health, examine};
pub use engine::{Engine, Options};
pub use error::Error;
pub use file_check::FileCheck;
pub use line::{Finished, Leftovers};
pub use pari_files as file;
pub use pari_inside::message::{Exit, Variables};
pub use pari_policy::{Access, Decision, Judged, Verdict};
pub use pari_sandbox::SessionName;
pub use project::{Project, Surroundings};
pub use resources::{Context, Resources, Server, Skill};
pub use stage::Caller;
pub use ticket::{Ticket, Token, tidy_folder};
