//! Safe file operations, and what the kernel supports.
//!
//! pari works in folders that sandboxed commands can write, so any entry may be a planted symlink or
//! FIFO, and pari may be killed at any point. The functions here never block on a special file, say
//! whether they follow symlinks, and replace a file in one step.
//!
//! A function that takes a folder descriptor and a path also takes [`CWD`] and an absolute path.

mod atomic;
mod folder;
mod kernel;
mod lock;
mod open;
pub mod path_bytes;
mod plain_path;
mod program;
mod ulimit;

pub use atomic::{AtomicWrite, Draft, Ownership};
pub use folder::{
    create_folders, create_private_folder, list_folder, make_owner_writable, remove_tree,
};
pub use kernel::KernelSupport;
pub use lock::FileLock;
pub use open::{
    Symlinks, descriptor_path, open_folder, open_no_symlinks, open_regular, read_regular,
};
pub use plain_path::{inner_path, is_within, name_of, parent_of};
pub use program::version_of;
pub use rustix::fs::CWD;
pub use ulimit::{Ulimit, allow_open_files};
