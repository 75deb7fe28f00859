//! From regions to a mount plan, and from the plan to a command that runs in Bubblewrap.
//!
//! A [`SandboxSpec`] says what a command may do, and its [`MountPlan`] is pure.
//! A [`Sandbox`] is a plan that is up, for one command or as a [`Session`] for
//! many. [`Running`] is a command in it.

mod bubblewrap;
mod command;
mod covers;
mod error;
mod host;
mod inspectors;
mod label;
mod launch;
mod mount_points;
mod mounter;
mod mounts;
mod network;
mod notice;
mod plan;
mod protocol;
mod remount;
mod removal;
mod running;
mod session;
mod session_name;
mod spare;
mod spec;
mod terminal;

pub use bubblewrap::EmptySandbox;
pub use command::Command;
pub use error::Error;
pub use host::{fit_to_host, runtime_folder};
pub use inspectors::add_inspectors;
pub use launch::{Sandbox, Tools, memory_file};
pub use network::Network;
pub use notice::{Notice, RestartReason};
pub use plan::MountPlan;
pub use running::{Event, RunOptions, Running};
pub use session::{Session, SessionRequest};
pub use session_name::SessionName;
pub use spare::Spare;
pub use spec::{NetworkMode, SandboxSpec};
