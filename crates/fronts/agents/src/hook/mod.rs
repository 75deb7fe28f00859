//! Answering a client before each of its tool calls.

mod answer;
mod asker;
mod context;
mod fetch;
mod files;
mod limits;
mod path_check;
mod request;
mod search;
mod shell;
mod unknown;

pub use request::Hook;
pub use shell::{SESSION, leave_bookmark};
