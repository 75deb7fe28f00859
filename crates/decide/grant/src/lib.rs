//! The words that pari's crates share: what a command can be given, and how much is asked.

mod grant;
mod host;
mod invalid;
mod limits;
mod mode;
mod path;
mod text;
pub mod wildcard;

pub use grant::{EnvName, Grant, Grants};
pub use host::{HostPattern, Port};
pub use invalid::Misspelt;
pub use limits::Limits;
pub use mode::{Approval, Tier, Verdict};
pub use path::{PathPattern, Place, normalize};
pub use text::{escaped, shortened};
