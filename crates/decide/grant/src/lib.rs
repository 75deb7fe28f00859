//! The words that pari's crates share: what a command can be given, and how much is asked.

mod grant;
mod host;
mod limits;
mod mode;
mod path;
mod settings;
mod text;
pub mod wildcard;

pub use grant::{EnvName, Grant, Grants};
pub use host::{HostPattern, Port};
pub use limits::Limits;
pub use mode::{Approval, Tier, Verdict};
pub use path::{PathPattern, Place, normalize};
pub use settings::SETTINGS;
pub use text::{escaped, shortened};

/// Text that does not spell the value that it should.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not {expected}", text.escape_debug())]
pub struct Misspelt {
    /// What was written.
    pub text: String,
    /// What would have been right, with an example.
    pub expected: &'static str,
}

impl Misspelt {
    fn new(text: &str, expected: &'static str) -> Self {
        Self { text: text.to_owned(), expected }
    }
}
