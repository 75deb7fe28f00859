//! Keeping the tree in memory equal to the one on disk.

mod activity;
mod keep;
mod links;
mod rebuilt;
pub(crate) mod scanner;
pub(crate) mod tree;
mod watcher;
