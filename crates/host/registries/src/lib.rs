//! The package registries that every command may download from.
//!
//! A registry is a host that the user's own settings or variables name for a package manager
//! ([`Registries`]), or one that a manager of the host's reaches by default ([`Defaults`]). pari has
//! no list of them. Nothing that a command can write is ever read here.
//!
//! A new manager is one module in `managers`, and one row in `probes` if its default differs.

mod defaults;
mod github;
mod ini;
mod login;
mod managers;
mod netrc;
mod probes;
mod registries;
mod settings;
mod task;
mod url;
mod user;

pub use defaults::{Defaults, ProbeRunner, ProbeScript};
pub use github::github_route;
pub use registries::Registries;
pub use settings::Ecosystem;
pub use task::LearnedHost;
pub use user::User;
