//! A project's private home, and what it shows of the real one.
//!
//! A folder of the project's own is bind-mounted at the home's path, so any tool can keep its state
//! there. Toolchains, settings without their secrets and the host's downloads are mounted in it,
//! read-only. Nothing else of the real home is in the sandbox, so nothing has to be masked.
//!
//! Commands can write anything in the private home. So a known program that holds a grant gets a
//! tmpfs in its place, and pari follows no symlink when it works in that folder.

mod concealed;
mod downloads;
mod home;
mod layout;
mod migration;
mod mount_points;
mod pattern;
mod prefix;
mod repository;
mod request;
mod seed;
mod settings;
mod shown;
mod toolchains;
mod tools;
mod unseen;
mod variables;

pub use home::{Home, HomeState};
pub use request::{Request, Role};
pub use variables::add_options;
