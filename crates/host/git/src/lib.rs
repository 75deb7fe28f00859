//! A git repository's layout and settings, as data.
//!
//! git itself is never run: a project can steer it, and starting it costs more than the rest of a
//! decision. Any file read here may have been planted by a sandboxed command, so reads are bounded
//! and never block, and a `gitdir` pointer counts as verified only if its target points back.

mod binary;
mod change;
mod config;
mod environment;
mod file;
mod index;
mod index_file;
mod load;
mod objects;
mod pack;
mod rebase;
mod reftable;
mod remote;
mod repository;
mod syntax;
mod url;
mod wildcard;

pub use binary::read_varint;
pub use change::{differences, rewrite};
pub use config::{Config, Entry, Level, Source};
pub use environment::{Variables, config_home, expand_path, variable};
pub use file::{MAX_FILE, View, host_view, read_bounded, read_file};
pub use index::{Staged, blob_id, is_staged, staged_within, tracked};
pub use index_file::{IndexEntry, ObjectFormat, visit_index, visit_index_bytes};
pub use load::{global_files, system_file};
pub use objects::Objects;
pub use rebase::exec_command;
pub use repository::{Link, Repository};
pub use syntax::{Setting, Settings, SyntaxError};
pub use url::{HttpsUrl, RemoteUrl};
pub use wildcard::as_pattern;
