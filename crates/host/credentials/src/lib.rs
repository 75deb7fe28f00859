//! The user's credentials for git and GitHub, none of which enters a sandbox.
//!
//! Logins come from gh ([`github_token`]) or the user's credential helper ([`Helpers`]), and the proxy
//! adds them to the requests that a [`Scope`] covers. Settings files that hold a credential are
//! shown without it ([`redacted_git_files`]).

mod capture;
mod carry_over;
mod git_files;
mod git_setting;
mod git_variables;
mod helper;
mod real_file;
mod scope;
mod signing;
mod ssh;
mod token;

pub use carry_over::carry_over;
pub use git_files::redacted_git_files;
pub use git_variables::{attributes, excludes, git_variables};
pub use helper::{Helpers, has_helper};
pub use real_file::{Hidden, RedactedFile};
pub use scope::Scope;
pub use signing::{Signing, SigningFormat};
pub use ssh::{SshFiles, ssh_command, ssh_home};
pub use token::{
    GITHUB_HOST, NoToken, Token, gh_hosts, gh_hosts_file, github_token, is_hosted_by_github,
};
