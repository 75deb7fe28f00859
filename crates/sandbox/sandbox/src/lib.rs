//! From regions to a mount plan, and from the plan to a command that runs in Bubblewrap.
//!
//! A [`MountPlan`] is pure. A [`Sandbox`] is a plan that is up, for one command or as a [`Session`] for
//! many. [`Running`] is a command in it.

mod error;
mod host;
mod label;
mod launch;
mod network;
mod plan;
mod running;
mod session;
mod terminal;

pub use error::Error;
pub use host::{fit_to_host, runtime_folder};
pub use launch::{Sandbox, Tools, memory_file};
pub use network::Network;
pub use plan::MountPlan;
pub use running::{Command, Event, Running};
pub use session::{Session, SessionName};
