//! Real git, git-lfs, gh, ssh and gpg, against servers in a network of each test's own.

mod aliases;
mod as_the_host;
mod downloads;
pub mod forge;
mod gh;
mod guard;
mod hidden;
mod lines;
mod local;
mod logins;
mod signing;
mod ssh;
mod swaps;
mod token;
