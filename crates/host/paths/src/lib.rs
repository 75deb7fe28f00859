//! Which paths a command may see and change: the deny set, the project's roots and protected paths,
//! and where symlinks lead. The sandbox's mounts and the file tools take their answer from here.

mod build_output;
mod deny;
mod error;
mod expand;
mod file_view;
mod follow;
mod hook_facts;
mod host_run;
mod ignored;
mod layout;
mod listing;
mod notable;
mod paths;
mod region_map;
mod regions;
mod remembered_copy;
mod roots;
mod scan;
mod secret_file;
mod secret_owner;
mod seen_tokens;
mod sources;
mod stamp;
mod text;
mod tracked;

pub use error::Error;
pub use file_view::FileView;
pub use follow::SymlinkChain;
pub use layout::Opening;
pub use notable::NotablePath;
pub use paths::{Paths, REPOSITORY_FOLDERS};
pub use region_map::{Nested, RegionMap};
pub use regions::{Access, Regions};
pub use roots::{Roots, TMP};
pub use scan::ProjectScan;
pub use secret_file::{Content, SecretFile, has_generic_name, may_be_redacted, may_hold_secrets};
pub use seen_tokens::SeenTokens;
pub use text::lossy;
