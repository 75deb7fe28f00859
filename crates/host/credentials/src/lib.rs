//! Who gets which credential.
//!
//! A sandbox gets none: secret variables are left out ([`is_secret`]), and files that mix settings
//! with secrets are shown cleaned ([`stand_ins`]). The GitHub token stays outside, and is added to
//! the requests that a [`Scope`] covers. The log gets commands through [`mask`].

mod carry_over;
mod git_files;
mod git_variables;
mod scope;
mod signing;
mod ssh;
mod stand_in;
mod token;

pub use carry_over::carry_over;
pub use git_variables::{excludes, git_variables};
pub use pari_secrets::{is_secret, mask};
pub use scope::Scope;
pub use signing::{Signing, SigningFormat};
pub use ssh::{SshFiles, ssh_command, ssh_home};
pub use stand_in::{StandIn, stand_ins};
pub use token::{NoToken, Token, github_token};

/// Whether the sandbox hides a path.
pub type Hidden<'a> = &'a dyn Fn(&camino::Utf8Path) -> bool;
