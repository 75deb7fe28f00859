//! Real git, git-lfs, gh, ssh and gpg, against servers in a network of each test's own.

mod aliases;
mod as_the_host;
mod forge;
mod gh;
mod guard;
mod hidden;
mod local;
mod signing;
mod ssh;
mod token;
