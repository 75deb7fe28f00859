//! A project, and the rules and facts that are in force for one call.
//!
//! A [`Project`] is found once, from the [`Surroundings`] of the process that pari acts for. A
//! [`Context`] adds its rules as they are now, and answers the policy's questions about the machine.
//! Nothing here starts a sandbox, and a context never changes once it is made.

mod agent;
mod cleanup;
mod context;
mod error;
mod expiry;
mod facts;
mod further_roots;
mod monitor;
mod not_saved;
mod project;
mod question;
mod redacted_copy;
mod refusal;
mod secrets;
mod settle;
mod surroundings;
pub mod variables;

pub use agent::Agent;
pub use cleanup::{clean_all, readable_size, state_size};
pub use context::{Context, Options};
pub use error::Error;
pub use expiry::{is_older, tidy_folder};
pub use not_saved::NotSaved;
pub use project::Project;
pub use question::{Answer, Asker, Nobody, Question};
pub use redacted_copy::{RedactedCopy, overwrite};
pub use refusal::{Refusal, add_rule_command};
pub use secrets::RedactedVariables;
pub use settle::{single_decision, suggested_rules};
pub use surroundings::Surroundings;
