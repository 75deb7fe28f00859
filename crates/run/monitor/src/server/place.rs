//! What a monitor is started with.

use camino::Utf8PathBuf;

pub(crate) struct Place {
    /// The project's state folder.
    pub(crate) state: Utf8PathBuf,
    pub(crate) project: Utf8PathBuf,
    /// Whether the user's git settings may convert files at checkout.
    pub(crate) git_converts: bool,
}
